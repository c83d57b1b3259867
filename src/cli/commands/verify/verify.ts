import { existsSync } from 'node:fs'
import { decodeCassette } from '../../../cassette/format/decode.ts'
import { leaksIn, lineWithSecret, placeOf } from '../../../cassette/leaks.ts'
import { RespoolError } from '../../../core/errors.ts'
import { decodeFile, readBytes, readText } from '../../../core/files.ts'
import { parseJson } from '../../../core/json/values.ts'
import { shellWord } from '../../../core/text/printable.ts'
import { whyGoldenIsShared } from '../../../engine/record/save-guard.ts'
import { goldenPath, isGolden, readReplaceableGolden, writeGolden } from '../../../report/golden.ts'
import { type Review, type RunReview, reviewOf, runReview } from '../../../report/render/review.ts'
import { brokenInvariants } from '../../../report/schema/invariants.ts'
import { formatReport, parseReport } from '../../../report/schema/parse-report.ts'
import { compareWithTraffic, goldenOfTraffic } from '../../../runner/golden.ts'
import { rewriteReport } from '../../../runner/own-report.ts'
import { jsonRewriter } from '../../../values/edit/rewrite.ts'
import type { Secrets } from '../../../values/secrets/secrets.ts'
import { type Candidate, findCandidates, kindOfYaml } from '../../find-cassettes.ts'
import { acceptedNotes, reportOfRecording, secretsHere } from '../../read-run.ts'

export interface VerifyOptions {
  /** Cassettes, and folders to search. */
  paths: string[]
  /** Write the goldens that are missing, damaged or out of date. */
  update?: boolean
  onProgress?: (done: number, total: number, path: string) => void
}

/** Checks every cassette, whatever is wrong with the ones before it. */
export async function verifyCassettes({ paths, update = false, onProgress }: VerifyOptions): Promise<Review> {
  const secrets = secretsHere()
  const candidates = findCandidates(paths)
  const runs: RunReview[] = []
  for (const [done, candidate] of candidates.entries()) {
    onProgress?.(done, candidates.length, candidate.path)
    try {
      if (candidate.isStrayGolden) {
        if (isGolden(candidate.path)) runs.push(strayGolden(candidate.path))
        continue
      }
      const text = cassetteText(candidate)
      if (text !== undefined) runs.push(await verifyCassette(candidate.path, text, secrets, update))
    } catch (error) {
      if (!(error instanceof RespoolError)) throw error
      runs.push(runReview(candidate.path, 'unreadable', { problems: [secrets.scrub(error.message)] }))
    }
  }
  return reviewOf('Cassettes against their goldens', ['golden', 'cassette'], runs)
}

function strayGolden(path: string): RunReview {
  const problem = `${path}: this golden has no cassette. Restore the cassette, or delete the golden if its test is gone.`
  return runReview(path, 'failed', { problems: [problem] })
}

/** `undefined` for a file that plainly is some other YAML. */
function cassetteText({ path, named, error }: Candidate): string | undefined {
  if (error) throw error
  const bytes = readBytes(path, 'cassette')
  const isOther = !named && kindOfYaml(bytes.toString()) === 'other' && !isGolden(goldenPath(path))
  return isOther ? undefined : decodeFile(bytes, path)
}

const secretAt = (path: string, line: number | undefined, what: string, remedy: string) =>
  `${path}${line ? `:${line}` : ''}: ${what} holds a secret, or something that looks like a key. ${remedy}, and revoke the secret if the file was shared.`

async function verifyCassette(path: string, text: string, secrets: Secrets, update: boolean): Promise<RunReview> {
  const recording = decodeCassette(text, path)
  const notes = acceptedNotes(recording)
  const [leak] = leaksIn(recording, secrets)
  const line = leak ? leak.entry.line : lineWithSecret(text, recording, secrets)
  // Nothing more is said about a file with a secret, since any diff could quote it.
  if (line !== undefined) {
    const where = leak?.inside.length ? ` (${placeOf(leak)})` : ''
    const problems = [
      secretAt(path, line, leak ? `the entry that starts here${where}` : 'this line', 'Record it again'),
    ]
    return runReview(path, 'failed', { problems, notes })
  }
  const after = await reportOfRecording(recording)
  const problems = brokenInvariants(after).map((rule) => `${path}: its Report breaks an invariant: ${rule}.`)
  if (problems.length > 0) return runReview(path, 'failed', { problems, notes, after })
  const shared = whyGoldenIsShared(path)
  if (shared) return runReview(path, 'failed', { problems: [`${path}: ${shared}`], notes, after })

  const golden = goldenPath(path)
  const stored = update || !existsSync(golden) ? undefined : readText(golden, 'golden')
  const problem = update ? undefined : problemWithGolden(path, stored, secrets)
  if (problem) return runReview(path, 'failed', { problems: [problem], notes, after })
  // Nearly every golden is just as it was written, and then needs neither parsing nor comparing.
  if (stored === formatReport(after)) return runReview(path, 'unchanged', { notes, before: after, after })
  const found = stored === undefined ? readReplaceableGolden(golden) : parseReport(stored, golden)
  const before = found && rewriteReport(found, secrets.find)
  const { changes = [], isOwn = false } = before ? compareWithTraffic(before, after) : {}
  if (isOwn && changes.length > 0) notes.push(OWN_GOLDEN)
  // A harness's own golden is only ever written to take a secret out of it.
  const written = update && writeGolden(golden, isOwn && before ? before : goldenOfTraffic(after, before))
  if (written) notes.unshift(`Wrote ${golden}`)
  const isStale = changes.length > 0 && (isOwn || !update)
  return runReview(path, isStale ? 'changed' : written ? 'updated' : 'unchanged', { notes, changes, before, after })
}

const OWN_GOLDEN =
  "The golden is a harness's own Report, so --update leaves it. Run its test with -u, or delete it if no test writes it."

/** The golden is missing, or holds a secret. The text is searched before it is parsed, since a parser's error quotes it. */
function problemWithGolden(cassette: string, text: string | undefined, secrets: Secrets): string | undefined {
  const path = goldenPath(cassette)
  const write = `respool verify --update ${shellWord(cassette)}`
  if (text === undefined) return `${path}: there is no such golden. Write it with: ${write}`
  const content = parseJson(text) ?? text
  if (jsonRewriter(secrets.find)(content) === content) return undefined
  const line = text.split('\n').findIndex((it) => secrets.scrub(it) !== it) + 1
  return secretAt(path, line, 'the golden', `Write it again with \`${write}\``)
}
