import { reportOf } from '../agent/report-of.ts'
import { exchangesAsWritten } from '../cassette/as-written.ts'
import { decodeCassette } from '../cassette/decode.ts'
import type { Recording } from '../cassette/exchange.ts'
import { invalidFile } from '../core/errors.ts'
import type { Json } from '../core/json.ts'
import { parseReport } from '../report/parse-report.ts'
import type { Report } from '../report/report.ts'
import { jsonRewriter } from '../scrub/rewrite.ts'
import { Secrets } from '../scrub/secrets.ts'

export const reportOfRecording = (recording: Recording): Promise<Report> => reportOf(exchangesAsWritten(recording))

/** Hides secrets in Reports about to be compared. A program's own Report, or an old revision, may still hold one. */
export function reportScrubber(): (report: Report) => Report {
  const secrets = new Secrets()
  secrets.learnEnvironment()
  return (report) => jsonRewriter(secrets.find)(report as unknown as Json) as unknown as Report
}

const VERSION_LINE = /^["']?respool["']?:|^[ {]*"respool": *\d+,?\r?$/m
const OTHER_LINES = /^(?:complete: true|exchanges:\s+- (?:call|request):)/m
const ANY_YAML = /^(?:[\w"'$./][^\n:]*:(?:\s|$)|- |---|#)/m

/**
 * What a text is, by a glance at it. One with no structure at all is `unclear`: it may be a cassette that was emptied,
 * overwritten or never fetched from large-file storage.
 */
export function kindOfYaml(text: string): 'cassette' | 'other' | 'unclear' {
  if (VERSION_LINE.test(text) || OTHER_LINES.test(text)) return 'cassette'
  return ANY_YAML.test(text) ? 'other' : 'unclear'
}

/** The Report in a text, or that of the cassette in it. The content decides, since stdin and pipes have no name. */
export async function readRun(text: string, name: string): Promise<Report> {
  const isJson = /^(?:<{7} .*)?\s*(?:\{|\[\s*[{\]])/.test(text)
  const isCassette = isJson
    ? !text.includes('"schema_version"') && /"respool": *\d/.test(text)
    : kindOfYaml(text) === 'cassette'
  if (isCassette || (!isJson && /\.ya?ml$/i.test(name))) return reportOfRecording(decodeCassette(text, name))
  if (isJson || /\.json$/i.test(name)) return parseReport(text, name)
  const problem = text.trim() === '' ? 'this is empty' : 'this is neither a Report nor a cassette'
  throw invalidFile(name, `${problem}. Give a cassette, or a Report such as \`respool report\` prints.`)
}

export function acceptedNotes({ exchanges }: Recording): string[] {
  const calls = exchanges.flatMap((exchange, i) => (exchange.accepted ? [i + 1] : []))
  if (calls.length === 0) return []
  const which =
    calls.length === 1 ? `The reply to call ${calls[0]} answers` : `The replies to calls ${calls.join(', ')} answer`
  return [`${which} an older prompt (accepted). Record again to see what the model says now.`]
}
