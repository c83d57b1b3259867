// Applies a plan to a recording. The result is a new recording, and a run is a plain replay of it, so a saved failure
// is exactly what ran. A fault is inserted before its reply, which stays for the retry:
//
//   recorded  [call 1, call 2]      with a 429 at call 2   [call 1, call 2 as a 429, call 2]
import {
  type Entry,
  type Exchange,
  exchangesOf,
  isExchange,
  type RecordedResponse,
  type Recording,
  type Wait,
} from '../../../cassette/log.ts'
import { sizeOf } from '../../../engine/response-body.ts'
import { framingOf } from '../../../wire/framing/body-splitter.ts'
import type { ToolCall } from '../../../wire/model/completion.ts'
import { isRetryableStatus } from '../../../wire/reply/provider-error.ts'
import type { Quirk } from '../../../wire/variations/contract.ts'
import type { Mutated, Plan, Reshaping, Variation } from '../plan/variation.ts'
import { applyFault, RETRY_AT_ONCE } from './fault.ts'
import { rechunk } from './rechunk.ts'
import { type ParsedReply, withFrames } from './recorded-reply.ts'
import { quirkOf, reshape } from './reshape.ts'

/** A recording, and what its plain replay showed about it. */
export interface Baseline {
  recording: Recording
  /** By exchange. */
  replies: (ParsedReply | undefined)[]
  /** The exchanges whose placeholders can be filled in only within a whole event. */
  pinned: Set<number>
  /** Some calls may be under way at once. */
  concurrent: boolean
  /** How long to hold a reply back, for others to overtake it. */
  lateMs: number
  /** How long to hold a reply for a call that does not come, as when the harness gives up after a fault. */
  longestWaitMs: number
  /** The harness is behind a socket, where chunks stay apart only if time passes between them. */
  paced: boolean
}

/** A variation that changed something. */
export interface AppliedVariation {
  variation: Variation
  sentence: string
  places: number | undefined
}

export interface VariedRecording {
  recording: Recording
  /** Without the variations that changed nothing. */
  applied: AppliedVariation[]
  /** Its variations take effect only when it is replayed at the recorded pace. */
  timed: boolean
  /** What a quirk in it may change even for a correct harness. */
  alters?: Quirk['alters']
  /** `index` is the faulty exchange. The next one is the recorded reply, for a retry. */
  fault?: { index: number; unfinished: ToolCall[] }
}

const RESHAPINGS = ['merge-deltas', 'split-deltas', 'quirk', 'pings']
/** Events change before bytes do, and bytes are cut last. */
const ORDER = [...RESHAPINGS, 'comments', 'line-ends', 'merge-chunks', 'split-bytes']
const MOST_CUTS = 600
/** Another process sees a cut only if it reads during the pause, and its first read of a reply is the slowest. */
const PACED = { mostCuts: 40, firstMs: 60, pauseMs: 12 }

export function vary(baseline: Baseline, plan: Plan): VariedRecording {
  const exchanges = exchangesOf(baseline.recording)
  const varied: VariedRecording = { recording: baseline.recording, applied: [], timed: false }
  const timed = new Set<RecordedResponse>()
  const ordered = plan.toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))
  for (const [index, variations] of Map.groupBy(ordered, (variation) => variation.index)) {
    const response = varyReply(baseline, index, variations, varied)
    if (!response) continue
    if (response.delays) timed.add(response)
    exchanges[index] = withResponse(exchanges[index] as Exchange, response)
  }
  const failedTry = failedTryOf(baseline, plan, varied, exchanges)
  varied.timed = timed.size > 0

  let next = 0
  let entries = baseline.recording.entries.flatMap((entry): Entry[] => {
    if (!isExchange(entry)) return [entry]
    const index = next++
    return [...(failedTry && index === varied.fault?.index ? [failedTry] : []), exchanges[index] as Exchange]
  })
  const hurried = (it: Entry): Entry =>
    isExchange(it)
      ? { ...it, response: timed.has(it.response) ? it.response : atOnce(it.response) }
      : { ...it, took: 0 }
  if (varied.timed) entries = entries.map(hurried)
  // The recorded order would make the other calls wait for the late one.
  if (plan.some(({ kind }) => kind === 'late')) entries = entries.map(({ waits: _, ...entry }) => entry)
  varied.recording = { ...baseline.recording, entries }
  return varied
}

/** A wait moves to the first new frame that starts no earlier in the body, or else to the end. */
function withResponse(exchange: Exchange, response: RecordedResponse): Exchange {
  if (!exchange.waits) return { ...exchange, response }
  const shares = (frames: Uint8Array[]) => {
    const size = sizeOf(frames)
    return startsOf(frames).map((start) => start / size)
  }
  const [before, after] = [shares(exchange.response.frames), shares(response.frames)]
  const waits = exchange.waits.map(({ frame, ...wait }): Wait => {
    const moved = after.findIndex((share) => share >= (before[frame ?? -1] ?? Infinity))
    return moved < 0 ? wait : { ...wait, frame: moved }
  })
  return { ...exchange, response, waits }
}

function startsOf(chunks: Uint8Array[]): number[] {
  let end = 0
  return chunks.map(({ length }) => {
    end += length
    return end - length
  })
}

function note(
  { applied }: VariedRecording,
  variation: Variation,
  { says, places }: Omit<Mutated<unknown>, 'to'>,
): void {
  applied.push({ variation, sentence: `call ${variation.index + 1}: ${says}`, places })
}

function varyReply(
  baseline: Baseline,
  index: number,
  variations: Plan,
  varied: VariedRecording,
): RecordedResponse | undefined {
  let reply = baseline.replies[index]
  const response = reply?.response ?? (exchangesOf(baseline.recording)[index] as Exchange).response
  const rules = {
    framing: (reply?.framing ?? framingOf(response.headers['content-type'], response.frames, false)).name,
    mostCuts: baseline.paced ? PACED.mostCuts : MOST_CUTS,
    pinsPlaceholders: baseline.pinned.has(index),
  }
  const before = varied.applied.length
  let { frames } = response
  let uncut: Uint8Array[] | undefined
  let lateMs = 0
  for (const variation of variations) {
    if (variation.kind === 'fault') continue
    if (variation.kind === 'late') {
      lateMs = baseline.lateMs
      note(varied, variation, { says: 'the reply comes late, after those of the calls that run beside it' })
    } else if (isReshaping(variation)) {
      const changed = reply && reshape(reply, variation)
      if (!changed) continue
      reply = changed.to
      frames = reply.response.frames
      if (varied.alters !== 'requests') varied.alters = quirkOf(reply, variation)?.alters ?? varied.alters
      note(varied, variation, changed)
    } else {
      const changed = rechunk(frames, variation, rules)
      if (!changed) continue
      if (variation.kind === 'split-bytes' && baseline.paced) uncut ??= frames
      frames = changed.to
      note(varied, variation, changed)
    }
  }
  if (varied.applied.length === before) return undefined
  const result = withFrames(response, frames)
  return lateMs || uncut
    ? { ...atOnce(result), delays: delaysOf(frames, uncut ?? frames, lateMs || PACED.firstMs) }
    : result
}

const isReshaping = (variation: Variation): variation is Variation & Reshaping => RESHAPINGS.includes(variation.kind)

/** A pause comes before each chunk that starts at a cut. */
function delaysOf(frames: Uint8Array[], uncut: Uint8Array[], firstMs: number): number[] {
  const recorded = new Set(startsOf(uncut))
  return startsOf(frames).map((start) => (start === 0 ? firstMs : recorded.has(start) ? 0 : PACED.pauseMs))
}

/** What a response must be to take no time at the recorded pace. */
function atOnce(response: RecordedResponse): RecordedResponse {
  const headers = isRetryableStatus(response.status) ? { ...response.headers, ...RETRY_AT_ONCE } : response.headers
  return { ...response, headers, delays: null }
}

/** The try has no id and no waits: the recorded order goes on with the retry. */
function failedTryOf(
  { replies }: Baseline,
  plan: Plan,
  varied: VariedRecording,
  exchanges: Exchange[],
): Exchange | undefined {
  const variation = plan.find((it) => it.kind === 'fault')
  const reply = variation && replies[variation.index]
  if (!reply) return undefined
  const { index } = variation
  const changed = applyFault(reply, variation.fault)
  varied.fault = { index, unfinished: changed.unfinished }
  note(varied, variation, changed)
  const { id: _id, waits: _waits, ...exchange } = exchanges[index] as Exchange
  return { ...exchange, response: changed.to }
}
