import { reportOf } from '../agent/report-of.ts'
import { readCassette } from '../cassette/file.ts'
import { decodeCassette } from '../cassette/format/decode.ts'
import { secretHider } from '../cassette/leaks.ts'
import { exchangesOf, type Recording } from '../cassette/log.ts'
import { entriesAsWritten } from '../cassette/rewrite.ts'
import { invalidFile } from '../core/errors.ts'
import { parseReport } from '../report/schema/parse-report.ts'
import type { Report } from '../report/schema/report.ts'
import { rewriteReport } from '../runner/own-report.ts'
import { findingEncoded } from '../values/edit/encoded-parts.ts'
import { Secrets } from '../values/secrets/secrets.ts'
import { wireOf } from '../wire/registry.ts'
import { kindOfYaml } from './find-cassettes.ts'

export const reportOfRecording = (recording: Recording): Promise<Report> =>
  reportOf(entriesAsWritten(recording), recording.rules)

/** The secrets that a command can know of with no request to go by. */
export function secretsHere(): Secrets {
  const secrets = new Secrets()
  secrets.learnEnvironment()
  return secrets
}

/** A cassette that is fit to print: a secret may have been edited in, or have become known since it was recorded. */
export function readWithoutSecrets(path: string, warn: (message: string) => void): Recording {
  const [recording, secrets] = [readCassette(path), secretsHere()]
  const entries = recording.entries.map(secretHider(findingEncoded(secrets)))
  if (entries.every((entry, i) => entry === recording.entries[i])) return recording
  warn(`${path} holds a secret, which is shown here as {{secret}}. \`respool verify\` says where.`)
  return { ...recording, entries }
}

/** For a Report about to be compared. A program's own Report, or an old revision, may still hold one. */
export const withoutSecrets = (report: Report, secrets: Secrets): Report => rewriteReport(report, secrets.find)

/** A Report, with the recording that it is of, if there is one. */
export interface Run {
  report: Report
  recording?: Recording
}

/** The Report in a text, or that of the cassette in it. The content decides, since stdin and pipes have no name. */
export async function readRun(text: string, name: string): Promise<Run> {
  const isJson = /^(?:<{7} .*)?\s*(?:\{|\[\s*[{\]])/.test(text)
  const isCassette = isJson
    ? !text.includes('"schema_version"') && /"respool": *\d/.test(text)
    : kindOfYaml(text) === 'cassette'
  if (isCassette || (!isJson && /\.ya?ml$/i.test(name))) {
    const recording = decodeCassette(text, name)
    return { report: await reportOfRecording(recording), recording }
  }
  if (isJson || /\.json$/i.test(name)) return { report: parseReport(text, name) }
  const problem = text.trim() === '' ? 'this is empty' : 'this is neither a Report nor a cassette'
  throw invalidFile(name, `${problem}. Give a cassette, or a Report such as \`respool report\` prints.`)
}

export function acceptedNotes(recording: Recording): string[] {
  const exchanges = exchangesOf(recording)
  const calls = exchanges.filter(({ request }) => wireOf(request)).flatMap(({ accepted }, i) => (accepted ? i + 1 : []))
  const which =
    calls.length === 1
      ? `The reply to model call ${calls[0]} answers`
      : `The replies to model calls ${calls.join(', ')} answer`
  const notes =
    calls.length > 0 ? [`${which} an older prompt (accepted). Update the cassette to see what the model says now.`] : []
  if (exchanges.some(({ request, accepted }) => accepted && !wireOf(request))) {
    notes.push('An edited document still has its old embedding (accepted). Update the cassette to get the new one.')
  }
  return notes
}
