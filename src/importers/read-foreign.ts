// Reads another tool's cassette. The steps of an import are:
//
//   bytes -> plain data (parse-file.ts) -> stored exchanges (formats/) -> traffic (traffic.ts) -> a recording (to-recording.ts)
import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { invalidFile, RespoolError } from '../core/errors.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import type { Format } from './format.ts'
import { asMapping, BadEntry, isMapping, type ParsedFile, requiredMapping } from './format.ts'
import { goVcr } from './formats/go-vcr.ts'
import { har } from './formats/har.ts'
import { nock } from './formats/nock.ts'
import { rubyVcr } from './formats/ruby-vcr.ts'
import { vcrpy } from './formats/vcrpy.ts'
import { parseFile } from './parse-file.ts'
import type { Traffic } from './to-recording.ts'
import { trafficOf } from './traffic.ts'

/** go-vcr comes before VCR.py, which would also accept its files. */
const FORMATS = [goVcr, vcrpy, rubyVcr, har, nock]

export interface ForeignCassette {
  format: string
  traffic: Traffic[]
  /** How many entries were no HTTP exchange. */
  leftOut: number
  /** What was left out or lost, a sentence each. */
  warnings: string[]
}

/** A sound file with no traffic to import. In a folder it is passed over. */
export class NothingToImport extends RespoolError {
  constructor(path: string, problem: string, line?: number) {
    super('invalid-file', invalidFile(path, problem, line).message)
  }
}

/** Reads another tool's cassette, recognised by its content. `path` is for messages. */
export function readForeign(bytes: Buffer, path: string): ForeignCassette {
  const file = parseFile(bytes, path)
  for (const format of FORMATS) {
    const entries = format.entries(file.root)
    if (entries) return readEntries(format, entries, file, path)
  }
  const root = asMapping(file.root)
  if ('respool' in root) throw new NothingToImport(path, 'this is a respool cassette already.')
  if (root.interactions === null || root.http_interactions === null) {
    throw invalidFile(path, `the list of interactions is missing. ${RESTORE}`, file.lineOf(root))
  }
  throw new NothingToImport(path, 'this is not a cassette of VCR.py, Ruby VCR, go-vcr or nock, nor a HAR file.', 1)
}

function readEntries(format: Format, entries: unknown[], file: ParsedFile, path: string): ForeignCassette {
  const root = asMapping(file.root)
  const traffic: Traffic[] = []
  const counts = new Map<string, number>()
  const count = (what: string) => counts.set(what, (counts.get(what) ?? 0) + 1)
  let bytes = 0
  for (const [index, entry] of entries.entries()) {
    try {
      const stored = format.read(requiredMapping(entry, 'request'), root)
      if (typeof stored === 'string') {
        count(`left out: ${stored}`)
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
      const problem = `entry ${index + 1} of this ${format.name} file ${error.message}. ${RESTORE}`
      throw invalidFile(path, problem, lineOfEntry(entry, file))
    }
  }

  const warnings = [...counts].map(([what, times]) => `${times} ${times === 1 ? 'entry' : 'entries'} ${what}.`)
  if (traffic.length === 0) {
    throw new NothingToImport(path, [`this ${format.name} file holds no HTTP exchange.`, ...warnings].join(' '))
  }
  const closingKey = format.closingKey?.(root)
  if (closingKey && !(closingKey in root))
    warnings.push(`The closing "${closingKey}" is missing: was the file cut short?`)
  return { format: format.name, traffic, leftOut: entries.length - traffic.length, warnings }
}

/** An entry that was paired up from two lists has no line of its own. */
function lineOfEntry(entry: unknown, file: ParsedFile): number | undefined {
  const places = [entry, asMapping(entry).request, asMapping(entry).response, file.root].filter(isMapping)
  return places.map(file.lineOf).find((line) => line !== undefined) ?? 1
}
