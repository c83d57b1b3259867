// Reads and writes a Report's file. One set of tables gives each key its type, its default and its place in the order.

import { invalidFile } from '../../core/errors.ts'
import { lineOfPath, parseJsonFile } from '../../core/json/file.ts'
import {
  asObject,
  depthOf,
  formatPath,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
} from '../../core/json/values.ts'
import { LIMITS, TOO_DEEP } from '../../core/limits.ts'
import { excerpt } from '../../core/text/printable.ts'
import { checkValue, is } from '../../core/validate.ts'
import type { Report } from './report.ts'
import { zeroUsage } from './usage.ts'

/** How one key is read. With no `absent` and not `required`, a key that is missing or null is left out. */
interface Field {
  type: keyof typeof TYPES
  required?: true
  absent?: Json
  /** The fields of the object, or of each object in the list. They may depend on the object's `kind`. */
  fields?: Fields | ((kind: Json | undefined) => Fields)
}
type Fields = Record<string, Field>
type Complain = (path: JsonPath, expected: string) => void

/** By the words that complete "must be …". */
const TYPES = {
  'a string': (value: Json) => typeof value === 'string',
  'a count': (value: Json) => typeof value === 'number' && value >= 0,
  'true or false': (value: Json) => typeof value === 'boolean',
  'an object': isObject,
  'a list': Array.isArray,
  anything: () => true,
}

const text: Field = { type: 'a string', absent: null }
const count: Field = { type: 'a count', absent: null }
const json: Field = { type: 'anything', absent: null }
const requiredText: Field = { type: 'a string', required: true }
const flag: Field = { type: 'true or false', required: true }

// Each table lists its keys in the order in which they are written.
const USAGE: Fields = {
  input_tokens: { type: 'a count', absent: 0 },
  output_tokens: { type: 'a count', absent: 0 },
  cache_read_tokens: count,
  cache_creation_tokens: count,
  reasoning_tokens: count,
}

const TOOL_CALL: Fields = {
  id: { type: 'a string', absent: '' },
  name: requiredText,
  kind: { type: 'a string', absent: 'other' },
  args: json,
  ok: flag,
  output: json,
  denial_reason: { type: 'a string' },
}

const usage: Field = { type: 'an object', absent: null, fields: USAGE }
const PAID_CALL: Fields = { model: text, usage }

const TURN: Fields = {
  model: text,
  finish_reason: text,
  ttft_ms: count,
  text,
  calls: {
    type: 'a list',
    absent: [],
    fields: { name: requiredText, error: { type: 'a string' } },
  },
  usage,
  context_usage: { type: 'an object', fields: USAGE },
  billed_as: { type: 'an object', fields: PAID_CALL },
  media: { type: 'a list', fields: { kind: requiredText, digest: requiredText } },
}

const request: Fields = { url: requiredText, status: { type: 'a count', required: true } }
const ACTIONS = new Map<Json | undefined, Fields>([
  ['provider_tool', { name: requiredText, args: json, ok: flag }],
  ['wrapped_tool', { name: requiredText, args: { type: 'a list', absent: [] }, ok: flag, output: json }],
  ['mcp_call', { server: requiredText, name: requiredText, args: json, ok: flag, output: json }],
  ['http', { method: requiredText, ...request, body: json }],
  ['model_call', { ...request, ...PAID_CALL, understood: flag, digest: requiredText }],
])

const prompt: Field = { type: 'a string' }
const turn_details: Field = { type: 'a list', fields: TURN }
const empty_replies: Field = { type: 'a list', fields: PAID_CALL }
const PLACE: Fields = {
  role: { type: 'a string' },
  started_by: { type: 'an object', fields: { conversation: count, tool_call: { type: 'a count', required: true } } },
}
const TOTALS: Fields = {
  model_calls: { type: 'a count', required: true },
  tool_calls: { type: 'a count', required: true },
  usage: { type: 'an object', required: true, fields: USAGE },
}
const ENDING: Fields = { stop_reason: { type: 'a string' }, error: text }
const WORK: Fields = {
  api_schema: { type: 'a string', absent: 'unknown' },
  final_message: text,
  structured_output: json,
  turns: { type: 'a count', required: true },
  tool_calls: { type: 'a list', required: true, fields: TOOL_CALL },
  usage: { type: 'an object', required: true, fields: USAGE },
  context_usage: { type: 'an object', absent: { ...zeroUsage() }, fields: USAGE },
}

const REPORT: Fields = {
  schema_version: { type: 'a count', absent: 1 },
  status: requiredText,
  harness: { type: 'a string', absent: 'respool' },
  ...WORK,
  session_id: { type: 'a string', absent: '' },
  ...ENDING,
  prompt,
  ...PLACE,
  turn_details,
  empty_replies,
  conversations: {
    type: 'a list',
    fields: { prompt, ...PLACE, status: requiredText, ...WORK, ...ENDING, turn_details, empty_replies },
  },
  actions: { type: 'a list', fields: (kind) => ({ kind: requiredText, ...ACTIONS.get(kind) }) },
  totals: { type: 'an object', fields: TOTALS },
}

/** A copy with the known keys in order and their defaults filled in, then the unknown keys. */
function readObject(source: Json, fields: Fields, path: JsonPath, complain: Complain): Json {
  if (!isObject(source)) {
    complain(path, 'an object')
    return source
  }
  const known: JsonObject = {}
  for (const key in fields) {
    const field = fields[key] as Field
    // Older producers wrote a wait of 0 for "not measured".
    const written = key === 'ttft_ms' && source[key] === 0 ? null : source[key]
    const value = readField(written ?? field.absent, field, [...path, key], complain)
    if (value !== undefined) known[key] = value
  }
  const unknown = Object.keys(source).filter((key) => !Object.hasOwn(fields, key))
  return unknown.length === 0 ? known : { ...known, ...Object.fromEntries(unknown.map((key) => [key, source[key]])) }
}

function readField(value: Json | undefined, field: Field, path: JsonPath, complain: Complain): Json | undefined {
  const { fields } = field
  if (value == null ? field.required : !TYPES[field.type](value)) complain(path, field.type)
  if (value == null || !fields) return value
  const read = (item: Json, at: JsonPath) =>
    readObject(item, typeof fields === 'function' ? fields(asObject(item).kind) : fields, at, complain)
  return Array.isArray(value) ? value.map((item, i) => read(item, [...path, i])) : read(value, path)
}

/** The oldest Reports call `api_schema` `provider`. */
function withCurrentNames(document: JsonObject): JsonObject {
  const { provider, ...rest } = document
  return document.api_schema == null && typeof provider === 'string' ? { ...rest, api_schema: provider } : document
}

const REMEDY = 'Restore it from version control, or write it again with `respool verify --update`.'

/**
 * Reads any version-1 Report, filling in the defaults and keeping unknown keys. `path` names the file in errors.
 *
 * @example
 * const golden = parseReport(readFileSync('run.report.json', 'utf8'), 'run.report.json')
 */
export function parseReport(fileText: string, path = 'Report'): Report {
  checkValue('parseReport', 'the first argument', fileText, { ...is.string, expected: 'the text of a JSON file' })
  const source = fileText.replace(/^\uFEFF/, '')
  const document = asObject(parseJsonFile(source, path, REMEDY))
  const version = document.schema_version
  if (version === undefined) {
    throw invalidFile(path, 'this is not a Report: it has no "schema_version". `respool report` prints one.')
  }
  if (depthOf(document) > LIMITS.depth) throw invalidFile(path, TOO_DEEP)
  if (version !== 1) {
    const problem = `schema_version ${excerpt(JSON.stringify(version))} is not supported: this respool reads version 1.`
    const remedy = typeof version === 'number' ? 'Upgrade respool.' : 'It must be a number.'
    throw invalidFile(path, `${problem} ${remedy}`, lineOfPath(source, ['schema_version']))
  }
  return readObject(withCurrentNames(document), REPORT, [], (at, expected) => {
    const line = lineOfPath(source, at) ?? lineOfPath(source, at.slice(0, -1))
    throw invalidFile(path, `this is not a valid Report: "${formatPath(at)}" must be ${expected}. ${REMEDY}`, line)
  }) as unknown as Report
}

/** A copy of a Report with its keys in the order in which they are written, and its defaults filled in. */
export function canonicalReport(report: Report): Report {
  return readObject(withCurrentNames(report as unknown as JsonObject), REPORT, [], () => {}) as unknown as Report
}

/** The text of a Report's file: indented JSON, with the keys in a fixed order. */
export function formatReport(report: Report): string {
  return `${JSON.stringify(canonicalReport(report), null, 2)}\n`
}
