import { existsSync } from 'node:fs'
import { decodeCassette } from '../../../cassette/format/decode.ts'
import { firstWithSecret, lineWithSecret } from '../../../cassette/redact.ts'
import { RespoolError } from '../../../core/errors.ts'
import { decodeFile, readBytes, readText } from '../../../core/files.ts'
import { asObject, parseJson } from '../../../core/json/values.ts'
import { shellWord } from '../../../core/text/printable.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { goldenPath, writeGolden } from '../../../report/golden.ts'
import { type Review, type RunReview, reviewOf, runReview } from '../../../report/render/review.ts'
import { brokenInvariants } from '../../../report/schema/invariants.ts'
import { parseReport } from '../../../report/schema/parse-report.ts'
import type { Report } from '../../../report/schema/report.ts'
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
      const text = cassetteText(candidate)
      if (text !== undefined) runs.push(await verifyCassette(candidate.path, text, secrets, update))
    } catch (error) {
      if (!(error instanceof RespoolError)) throw error
      runs.push(runReview(candidate.path, 'unreadable', { problems: [secrets.scrub(error.message)] }))
    }
  }
  return reviewOf('Cassettes against their goldens', ['golden', 'cassette'], runs)
}

/** `undefined` for a file that plainly is some other YAML. */
function cassetteText({ path, named, error }: Candidate): string | undefined {
  if (error) throw error
  const bytes = readBytes(path, 'cassette')
  const isOther = !named && !existsSync(goldenPath(path)) && kindOfYaml(bytes.toString()) === 'other'
  return isOther ? undefined : decodeFile(bytes, path)
}

const secretAt = (path: string, line: number | undefined, what: string, remedy: string) =>
  `${path}${line ? `:${line}` : ''}: ${what} holds a secret, or something that looks like a key. ${remedy}, and revoke the secret if the file was shared.`

async function verifyCassette(path: string, text: string, secrets: Secrets, update: boolean): Promise<RunReview> {
  const recording = decodeCassette(text, path)
  const notes = acceptedNotes(recording)
  const leak = firstWithSecret(recording, secrets)
  const line = leak ? leak.line : lineWithSecret(text, secrets)
  // Nothing more is said about a file with a secret, since any diff could quote it.
  if (line !== undefined) {
    const problems = [secretAt(path, line, leak ? 'the entry that starts here' : 'this line', 'Record it again')]
    return runReview(path, 'failed', { problems, notes })
  }
  const after = await reportOfRecording(recording)
  const problems = brokenInvariants(after).map((rule) => `${path}: its Report breaks an invariant: ${rule}.`)
  if (problems.length > 0) return runReview(path, 'failed', { problems, notes, after })

  const golden = goldenPath(path)
  const { before, problem } = readSoundGolden(path, secrets, update)
  const changes = before ? diffReports(before, after) : []
  const found = { notes, changes, before, after }
  if (!update) {
    if (problem) return runReview(path, 'failed', { ...found, problems: [problem] })
    return runReview(path, changes.length > 0 ? 'changed' : 'unchanged', found)
  }
  // What a harness wrote under its own name may say more than traffic can, so it stays while it is true.
  const keep = before && before.harness !== after.harness && changes.length === 0
  if (keep || !writeGolden(golden, rewritten(before, after))) return runReview(path, 'unchanged', found)
  return runReview(path, 'updated', { ...found, notes: [`Wrote ${golden}`, ...notes] })
}

/** The new Report, with the old golden's harness name and the keys that we do not know. */
function rewritten(old: Report | undefined, report: Report): Report {
  return old ? { ...old, stop_reason: undefined, prompt: undefined, ...report, harness: old.harness } : report
}

function readSoundGolden(cassette: string, secrets: Secrets, update: boolean): { before?: Report; problem?: string } {
  const path = goldenPath(cassette)
  const write = `respool verify --update ${shellWord(cassette)}`
  if (!existsSync(path)) return { problem: `${path}: there is no such golden. Write it with: ${write}` }
  let version: unknown
  try {
    const text = readText(path, 'golden')
    const value = parseJson(text)
    version = asObject(value).schema_version
    // The parser's complaints quote the text, so a broken file is searched first.
    const before = value === undefined ? undefined : parseReport(text, path)
    const searched = value ?? text
    if (jsonRewriter(secrets.find)(searched) === searched) return { before: before ?? parseReport(text, path) }
    const line = text.split('\n').findIndex((it) => secrets.scrub(it) !== it) + 1
    return { problem: secretAt(path, line, 'the golden', `Write it again with \`${write}\``) }
  } catch (error) {
    // Updating is how a damaged golden is repaired, but one from a later respool is not damaged.
    if (update && error instanceof RespoolError && !(Number(version) > 1)) return {}
    throw error
  }
}
