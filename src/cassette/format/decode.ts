import { invalidFile } from '../../core/errors.ts'
import { lineAt, rejectConflict } from '../../core/files.ts'
import { asObject, type Json } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { BINARY_FRAMINGS } from '../../wire/framing/body-splitter.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import type { Ending, Exchange, RecordedRequest, RecordedResponse, Recording, ToolEntry } from '../log.ts'
import { Budget } from './budget.ts'
import { applyDelta } from './deltas/apply.ts'
import { Fields } from './fields.ts'
import { readShapes, type Unpacked, unpack } from './streams/unpack.ts'
import { FORMAT_VERSION } from './version.ts'
import { type Dialect, plainValue, readYaml } from './yaml/read.ts'

const ENDINGS: Ending[] = ['complete', 'reset', 'aborted', 'open']
const RECORD_AGAIN = 'Restore it from version control, or record it again.'

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/

const CASSETTE: Dialect = {
  scalar: (text, { type, tag }) => (type === 'PLAIN' && !tag?.endsWith(':str') ? plainValue(text, NUMBER) : text),
  // Spaces mean nothing at the start of a row.
  keepsIndentation: (path) => path.at(-1) === 'events' && path.join('.') === '.exchanges.-.response.events',
}

/** Reads the text of a cassette. `path` is for error messages. */
export function decodeCassette(source: string, path: string): Recording {
  const text = source.includes('\r') ? source.replace(/\r\n?/g, '\n') : source
  if (text.trim() === '') throw invalidFile(path, `the cassette is empty. ${RECORD_AGAIN}`)
  rejectConflict(text, path)
  // A later format may not even parse as this one does, so its version is looked for first.
  checkVersion(Number(/^respool: *(\d+) *$/m.exec(text.slice(0, 1000))?.[1]), path)
  const yaml = readYaml(text, path, CASSETTE)
  const document = asObject(yaml.root)
  if (!Number.isInteger(document.respool) || (document.respool as number) < 1) {
    const hint = 'For a file that another tool recorded, use `respool import`.'
    throw invalidFile(path, `this is not a respool cassette: it has no "respool: ${FORMAT_VERSION}" line. ${hint}`)
  }
  checkVersion(document.respool as number, path)
  if (document.complete !== true) {
    const problem = `the cassette is cut short: its last line, "complete: true", is missing. ${RECORD_AGAIN}`
    throw invalidFile(path, problem, lineAt(text, text.trimEnd().length))
  }

  const root = Fields.of(document, { path, text, yaml })
  const context: Context = {
    budget: new Budget(),
    shared: root.optional('shared', 'text')?.trimEnd().split('\n') ?? [],
    requests: new Map(),
    verbatim: !text.includes('{{'),
  }
  const test = root.optional('test', 'list')?.map(String)
  return {
    ...(test && { test }),
    entries: [
      ...root.mappings('exchanges', true).map((exchange, i) => readExchange(exchange, i, context)),
      ...root.mappings('tools').map(readTool),
    ],
    variables: root.texts('variables'),
  }
}

function checkVersion(version: number, path: string): void {
  if (!(version > FORMAT_VERSION)) return
  const problem = `this cassette is in format ${version}, and this respool reads up to format ${FORMAT_VERSION}.`
  throw invalidFile(path, `${problem} Upgrade respool.`)
}

interface Context {
  budget: Budget
  shared: string[]
  /** The requests so far, by their `call` number. */
  requests: Map<number, RecordedRequest>
  verbatim: boolean
}

function readExchange(fields: Fields, index: number, context: Context): Exchange {
  const line = fields.line()
  const call = fields.optional('call', 'count') ?? index + 1
  if (context.requests.has(call)) throw fields.fault(`there is already a call ${call}.`, 'call')
  const request = readRequest(fields.mapping('request'), context)
  context.requests.set(call, request)
  const response = readResponse(fields.mapping('response'), context)
  return {
    request,
    response,
    ...(fields.optional('accepted', 'flag') && { accepted: true }),
    line,
    verbatim: context.verbatim,
  }
}

function readRequest(fields: Fields, { requests, budget }: Context): RecordedRequest {
  const method = fields.optional('method', 'text')?.toUpperCase() ?? 'POST'
  const continues = fields.optional('continues', 'count')
  if (continues === undefined) {
    const json = fields.optional('body', 'value')
    const [bytes] = readBytes(fields)
    return { method, url: readUrl(fields), ...(json === undefined ? bytes && { bytes } : { json }) }
  }
  const base = requests.get(continues)
  if (base?.json === undefined)
    throw fields.fault(`there is no call ${continues} with a JSON body before this one.`, 'continues')
  const [changes, append] = [fields.optional('changes', 'list') ?? [], fields.optional('append', 'mapping') ?? {}]
  const json = fields.within('continues', () => applyDelta(base.json as Json, changes, append, budget))
  return { method, url: fields.has('url') ? readUrl(fields) : base.url, json }
}

function readUrl(fields: Fields): string {
  const url = fields.required('url', 'text')
  if (URL.canParse(url)) return url
  throw fields.fault('"url" must be a whole URL, such as https://api.example/v1/messages.', 'url')
}

function readBytes(fields: Fields): Uint8Array[] {
  const text = fields.optional('text', 'text')
  if (text !== undefined) return [Buffer.from(text)]
  return [fields.optional('base64', 'value') ?? []].flat().map((encoded) => {
    if (typeof encoded === 'string' && !/[^\w+/=\s-]/.test(encoded)) return Buffer.from(encoded, 'base64')
    throw fields.fault('"base64" holds something that is not base64.', 'base64')
  })
}

function readResponse(fields: Fields, context: Context): RecordedResponse {
  const status = fields.required('status', 'count')
  if (status > 999 || (status > 0 && status < 100)) throw fields.fault(`${status} is not an HTTP status.`, 'status')
  const type = fields.optional('type', 'text')
  const headers = { ...(type !== undefined && { 'content-type': type }), ...fields.texts('headers') }
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[\0\r\n\u0100-\uffff]/.test(value))
      throw fields.fault(`"${excerpt(name)}" is not a valid header.`, 'headers')
  }
  const end = (fields.optional('end', 'text') ?? 'complete') as Ending
  if (!ENDINGS.includes(end)) throw fields.fault(`"end" must be one of: ${ENDINGS.join(', ')}.`, 'end')
  const endDelay = fields.optional('end_delay', 'count')
  const isPacked = fields.has('events') || fields.has('shapes')
  const body = isPacked ? readStream(fields, context) : readPlainBody(fields)
  return { status, headers, ...body, end, ...(endDelay !== undefined && { endDelay }) }
}

function readStream(fields: Fields, { shared, budget }: Context): Unpacked {
  const shapes = fields.within('shapes', () => readShapes(fields.required('shapes', 'text'), shared, budget))
  const stream = fields.within('events', () => unpack(shapes, fields.required('events', 'text'), budget))
  const name = fields.optional('framing', 'text')
  if (name === undefined) return stream
  const framing = BINARY_FRAMINGS.find((known) => known.name === name)
  if (!framing) throw fields.fault(`the framing "${excerpt(name)}" is unknown. Upgrade respool.`, 'framing')
  return { ...stream, frames: stream.frames.map((frame) => framing.fromText(asBuffer(frame).toString())) }
}

function readPlainBody(fields: Fields): Unpacked {
  const frames = readBytes(fields)
  const delay = fields.optional('delay', 'value')
  if (delay === undefined) return { frames, delays: null }
  const delays = String(delay).trim().split(/\s+/).map(Number)
  if (delays.length === frames.length && delays.every((ms) => Number.isInteger(ms) && ms >= 0))
    return { frames, delays }
  throw fields.fault('"delay" needs a whole number of milliseconds for each part of the body.', 'delay')
}

function readTool(fields: Fields): ToolEntry {
  const line = fields.line()
  const result = fields.optional('result', 'value')
  const failure = fields.has('error') ? fields.mapping('error') : undefined
  return {
    name: fields.required('name', 'text'),
    args: fields.required('args', 'list'),
    ...(result !== undefined && { result }),
    ...(failure && {
      error: {
        ...fields.required('error', 'mapping'),
        name: failure.required('name', 'text'),
        message: failure.required('message', 'text'),
      },
    }),
    ...(fields.optional('unfinished', 'flag') && { unfinished: true }),
    line,
  }
}
