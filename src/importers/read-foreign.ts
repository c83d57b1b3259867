import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { inflate } from '../core/decompress.ts'
import { invalidFile, RespoolError } from '../core/errors.ts'
import { decodeFile, rejectConflict } from '../core/files.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import { codingByMagic } from './decompress.ts'
import type { Format } from './format.ts'
import { goVcr } from './go-vcr.ts'
import { har } from './har.ts'
import { nock } from './nock.ts'
import { parseJsonTree } from './parse-json.ts'
import { parseYamlTree } from './parse-yaml.ts'
import { rubyVcr } from './ruby-vcr.ts'
import type { Traffic } from './to-recording.ts'
import { trafficOf } from './traffic.ts'
import { BadEntry, isFields, optionalFields, requiredFields, type Tree } from './tree.ts'
import { vcrpy } from './vcrpy.ts'

/** go-vcr comes before VCR.py, whose test is the looser. */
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
  const tree = parse(decodeFile(unpacked(bytes, path), path), path)
  for (const format of FORMATS) {
    const entries = format.entries(tree.root)
    if (entries) return readEntries(format, entries, tree, path)
  }
  const root = optionalFields(tree.root)
  if ('respool' in root) throw new NothingToImport(path, 'this is a respool cassette already.')
  if (root.interactions === null || root.http_interactions === null) {
    throw invalidFile(path, `the list of interactions is missing. ${RESTORE}`, tree.lineOf(root))
  }
  throw new NothingToImport(path, 'this is not a cassette of VCR.py, Ruby VCR, go-vcr or nock, nor a HAR file.', 1)
}

function unpacked(bytes: Buffer, path: string): Buffer {
  const coding = codingByMagic(bytes)
  if (!coding) return bytes
  const plain = inflate(bytes, coding, LIMITS.fileBytes)
  if (plain === 'damaged') throw invalidFile(path, `the ${coding} data is damaged. ${RESTORE}`)
  if (plain !== 'too-big') return plain
  throw invalidFile(path, `the file decompresses past the limit of ${mebibytes(LIMITS.fileBytes)}. Split it up.`)
}

function parse(text: string, path: string): Tree {
  if (!/\S/.test(text)) throw invalidFile(path, 'the file is empty. Restore it or record it again.', 1)
  if (text.startsWith('version https://git-lfs')) {
    throw invalidFile(path, 'this is a Git LFS pointer. Run `git lfs pull` to fetch the file.', 1)
  }
  rejectConflict(text, path)
  // YAML in flow style opens with a brace too, but leaves its first key unquoted.
  return /^\s*(\[|\{\s*("|\}|$))/.test(text) ? parseJsonTree(text, path) : parseYamlTree(text, path)
}

function readEntries(format: Format, entries: unknown[], tree: Tree, path: string): ForeignCassette {
  const root = optionalFields(tree.root)
  const traffic: Traffic[] = []
  const counts = new Map<string, number>()
  const count = (what: string) => counts.set(what, (counts.get(what) ?? 0) + 1)
  let bytes = 0
  for (const [index, entry] of entries.entries()) {
    try {
      const stored = format.read(requiredFields(entry, 'request'), root)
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
      throw invalidFile(path, problem, lineOfEntry(entry, tree))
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
function lineOfEntry(entry: unknown, tree: Tree): number | undefined {
  const places = [entry, optionalFields(entry).request, optionalFields(entry).response, tree.root].filter(isFields)
  return places.map(tree.lineOf).find((line) => line !== undefined) ?? 1
}
