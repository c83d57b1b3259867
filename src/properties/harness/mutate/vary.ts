// Applies a plan to a recording. The result is a new recording, and a run is a plain replay of it, so a saved failure
// is exactly what ran. A fault is inserted before its reply, which stays for the retry:
//
//   recorded  [call 1, call 2]      with a 429 at call 2   [call 1, call 2 as a 429, call 2]
import {
  type Exchange,
  exchangesOf,
  type RecordedResponse,
  type Recording,
  withExchanges,
} from '../../../cassette/log.ts'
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
    exchanges[index] = { ...(exchanges[index] as Exchange), response }
  }
  addFault(baseline, plan, varied, exchanges)
  varied.timed = timed.size > 0
  const paced = (it: Exchange) =>
    !varied.timed || timed.has(it.response) ? it : { ...it, response: atOnce(it.response) }
  varied.recording = withExchanges(baseline.recording, exchanges.map(paced))
  return varied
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
  const startsOf = (chunks: Uint8Array[]) => {
    let end = 0
    return chunks.map(({ length }) => {
      end += length
      return end - length
    })
  }
  const recorded = new Set(startsOf(uncut))
  return startsOf(frames).map((start) => (start === 0 ? firstMs : recorded.has(start) ? 0 : PACED.pauseMs))
}

/** What a response must be to take no time at the recorded pace. */
function atOnce(response: RecordedResponse): RecordedResponse {
  const headers = isRetryableStatus(response.status) ? { ...response.headers, ...RETRY_AT_ONCE } : response.headers
  return { ...response, headers, delays: null }
}

function addFault({ replies }: Baseline, plan: Plan, varied: VariedRecording, exchanges: Exchange[]): void {
  const variation = plan.find((it) => it.kind === 'fault')
  const reply = variation && replies[variation.index]
  if (!reply) return
  const { index } = variation
  const changed = applyFault(reply, variation.fault)
  exchanges.splice(index, 0, { ...(exchanges[index] as Exchange), response: changed.to })
  varied.fault = { index, unfinished: changed.unfinished }
  note(varied, variation, changed)
}
