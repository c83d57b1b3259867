// `respool diff --base`. A run is a cassette with its golden, or either alone. Each run is read twice, at the revision and
// in the working tree. Its cassettes are compared where it has them, and its goldens where only they changed.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { decodeCassette } from '../../../cassette/format/decode.ts'
import type { Recording } from '../../../cassette/log.ts'
import { RespoolError } from '../../../core/errors.ts'
import { decodeFile, readBytes } from '../../../core/files.ts'
import { isCassette, whyGoldenIsShared } from '../../../engine/record/save-guard.ts'
import type { Change } from '../../../report/diff/change.ts'
import { diffPrompts } from '../../../report/diff/diff-prompts.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { goldenPath } from '../../../report/golden.ts'
import { type Review, type RunReview, reviewOf, runReview } from '../../../report/render/review.ts'
import { formatReport, parseReport } from '../../../report/schema/parse-report.ts'
import type { Report } from '../../../report/schema/report.ts'
import { compareWithTraffic } from '../../../runner/golden.ts'
import type { Secrets } from '../../../values/secrets/secrets.ts'
import { GOLDEN_SUFFIX, kindOfYaml, YAML_SUFFIX } from '../../find-cassettes.ts'
import { acceptedNotes, reportOfRecording, secretsHere, withoutSecrets } from '../../read-run.ts'
import { type GitChanges, gitChanges } from './git-changes.ts'

/** One file, at the revision and in the working tree. */
interface Versions {
  name: string
  before: Buffer | undefined
  after: Buffer | undefined
  changed: boolean
}

/** One side of a run. */
interface Side {
  recording?: Recording
  recorded?: Report
  golden?: Report
  notes: string[]
}

/** A run that is added or removed keeps its recording, in case it turns out to have moved. */
type Found = RunReview & { recording?: Recording }

const isWanted = (name: string) =>
  (YAML_SUFFIX.test(name) || GOLDEN_SUFFIX.test(name)) && !name.split('/').includes('node_modules')

/** How the prompts and behaviour in every cassette and golden of a repository differ from those at `ref`. */
export async function diffBase(ref: string, onProgress?: (done: number, total: number) => void): Promise<Review> {
  const git = gitChanges(ref, '.', isWanted)
  const yamls = git.names.filter((name) => YAML_SUFFIX.test(name))
  const paired = new Set(yamls.map(goldenPath))
  const names = [...yamls, ...git.names.filter((name) => GOLDEN_SUFFIX.test(name) && !paired.has(name))]
  const secrets = secretsHere()
  const runs: Found[] = []
  for (const [done, name] of names.entries()) {
    onProgress?.(done, names.length)
    try {
      const run = await reviewRun(name, git, ref, secrets)
      if (run) runs.push(run)
    } catch (error) {
      if (!(error instanceof RespoolError)) throw error
      runs.push(runReview(name, 'unreadable', { problems: [error.message] }))
    }
  }
  return reviewOf('Changes in behaviour', [ref, 'working tree'], withMoves(runs, secrets))
}

function versionsOf(name: string, { root, changed }: GitChanges): Versions {
  const path = join(root, name)
  const after = existsSync(path) ? readBytes(path, 'file') : undefined
  return { name, before: changed.has(name) ? changed.get(name) : after, after, changed: changed.has(name) }
}

const eitherSide = ({ before, after }: Versions, holds: (bytes: Buffer) => boolean) =>
  [after, before].some((bytes) => bytes && holds(bytes))

/** `undefined` for files that are not ours: other tools write YAML and `.report.json` too. */
async function reviewRun(name: string, git: GitChanges, ref: string, secrets: Secrets): Promise<Found | undefined> {
  const isYaml = YAML_SUFFIX.test(name)
  const golden = versionsOf(isYaml ? goldenPath(name) : name, git)
  const hasReport = eitherSide(golden, (bytes) => bytes.includes('"schema_version"') && bytes.includes('"tool_calls"'))
  // An untouched run counts only towards the totals, and its golden is far quicker to read than its cassette.
  const skipsCassette = !isYaml || (hasReport && !golden.changed && !git.changed.has(name))
  const cassette = skipsCassette ? undefined : versionsOf(name, git)
  const hasCassette = cassette && eitherSide(cassette, (bytes) => kindOfYaml(bytes.toString()) === 'cassette')
  if (!hasReport && !hasCassette) return undefined

  const path = join(git.root, name)
  const shared = isYaml && whyGoldenIsShared(path)
  if (shared && isCassette(path)) return runReview(name, 'failed', { problems: [`${name}: ${shared}`] })

  const now = await readSide('after', '', cassette, golden)
  if (!cassette?.changed && !golden.changed) {
    const report = now.recorded ?? now.golden
    return runReview(name, 'unchanged', { before: report, after: report })
  }
  // A file that was broken at the revision must not fail the change that repairs it.
  const old = await readSide('before', `${ref}:`, cassette, golden).catch((error): Side => {
    if (!(error instanceof RespoolError)) throw error
    now.notes.push(`There is nothing to compare with: ${error.message}`)
    return { notes: [] }
  })
  const run = compareSides(name, scrubbed(old, secrets), scrubbed(now, secrets))
  if (run.state === 'added' || run.state === 'removed') return { ...run, recording: now.recording ?? old.recording }
  if (!cassette?.changed) return run
  const edits = editsBetween(old, now, secrets)
  if (run.state === 'unchanged' && edits.length === 0)
    run.notes.unshift('The cassette changed, and the behaviour did not.')
  return { ...run, edits }
}

function editsBetween(
  { recording: a }: Pick<Side, 'recording'>,
  { recording: b }: Pick<Side, 'recording'>,
  secrets: Secrets,
) {
  return a && b ? diffPrompts(a, b, (text) => secrets.scrub(text)) : []
}

function scrubbed({ recorded, golden, notes }: Side, secrets: Secrets): Side {
  return {
    recorded: recorded && withoutSecrets(recorded, secrets),
    golden: golden && withoutSecrets(golden, secrets),
    notes,
  }
}

async function readSide(
  side: 'before' | 'after',
  prefix: string,
  cassette: Versions | undefined,
  golden: Versions,
): Promise<Side> {
  const read = <T>(file: Versions | undefined, parse: (text: string, path: string) => T) =>
    file?.[side] && parse(decodeFile(file[side], prefix + file.name), prefix + file.name)
  const recording = read(cassette, decodeCassette)
  return {
    recording,
    recorded: recording && (await reportOfRecording(recording)),
    golden: read(golden, parseReport),
    notes: recording ? acceptedNotes(recording) : [],
  }
}

/** The cassettes decide where both sides have one. The goldens add what only they show. */
function compareSides(name: string, old: Side, now: Side): RunReview {
  const [before, after] = [old.recorded ?? old.golden, now.recorded ?? now.golden]
  const { notes } = now
  if (old.recorded && !now.recorded) {
    if (now.golden) notes.push('The cassette is gone, and its golden is still there.')
    return runReview(name, 'removed', { before, notes })
  }
  if (!before || !after) return runReview(name, after ? 'added' : 'removed', { before, after, notes })

  const changes = diffReports(before, after)
  const goldenChanges = old.golden && now.golden ? diffReports(old.golden, now.golden) : []
  const stale = now.recorded && now.golden && compareWithTraffic(now.golden, now.recorded).changes.length > 0
  if (stale) notes.push('The golden does not match the cassette. `respool verify` shows how.')
  if (old.golden && !now.golden) notes.push('The golden was removed.')
  if (changes.length > 0) {
    return runReview(name, 'changed', {
      before,
      after,
      notes,
      changes: stale ? union(changes, goldenChanges) : changes,
    })
  }
  if (goldenChanges.length > 0) {
    notes.push('These changes are in the golden only.')
    return runReview(name, 'changed', { before: old.golden, after: now.golden, notes, changes: goldenChanges })
  }
  return runReview(name, 'unchanged', { before, after, notes })
}

function union(changes: Change[], more: Change[]): Change[] {
  const known = new Set(changes.map((change) => change.summary))
  return [...changes, ...more.filter((change) => !known.has(change.summary))].sort((a, b) => a.rank - b.rank)
}

/** A run that left one name and arrived unchanged at another, as when a test is renamed, is no change. */
function withMoves(runs: Found[], secrets: Secrets): RunReview[] {
  const removed = Map.groupBy(runs, ({ state, before }) => (state === 'removed' && before ? formatReport(before) : ''))
  const moved = new Set<RunReview>()
  const placed = runs.map((run): RunReview => {
    const origin = run.state === 'added' && run.after && removed.get(formatReport(run.after))?.shift()
    if (!origin) return run
    moved.add(origin)
    const edits = editsBetween(origin, run, secrets)
    return {
      ...run,
      state: 'unchanged',
      edits,
      before: origin.before,
      notes: [`Moved from ${origin.name}`, ...run.notes],
    }
  })
  return placed.filter((run) => !moved.has(run))
}
