// The text of a cassette to a recording. Every member is checked as it is read, and an error names the line.
// docs/cassettes.md describes the format.

import { invalidFile } from '../../core/errors.ts'
import { lineAt, rejectConflict } from '../../core/files.ts'
import { escapeTags } from '../../core/json/tagged.ts'
import { asObject, type Json } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { ENCODED } from '../../values/edit/encoded-parts.ts'
import { BINARY_FRAMINGS } from '../../wire/framing/body-splitter.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import { OPEN } from '../../wire/sockets/messages.ts'
import type { Ending, Entry, Exchange, RecordedRequest, RecordedResponse, Recording, ToolEntry } from '../log.ts'
import { applyDelta } from './deltas/apply.ts'
import { ExpansionLimit } from './errors.ts'
import { checkKeys, checkReplyOfFormat1 } from './keys.ts'
import { MappingReader } from './mapping-reader.ts'
import { readRules } from './read-rules.ts'
import { disagreementSince } from './streams/agreement.ts'
import { readNamedLines, readNamedShapes, readNumberedShapes, type Shared, type Template } from './streams/shapes.ts'
import { rowOfEvent, type Unpacked, unpack } from './streams/unpack.ts'
import { parseWaits } from './waits.ts'
import { type Dialect, plainValue, readYaml } from './yaml/read.ts'

/** The version of the file format, which changes apart from the package's. */
export const FORMAT_VERSION = 2

const ENDINGS: Ending[] = ['complete', 'reset', 'aborted', 'open']
const RECORD_AGAIN = 'Restore it from version control, or record it again.'

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/

const CASSETTE: Dialect = {
  scalar: (text, { type, tag }) => (type === 'PLAIN' && !tag?.endsWith(':str') ? plainValue(text, NUMBER) : text),
  // `unpack` skips the spaces at the start of a row, so they need not be removed.
  keepsIndentation: (path) =>
    path.at(-1) === 'events' && /^\.(?:entries|exchanges)\.-\.response\.events$/.test(path.join('.')),
}

/** Reads the text of a cassette. `path` is for error messages. */
export function decodeCassette(source: string, path: string): Recording {
  const text = source.includes('\r') ? source.replace(/\r\n?/g, '\n') : source
  if (text.trim() === '') throw invalidFile(path, `the cassette is empty. ${RECORD_AGAIN}`)
  rejectConflict(text, path, 'Run its test with RESPOOL_MODE=update, which replays from both sides.')
  // A later format may not even parse as this one does, so its version is looked for first.
  checkVersion(Number(/^respool: *(\d+) *$/m.exec(text.slice(0, 1000))?.[1]), path)
  const yaml = readYaml(text, path, CASSETTE)
  const document = asObject(yaml.root)
  if (typeof document.respool === 'string' && /^\d+$/.test(document.respool))
    throw invalidFile(path, `"respool" must be a number. Take the quotes off the numbers in this file.`)
  if (!Number.isInteger(document.respool) || (document.respool as number) < 1) {
    const hint = 'For a file that another tool recorded, use `respool import`.'
    throw invalidFile(path, `this is not a respool cassette: it has no "respool: ${FORMAT_VERSION}" line. ${hint}`)
  }
  checkVersion(document.respool as number, path)
  if (document.complete !== true) {
    const problem = `the cassette is cut short: its last line, "complete: true", is missing. ${RECORD_AGAIN}`
    throw invalidFile(path, problem, lineAt(text, text.trimEnd().length))
  }

  const root = MappingReader.of(document, { path, text, yaml })
  const version = document.respool as number
  if (version > 1) checkKeys(root, 'cassette')
  const limit = new ExpansionLimit()
  const shared = readShared(root, version)
  const shapes = version > 1 ? root.optional('shapes', 'text') : undefined
  const context: Context = {
    version,
    limit,
    shared,
    shapes: root.within('shapes', () => readNamedShapes(shapes ?? '', shared, limit)),
    requests: new Map(),
    openings: new Map(),
    verbatim: !text.includes('{{') && !(ENCODED in root.texts('variables')),
  }
  const test = root.optional('test', 'list')?.map(String)
  return {
    ...(test && { test }),
    entries: version === 1 ? readEntriesOfFormat1(root, context) : readEntries(root, context),
    ...(version > 1 && root.has('rules') && { rules: readRules(root.mapping('rules')) }),
    variables: root.texts('variables'),
  }
}

function checkVersion(version: number, path: string): void {
  if (!(version > FORMAT_VERSION)) return
  const problem = `this cassette is in format ${version}, and this respool reads up to format ${FORMAT_VERSION}.`
  throw invalidFile(path, `${problem} Upgrade respool.`)
}

interface Context {
  version: number
  limit: ExpansionLimit
  shared: Shared
  /** The shapes that replies share, by name. */
  shapes: Map<string, Template>
  /** The requests so far, by their `call` number. */
  requests: Map<number, RecordedRequest>
  /** The first request of each socket so far. */
  openings: Map<number | undefined, RecordedRequest>
  /** The file holds no placeholder. */
  verbatim: boolean
}

/** In format 1 the lines have no names, and go by their numbers. */
function readShared(root: MappingReader, version: number): Shared {
  const block = root.optional('shared', 'text') ?? ''
  if (version > 1) return root.within('shared', () => readNamedLines(block, (value) => value))
  return new Map(block.split('\n').flatMap((value, i) => (value ? [[String(i), value]] : [])))
}

/** An entry's first key names its kind, and holds its number among the entries of that kind. */
const ENTRY_KINDS = { call: readExchange, tool: readTool }
const KIND_NAMES = Object.keys(ENTRY_KINDS) as (keyof typeof ENTRY_KINDS)[]

function readEntries(root: MappingReader, context: Context): Entry[] {
  const ids = new Map<string, number>()
  // An entry may wait for a later one, so all the labels are read first.
  const labelled = root.mappings('entries', true).map((reader, id) => {
    const kind = KIND_NAMES.find((name) => reader.has(name))
    if (!kind) throw reader.invalid('an entry needs "call" or "tool", with its number.')
    checkKeys(reader, kind)
    const number = reader.required(kind, 'count')
    if (ids.has(`${kind} ${number}`)) throw reader.invalid(`there is already a ${kind} ${number}.`, kind)
    ids.set(`${kind} ${number}`, id)
    return { reader, kind, number }
  })
  return labelled.map(({ reader, kind, number }, id) => {
    const at = reader.optional('at', 'count')
    const waits = reader.within('waits', () => parseWaits(reader.optional('waits', 'text') ?? '', ids))
    const entry = ENTRY_KINDS[kind](reader, context, number)
    return { ...entry, id, number, ...(at !== undefined && { at }), ...(waits.length > 0 && { waits }) }
  })
}

/** Format 1 has a list for each kind, and no times. */
function readEntriesOfFormat1(root: MappingReader, context: Context): Entry[] {
  const exchanges = root.mappings('exchanges', true).map((reader, i) => {
    const call = reader.optional('call', 'count') ?? i + 1
    if (context.requests.has(call)) throw reader.invalid(`there is already a call ${call}.`, 'call')
    return readExchange(reader, context, call)
  })
  const tools = root.mappings('tools').map((reader) => readTool(reader, context))
  return [...exchanges, ...tools].map((entry, id) => ({ ...entry, id }))
}

function readExchange(reader: MappingReader, context: Context, call: number): Exchange {
  const line = reader.line()
  const [asked, reply] = [reader.mapping('request'), reader.mapping('response')]
  if (context.version === 1) checkReplyOfFormat1(reply)
  else {
    checkKeys(asked, 'request')
    checkKeys(reply, 'response')
  }
  const request = readRequest(asked, context)
  context.requests.set(call, request)
  if (request.method === OPEN && request.socket !== undefined) context.openings.set(request.socket, request)
  const response = readResponse(reply, context)
  const checksum = context.version > 1 ? reply.optional('checksum', 'text') : undefined
  const disagreement = checksum && disagreementSince(checksum, { request, response })
  if (disagreement) {
    const advice = 'Make the same edit in both. If they are meant to differ, delete the line "checksum" of this reply.'
    const row = rowOfEvent(reply.required('events', 'text'), disagreement.event)
    throw reply.invalid(`this reply was edited, and now ${disagreement.problem}. ${advice}`, 'events', row + 1)
  }
  return {
    request,
    response,
    ...(reader.optional('accepted', 'flag') && { accepted: true }),
    ...(context.version > 1 && asked.has('continues') && { continues: asked.required('continues', 'count') }),
    line,
    // A placeholder in base64 does not show in the file's text.
    verbatim: context.verbatim && !asked.has('base64') && !reply.has('base64'),
  }
}

function readRequest(reader: MappingReader, { requests, openings, limit, version }: Context): RecordedRequest {
  const method = reader.optional('method', 'text')?.toUpperCase() ?? 'POST'
  const socket = reader.optional('socket', 'count')
  const opening = openings.get(socket)
  if (socket !== undefined && method !== OPEN && !opening)
    throw reader.invalid(`no call before this one opens socket ${socket}.`, 'socket')
  const target = (base?: RecordedRequest) => ({
    method,
    url: base && !reader.has('url') ? base.url : readUrl(reader),
    ...(socket !== undefined && { socket }),
    ...(version > 1 && readRequestHeaders(reader, base)),
  })
  const continues = reader.optional('continues', 'count')
  if (continues === undefined) {
    const json = reader.optional('body', 'value')
    const [bytes] = readBytes(reader)
    return { ...target(opening), ...(json === undefined ? bytes && { bytes } : { json }) }
  }
  const base = requests.get(continues)
  if (base?.json === undefined)
    throw reader.invalid(`there is no call ${continues} with a JSON body before this one.`, 'continues')
  const [changes, append] = [reader.optional('changes', 'list') ?? [], reader.optional('append', 'mapping') ?? {}]
  const json = reader.within('continues', () => applyDelta(base.json as Json, changes, append, limit))
  return { ...target(base), json }
}

function readRequestHeaders(reader: MappingReader, base?: RecordedRequest): Pick<RecordedRequest, 'headers'> {
  if (reader.optional('headers', 'value') === 'unknown') return {}
  const headers = reader.has('headers') ? reader.texts('headers') : base?.headers
  return headers ? { headers } : {}
}

function readUrl(reader: MappingReader): string {
  const url = reader.required('url', 'text')
  if (URL.canParse(url)) return url
  throw reader.invalid('"url" must be a whole URL, such as https://api.example/v1/messages.', 'url')
}

function readBytes(reader: MappingReader): Uint8Array[] {
  const text = reader.optional('text', 'text')
  if (text !== undefined) return [Buffer.from(text)]
  return [reader.optional('base64', 'value') ?? []].flat().map((encoded) => {
    if (typeof encoded === 'string' && !/[^\w+/=\s-]/.test(encoded)) return Buffer.from(encoded, 'base64')
    throw reader.invalid('"base64" holds something that is not base64.', 'base64')
  })
}

function readResponse(reader: MappingReader, context: Context): RecordedResponse {
  const status = reader.required('status', 'count')
  if (status > 999 || (status > 0 && status < 100)) throw reader.invalid(`${status} is not an HTTP status.`, 'status')
  const statusText = reader.optional('status_text', 'text')
  const type = reader.optional('type', 'text')
  const headers = { ...(type !== undefined && { 'content-type': type }), ...reader.texts('headers') }
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[\0\r\n\u0100-\uffff]/.test(value))
      throw reader.invalid(`"${excerpt(name)}" is not a valid header.`, 'headers')
  }
  const end = (reader.optional('end', 'text') ?? 'complete') as Ending
  if (!ENDINGS.includes(end)) throw reader.invalid(`"end" must be one of: ${ENDINGS.join(', ')}.`, 'end')
  const endDelay = reader.optional('end_delay', 'count')
  const isPacked = reader.has('events') || reader.has('shapes')
  const body = isPacked ? readStream(reader, context) : readPlainBody(reader)
  // Format 1 does not say whether the app read a reply to its end.
  const unread = context.version === 1 || reader.optional('unread', 'flag')
  return {
    status,
    ...(statusText !== undefined && { statusText }),
    headers,
    ...body,
    end,
    ...(endDelay !== undefined && { endDelay }),
    ...(unread && { unread }),
  }
}

function readStream(reader: MappingReader, { version, shapes, shared, limit }: Context): Unpacked {
  const hasOwnShapes = version === 1 || reader.has('shapes')
  const readOwn = () => readNumberedShapes(reader.required('shapes', 'text'), shared, limit)
  const templates = hasOwnShapes ? reader.within('shapes', readOwn) : shapes
  const stream = reader.within('events', () =>
    unpack(templates, reader.required('events', 'text'), limit, version === 1),
  )
  const name = reader.optional('framing', 'text')
  if (name === undefined) return stream
  const framing = BINARY_FRAMINGS.find((known) => known.name === name)
  if (!framing) throw reader.invalid(`the framing "${excerpt(name)}" is unknown. Upgrade respool.`, 'framing')
  return { ...stream, frames: stream.frames.map((frame) => framing.fromText(asBuffer(frame).toString())) }
}

function readPlainBody(reader: MappingReader): Unpacked {
  const frames = readBytes(reader)
  const delay = reader.optional('delay', 'value')
  if (delay === undefined) return { frames, delays: null }
  const delays = String(delay).trim().split(/\s+/).map(Number)
  if (delays.length === frames.length && delays.every((ms) => Number.isInteger(ms) && ms >= 0))
    return { frames, delays }
  throw reader.invalid('"delay" needs a whole number of milliseconds for each part of the body.', 'delay')
}

function readTool(reader: MappingReader, { version }: Context): ToolEntry {
  const took = version > 1 ? reader.optional('took', 'count') : undefined
  const line = reader.line()
  // Format 1 had no tags, so whatever looks like one there is data.
  const tagged = <T extends Json>(value: T) => (version > 1 ? value : (escapeTags(value) as T))
  const result = reader.optional('result', 'value')
  const error = reader.has('error') ? reader.mapping('error') : undefined
  return {
    name: reader.required('name', 'text'),
    args: tagged(reader.required('args', 'list')),
    ...((version === 1 || reader.optional('without_options', 'flag')) && { withoutOptions: true }),
    ...(result !== undefined && { result: tagged(result) }),
    ...(error && {
      error: {
        ...tagged(reader.required('error', 'mapping')),
        name: error.required('name', 'text'),
        message: error.required('message', 'text'),
      },
    }),
    ...(reader.optional('unfinished', 'flag') && { unfinished: true }),
    ...(took !== undefined && { took }),
    line,
  }
}
