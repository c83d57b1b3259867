// Makes a recorded reply fail: with an error status, or by breaking off after some of its events.
// To aim a break, the reply is read event by event, noting the place that it has reached:
//
//   after event   0       1       2       3       4            5
//   place         start   early   text    name    arguments    end
import type { RecordedResponse } from '../../../cassette/log.ts'
import { asObject, jsonEqual } from '../../../core/json/values.ts'
import { oncePerObject } from '../../../core/remember.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { asBuffer } from '../../../wire/framing/framing.ts'
import type { CompletionResponse, ToolCall } from '../../../wire/model/completion.ts'
import { ProviderError } from '../../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../../wire/reply/read-reply.ts'
import { isDoneEvent } from '../../../wire/reply/reply-reader.ts'
import { isJsonEvent } from '../../../wire/variations/stream-edits.ts'
import type { Break, Fault, Mutated } from '../plan/variation.ts'
import { type ParsedReply, streamEventOf } from './recorded-reply.ts'
import { reshape } from './reshape.ts'

/** How far a reply had got. `name` is a call with none of its arguments yet, and `between` follows a whole call. */
export type Place = 'start' | 'early' | 'text' | 'name' | 'arguments' | 'between' | 'end'

export interface FaultyResponse extends Mutated<RecordedResponse> {
  /** The calls that had begun and were not complete, as they were recorded. */
  unfinished: ToolCall[]
}

/** Both tell an SDK not to back off. */
export const RETRY_AT_ONCE = { 'retry-after-ms': '1', 'retry-after': '0' }

const OVERLOADED = 503
/** Finding a place means building the completion so far, so a long stream is sampled only this many times. */
const MOST_LOOKS = 150

/** The reply with its deltas split, which gives more places to break it at. */
export const finerReply = oncePerObject((reply: ParsedReply) => reshape(reply, { kind: 'split-deltas', size: 3 })?.to)

export function applyFault(recorded: ParsedReply, fault: Fault): FaultyResponse {
  const failed = (
    status: number,
    headers: Record<string, string>,
    frames: Uint8Array[],
    says: string,
  ): FaultyResponse => ({
    to: { status, headers, frames, delays: null, end: status === 0 ? 'reset' : 'complete' },
    says,
    unfinished: [],
  })
  if (fault.kind === 'refused') return failed(0, {}, [], 'the connection is reset before any reply')
  if (fault.kind !== 'status') return broken((fault.finer && finerReply(recorded)) || recorded, fault)
  const message = fault.status === 429 ? 'Too many requests. Please slow down.' : 'The server had an error.'
  const { headers, body } = recorded.wire.encoder.httpError(fault.status, message)
  const all = { 'content-type': 'application/json', ...headers, ...RETRY_AT_ONCE }
  return failed(fault.status, all, [Buffer.from(JSON.stringify(body))], `the reply is an HTTP ${fault.status}`)
}

function broken(reply: ParsedReply, { kind, after, partway, finer }: Break): FaultyResponse {
  const { frames } = reply.response
  const sent = frames.slice(0, after)
  const partial = partialOf(reply, sent)
  const half = partway && kind !== 'overload' ? firstHalf(frames[after]) : []
  const tail = kind === 'overload' ? overload(reply, after) : half
  const isWhole = reply.framing.name === 'whole'
  const when =
    half.length > 0
      ? `in the middle of ${isWhole ? 'its JSON' : `event ${after + 1}`}`
      : after > 0
        ? `after event ${after}`
        : 'before any content'
  const what = {
    cut: `the ${isWhole ? 'body' : 'stream'} ends`,
    reset: 'the connection is reset',
    overload: 'an overload error comes inside the 200',
  }[kind]
  const place =
    after === finishOf(reply) && after > 0 ? 'just before the finish reason' : wordsFor(partial, reply.completion)
  return {
    to: { ...reply.response, frames: [...sent, ...tail], delays: null, end: kind === 'reset' ? 'reset' : 'complete' },
    says: `${finer ? 'with its deltas split, ' : ''}${what} ${when}${place && `, ${place}`}`,
    unfinished: partial ? unfinishedCalls(partial, reply.completion) : [],
  }
}

function partialOf({ wire, response }: ParsedReply, frames: Uint8Array[]): CompletionResponse | null {
  const outcome = outcomeOf(wire, { ...response, frames })
  return outcome instanceof ProviderError ? outcome.partial : outcome
}

/** The first half of a frame. It stops short of any placeholder, since half of one could not be filled in. */
function firstHalf(frame: Uint8Array | undefined): Uint8Array[] {
  const bytes = asBuffer(frame ?? Buffer.of())
  const placeholder = bytes.indexOf('{{')
  const end = Math.min(bytes.length >> 1, placeholder < 0 ? Infinity : placeholder)
  return end > 0 ? [bytes.subarray(0, end)] : []
}

/** The error, and then the stream's terminator if it has one, as gateways send it. */
function overload({ wire, framing, response }: ParsedReply, after: number): Uint8Array[] {
  const message = 'The model is overloaded.'
  if (framing.name === 'whole') return [Buffer.from(JSON.stringify(wire.encoder.httpError(OVERLOADED, message).body))]
  const error = wire.encoder.streamError(OVERLOADED, message)
  const last = response.frames.slice(-1).flatMap((frame) => framing.read(frame))
  const events = [error, ...last.filter((event) => !isJsonEvent(streamEventOf(event)))]
  // A framing may write its first event differently from the rest.
  return after === 0 ? framing.write(events) : framing.write([error, ...events]).slice(1)
}

/** Reads a reply up to its finish reason. `look` is called before each frame, and the count of those is returned. */
function walk(
  { wire, framing, response }: ParsedReply,
  look?: (after: number, read: () => CompletionResponse) => void,
) {
  const accumulator = wire.accumulator()
  let after = 0
  for (const frame of framing.name === 'whole' ? [] : response.frames) {
    look?.(after, () => accumulator.completion())
    for (const event of framing.read(frame)) {
      const parsed = streamEventOf(event)
      if (isDoneEvent(wire, event)) return after
      if (isJsonEvent(parsed)) accumulator.push(parsed.data, event.name)
    }
    if (accumulator.finished || accumulator.terminated) break
    after++
  }
  return after
}

/** How many events come before the one with the finish reason: the most that can arrive before a fault. */
export const finishOf = oncePerObject(walk)

/** For each kind of place in a reply, the counts of events after which a fault would be there. */
export const placesIn = oncePerObject((reply: ParsedReply): Map<Place, number[]> => {
  const finish = finishOf(reply)
  const step = Math.ceil(finish / MOST_LOOKS)
  const places: [Place, number][] = [['start', 0]]
  walk(reply, (after, read) => {
    if (after > 0 && after < finish && after % step === 0) places.push([placeOf(read(), reply.completion), after])
  })
  if (finish > 0) places.push(['end', finish])
  const grouped = Map.groupBy(places, ([place]) => place)
  return new Map([...grouped].map(([place, list]) => [place, list.map(([, after]) => after)]))
})

function unfinishedCalls(partial: CompletionResponse, whole: CompletionResponse): ToolCall[] {
  return whole.tool_calls.filter(
    (call, i) => i < partial.tool_calls.length && !jsonEqual(call.arguments, partial.tool_calls[i]?.arguments),
  )
}

function placeOf(partial: CompletionResponse, whole: CompletionResponse): Place {
  const last = partial.tool_calls.at(-1)
  if (last && unfinishedCalls(partial, whole).length > 0) {
    return typeof last.arguments !== 'string' && Object.keys(asObject(last.arguments)).length === 0
      ? 'name'
      : 'arguments'
  }
  if (last) return 'between'
  return partial.text !== null && partial.text !== whole.text ? 'text' : 'early'
}

function wordsFor(partial: CompletionResponse | null, whole: CompletionResponse): string {
  const tool = excerpt(partial?.tool_calls.at(-1)?.name ?? '')
  const words: Partial<Record<Place, string>> = {
    text: 'inside the text',
    name: `before the arguments of ${tool}`,
    arguments: `inside the arguments of ${tool}`,
    between: `after the call of ${tool}`,
  }
  return (partial && words[placeOf(partial, whole)]) ?? ''
}
