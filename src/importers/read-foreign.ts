// Reads another tool's cassette. The steps of an import are:
//
//   bytes -> plain data (parse-file.ts) -> stored exchanges (formats/) -> traffic (traffic.ts) -> a recording (to-recording.ts)
import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { invalidFile } from '../core/errors.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import {
  asMapping,
  BadEntry,
  type Format,
  isMapping,
  NothingToImport,
  type ParsedFile,
  requiredMapping,
} from './format.ts'
import { goVcr } from './formats/go-vcr.ts'
import { har } from './formats/har.ts'
import { httprr } from './formats/httprr.ts'
import { nock } from './formats/nock.ts'
import { rVcr } from './formats/r-vcr.ts'
import { rubyVcr } from './formats/ruby-vcr.ts'
import { vcrpy } from './formats/vcrpy.ts'
import { parseFile } from './parse-file.ts'
import { type Traffic, trafficOf, whyNoExchange } from './traffic.ts'

/** go-vcr comes before VCR.py and R's vcr before Ruby's, which would also accept their files. */
const FORMATS = [httprr, goVcr, vcrpy, rVcr, rubyVcr, har, nock]

export interface ForeignCassette {
  format: string
  traffic: Traffic[]
  /** How many entries were no HTTP exchange. */
  leftOut: number
  /** What was left out or lost, a sentence each. */
  warnings: string[]
}

/** Reads another tool's cassette, recognised by its content. `path` is for messages. */
export function readForeign(bytes: Buffer, path: string): ForeignCassette {
  const file = parseFile(bytes, path)
  const root = asMapping(file?.root)
  for (const format of FORMATS) {
    const entries = file && format.entries(file.root)
    if (entries) return readEntries(format, entries, file, path)
  }
  if ('respool' in root) throw new NothingToImport(path, 'this is a respool cassette already.')
  if (root.interactions === null || root.http_interactions === null) {
    throw new NothingToImport(path, 'the list of interactions is empty.', file?.lineOf(root))
  }
  const tools = "VCR.py, Ruby VCR, R's vcr, go-vcr, httprr or nock"
  throw new NothingToImport(path, `this is not a cassette of ${tools}, nor a HAR file.`, 1)
}

/** The advice for a bad entry in a file that is whole, and may well be as its recorder wrote it. */
const UNREAD = 'respool cannot read it in this form. Remove the entry to import the others.'

function readEntries(format: Format, entries: unknown[], file: ParsedFile, path: string): ForeignCassette {
  const root = asMapping(file.root)
  const closingKey = format.closingKey?.(root)
  const traffic: Traffic[] = []
  const counts = new Map<string, number>()
  const count = (what: string) => counts.set(what, (counts.get(what) ?? 0) + 1)
  let bytes = 0
  for (const [index, entry] of entries.entries()) {
    try {
      const stored = format.read(requiredMapping(entry, 'request'), root)
      const leftOut = typeof stored === 'string' ? stored : whyNoExchange(stored.url, stored.status)
      if (typeof stored === 'string' || leftOut) {
        count(`left out: ${leftOut}`)
        continue
      }
      const exchange = trafficOf(stored, count)
      bytes += exchange.responseBody.length + (exchange.requestBody?.length ?? 0)
      if (bytes > LIMITS.unpackedBytes) {
        throw new BadEntry(`takes the bodies past the limit of ${mebibytes(LIMITS.unpackedBytes)}`)
      }
      traffic.push(exchange)
    } catch (error) {
      if (!(error instanceof BadEntry)) throw error
      const mayBeCut = file.mayBeCut && index === entries.length - 1 && !(closingKey && closingKey in root)
      const problem = `entry ${index + 1} of this ${format.name} file ${error.message}. ${mayBeCut ? RESTORE : UNREAD}`
      throw invalidFile(path, problem, lineOfEntry(entry, file))
    }
  }

  const warnings = [...counts].map(([what, times]) => `${times} ${times === 1 ? 'entry' : 'entries'} ${what}.`)
  if (traffic.length === 0) {
    throw new NothingToImport(path, [`this ${format.name} file holds no HTTP exchange.`, ...warnings].join(' '))
  }
  if (closingKey && !(closingKey in root))
    warnings.push(`The closing "${closingKey}" is missing: was the file cut short?`)
  return { format: format.name, traffic, leftOut: entries.length - traffic.length, warnings }
}

/** An entry that was paired up from two lists has no line of its own. */
function lineOfEntry(entry: unknown, file: ParsedFile): number | undefined {
  const places = [entry, asMapping(entry).request, asMapping(entry).response, file.root].filter(isMapping)
  return places.map(file.lineOf).find((line) => line !== undefined) ?? 1
}
