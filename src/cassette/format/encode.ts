// A recording to the text of a cassette: requests as deltas, streams as shapes and rows, and all of it as YAML.
import { isUtf8 } from 'node:buffer'
import { jsonEqual } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { BINARY_FRAMINGS, framingOf } from '../../wire/framing/body-splitter.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import { sse } from '../../wire/framing/text-framings.ts'
import { isMcpCall, mcpOutcomeOf } from '../../wire/mcp/calls.ts'
import { isAnsweredElsewhere } from '../../wire/mcp/messages.ts'
import { isMcp } from '../../wire/mcp/traffic.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import {
  type Entry,
  type Exchange,
  exchangesOf,
  isExchange,
  type RecordedRequest,
  type RecordedResponse,
  type Recording,
  sameFrames,
  type ToolEntry,
  toolEntriesOf,
} from '../log.ts'
import { FORMAT_VERSION } from './decode.ts'
import { type Continuation, continuations } from './deltas/make.ts'
import { ExpansionLimit } from './errors.ts'
import { ContentNames } from './names.ts'
import { checksumIfAgreeing } from './streams/agreement.ts'
import { type Packed, packNamed, packNumbered, tablesOf } from './streams/pack.ts'
import { readNamedShapes, readNumberedShapes } from './streams/shapes.ts'
import { unpack } from './streams/unpack.ts'
import { formatWaits } from './waits.ts'
import { Commented, Folded, writeYaml, type Yaml } from './yaml/write.ts'

/** The depth of `entries[0].request.body.messages[0]`. Down to there, every member has a line of its own. */
const MESSAGE_DEPTH = 6

type Members = Record<string, Yaml | undefined>

const unlessEmpty = <T extends object>(value: T) => (Object.keys(value).length > 0 ? value : undefined)
/** One character past Latin-1 doubles the size of the whole file's text in memory, and slows every step of reading it. */
const withAsciiEllipsis = (comment: string) => comment.replaceAll('…', '...')
const block = (lines: string[]) => (lines.length > 0 ? `${lines.join('\n')}\n` : undefined)

/** The text of a cassette. docs/cassettes.md describes the format. */
export function encodeCassette(recording: Recording): string {
  const { test, rules, variables, entries } = recording
  const exchanges = exchangesOf(recording)
  const shapeNames = new ContentNames()
  const streams = exchanges.map((exchange) => packStream(exchange, shapeNames))
  const { shapes, shared } = tablesOf(streams.filter((stream) => stream !== undefined))
  const [calls, tools] = [numbersOf(exchanges), numbersOf(toolEntriesOf(recording))]
  const indexes = new Map<number | undefined, number>(calls.map((number, i) => [number, i]))
  const bases = continuations(
    exchanges.map(({ request }) => request),
    exchanges.map(({ continues }) => indexes.get(continues)),
  )

  /** The first request of each socket, whose URL and headers its messages have. */
  const openings = new Map<number | undefined, RecordedRequest>()

  const encodeExchange = (exchange: Exchange, i: number): Members => {
    const from = bases[i]
    const response = encodeResponse(exchange.response, streams[i])
    const summary = summaryOf(exchange)
    const { socket } = exchange.request
    const opening = openings.get(socket)
    if (socket !== undefined && !opening) openings.set(socket, exchange.request)
    return {
      accepted: exchange.accepted || undefined,
      request: {
        continues: from && calls[from.base],
        ...encodeRequest(exchange.request, from, from ? exchanges[from.base]?.request : opening),
      },
      response: summary ? new Commented(withAsciiEllipsis(summary), response) : response,
    }
  }

  const next = { call: 0, tool: 0 }
  const parts = entries.map((entry) => {
    const kind = isExchange(entry) ? 'call' : 'tool'
    const i = next[kind]++
    const members = isExchange(entry) ? encodeExchange(entry, i) : encodeTool(entry)
    return { entry, kind, number: (kind === 'call' ? calls : tools)[i], members }
  })
  const labels = new Map(parts.map(({ entry, kind, number }) => [entry.id, `${kind} ${number}`]))

  return writeYaml(
    {
      respool: FORMAT_VERSION,
      test,
      rules: rules && unlessEmpty(rules) && { ...rules, sideTraffic: undefined, side_traffic: rules.sideTraffic },
      variables: unlessEmpty(variables),
      entries: parts.map(({ entry, kind, number, members }) => ({
        [kind]: number,
        at: entry.at,
        waits: block(formatWaits(entry.waits ?? [], labels)),
        ...members,
      })),
      shapes: block(shapes),
      shared: block(shared),
      // A file that was cut short is often still valid YAML. This last line is how the reader can tell.
      complete: true,
    },
    MESSAGE_DEPTH,
  )
}

/** An entry keeps the number that it was read with. A new one takes the first free number after the entry before it. */
function numbersOf(entries: Entry[]): number[] {
  const reserved = new Set(entries.map(({ number }) => number))
  const used = new Set<number>()
  let last = 0
  return entries.map(({ number }) => {
    if (number !== undefined && !used.has(number)) last = number
    else for (last++; reserved.has(last) || used.has(last); ) last++
    used.add(last)
    return last
  })
}

function encodeTool({ took, name, args, withoutOptions, result, error, unfinished }: ToolEntry): Members {
  return { took, name, args, without_options: withoutOptions, result, error, unfinished: unfinished || undefined }
}

function encodeRequest(
  { method, socket, url, headers, json, bytes }: RecordedRequest,
  from?: Continuation,
  base?: RecordedRequest,
): Members {
  const target = {
    method: method === 'POST' ? undefined : method,
    socket,
    url: url === base?.url ? undefined : url,
    headers: jsonEqual(headers, base?.headers) ? undefined : (headers ?? 'unknown'),
  }
  if (from) {
    return { ...target, changes: unlessEmpty(from.changes), append: unlessEmpty(from.append) }
  }
  return { ...target, body: json, ...(bytes && textOrBase64(bytes)) }
}

function textOrBase64(bytes: Uint8Array): Members {
  return isUtf8(bytes) && !bytes.includes(0)
    ? { text: new Folded(asBuffer(bytes).toString()) }
    : { base64: base64(bytes) }
}

const base64 = (bytes: Uint8Array) => asBuffer(bytes).toString('base64')

interface Stream extends Packed {
  framing: string | undefined
  checksum: string | undefined
}

/** `undefined` for a body that is no stream, is not text, or would not come back exactly. */
function packStream({ request, response }: Exchange, shapeNames: ContentNames): Stream | undefined {
  const { headers, frames, delays } = response
  const isModelCall = wireOf(request) !== undefined
  const detected = framingOf(headers['content-type'], frames, isModelCall)
  const binary = BINARY_FRAMINGS.find((framing) => framing === detected)
  // Most replies of an MCP server are one event, which as a text would be full of escapes.
  const packsOne = binary || (detected === sse && isMcp(request))
  if (frames.length < (packsOne ? 1 : 2)) return undefined
  let isText = true
  // One at a time, so that a long stream is never held as text.
  const texts = frames.values().map((frame) => {
    const text = detected.toText(frame)
    if (!text) isText = false
    return text ?? ''
  })
  const packed = isModelCall ? packNamed(texts, delays, shapeNames) : packNumbered(texts, delays)
  if (!isText) return undefined
  const limit = new ExpansionLimit()
  const shapes = (packed.isNamed ? readNamedShapes : readNumberedShapes)(packed.shapes.join('\n'), new Map(), limit)
  const back = unpack(shapes, packed.rows, limit).frames
  const exact = sameFrames(back, binary ? frames.map((frame) => Buffer.from(binary.toText(frame) ?? '')) : frames)
  return exact ? { ...packed, framing: binary?.name, checksum: checksumIfAgreeing({ request, response }) } : undefined
}

function encodeResponse(
  { status, statusText, headers, frames, delays, end, endDelay, unread }: RecordedResponse,
  stream?: Stream,
): Members {
  const { 'content-type': type, ...others } = headers
  const timing = delays === null || frames.length === 0 ? undefined : delays.length === 1 ? delays[0] : delays.join(' ')
  const [only] = frames
  const body = stream
    ? {
        framing: stream.framing,
        shapes: stream.isNamed ? undefined : block(stream.shapes),
        events: stream.rows,
        checksum: stream.checksum,
      }
    : { delay: timing, ...(frames.length > 1 ? { base64: frames.map(base64) } : only && textOrBase64(only)) }
  return {
    status,
    status_text: statusText,
    type,
    headers: unlessEmpty(others),
    ...body,
    end: end === 'complete' ? undefined : end,
    end_delay: endDelay,
    unread: unread || undefined,
  }
}

function mcpSummaryOf(exchange: Exchange): string | undefined {
  if (isAnsweredElsewhere(exchange)) return undefined
  const outcome = mcpOutcomeOf(exchange)
  return outcome.ok ? `-> ${excerpt(JSON.stringify(outcome.output), 160)}` : `failed: ${excerpt(outcome.error, 120)}`
}

/** What the reply says, for a reader of the file. It is a comment, so that nothing can depend on it. */
function summaryOf({ request, response }: Exchange): string | undefined {
  const wire = wireOf(request)
  if (!wire) return isMcpCall(request) ? mcpSummaryOf({ request, response }) : undefined
  const outcome = outcomeOf(wire, response)
  if (outcome instanceof ProviderError) return `failed: ${excerpt(outcome.message, 120)}`
  const said = outcome.text ?? outcome.refusal
  const calls = outcome.tool_calls
    .slice(0, 6)
    .map((call) => excerpt(`${call.name}(${JSON.stringify(call.arguments)})`, 100))
  if (outcome.tool_calls.length > calls.length) calls.push(`${outcome.tool_calls.length - calls.length} more`)
  return [said && `"${excerpt(said, 160)}"`, calls.length > 0 && `-> ${calls.join(', ')}`].filter(Boolean).join(' ')
}
