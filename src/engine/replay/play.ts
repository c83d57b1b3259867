import { isWaitHint } from '../../cassette/headers.ts'
import type { RecordedResponse, ToolEntry } from '../../cassette/log.ts'
import { now, sleep } from '../../core/clock.ts'
import { framingOf } from '../../wire/framing/body-splitter.ts'
import { whole } from '../../wire/framing/text-framings.ts'
import { isRetryableStatus } from '../../wire/reply/provider-error.ts'
import { isSocketMethod } from '../../wire/sockets/messages.ts'
import { END, type Turn } from '../order/order.ts'
import { hasBody, ResponseBodyQueue, responseOf, sizeOf, usualStatusText } from '../response-body.ts'

export interface Playback {
  method: string
  signal: AbortSignal | null
  /** How many times faster than recorded. Without it, nothing waits. */
  speed: number | undefined
  /** Aborts when the cassette is closed. */
  closed: AbortSignal
  /** Its place among the calls that ran beside it, if any did. */
  turn?: Turn | undefined
  /** Is given the body before the app is. */
  watch?(body: ResponseBodyQueue): void
  /** Gives a frame its final form when its turn has come, and may hold it further, until `stop` aborts. */
  late?: ((frame: Uint8Array, stop: AbortSignal) => Promise<Uint8Array>) | undefined
}

/** A client that aborted when it was recorded gets this long, beyond the recorded time, to do so again. */
const ABORT_GRACE_MS = 1000
const REAL_PAUSE_MS = 4

const reset = (message: string) =>
  new TypeError(message, { cause: Object.assign(new Error('other side closed (as recorded)'), { code: 'ECONNRESET' }) })

const notAborted = () =>
  new DOMException('The client aborted this request when it was recorded, so the recording ends here.', 'AbortError')

/** A recorded response as `fetch` would give it: an event a chunk, ending as it did. */
export async function play(reply: RecordedResponse, playback: Playback): Promise<Response> {
  const { signal, speed, turn } = playback
  const withBody = reply.status !== 0 && hasBody(playback.method, reply.status)
  // A stream's head is never held: the app may need it to make the calls that its events wait for.
  if (turn && !(withBody && (isStream(reply) || isSocketMethod(playback.method)))) {
    await turn.before(withBody ? 0 : END, signal)
    if (!withBody || signal?.aborted) turn.handedOver()
    signal?.throwIfAborted()
  }
  if (reply.status === 0) {
    if (reply.end === 'reset' || reply.end === 'complete') throw reset('fetch failed')
    const stop = AbortSignal.any([playback.closed, ...(signal ? [signal] : [])])
    await (reply.end === 'open' ? aborted(stop) : sleep(abortDeadline(reply), stop).catch(() => {}))
    throw signal?.aborted ? signal.reason : notAborted()
  }

  const { status, statusText = usualStatusText(status) } = reply
  const body = withBody ? new ResponseBodyQueue(signal) : undefined
  if (body) {
    playback.watch?.(body)
    if (speed === undefined && !turn && !playback.late && reply.end === 'complete') {
      body.push(reply.frames)
      body.finish()
    } else void playOut(reply, body, playback)
  }
  const headers = speed === undefined ? withoutWaits(reply) : { ...reply.headers }
  if (body && 'content-length' in headers) headers['content-length'] = String(announcedLength(reply))
  const response = responseOf(body?.stream ?? null, { status, statusText, headers })
  recordings.set(response, reply)
  return response
}

const isStream = ({ headers, frames }: RecordedResponse) =>
  frames.length > 1 || framingOf(headers['content-type'], frames, false) !== whole

/** The headers, telling a client that retries or polls to do so at once. Some take 0 ms for no hint at all. */
function withoutWaits({ status, headers }: RecordedResponse): Record<string, string> {
  const hints = Object.keys(headers).filter(isWaitHint)
  if (isRetryableStatus(status)) hints.push('retry-after-ms', 'retry-after')
  return { ...headers, ...Object.fromEntries(hints.map((name) => [name, name.endsWith('-ms') ? '1' : '0'])) }
}

/** Placeholders and hand edits change a body's length. One that broke off must still fall short of what is announced. */
function announcedLength({ frames, headers, end }: RecordedResponse): number {
  const size = sizeOf(frames)
  return end === 'complete' ? size : Math.max(Number(headers['content-length']) || 0, size + 1)
}

const recordings = new WeakMap<Response, RecordedResponse>()

/** What a response is a replay of, if it is one. */
export const recordingBehind = (response: Response): RecordedResponse | undefined => recordings.get(response)

async function playOut(reply: RecordedResponse, body: ResponseBodyQueue, playback: Playback): Promise<void> {
  const { speed = Infinity, closed, turn } = playback
  const gone = new AbortController()
  body.onGone(() => gone.abort())
  const stop = AbortSignal.any([gone.signal, closed])
  const endsWithFrame = !isStream(reply)
  // Each frame is due at a time from the start, so that late timers do not add up.
  let due = now()
  for (const [i, frame] of reply.frames.entries()) {
    const delay = (reply.delays?.[i] ?? 0) / speed
    due += delay
    // Catching up must not close a real pause, or a client on a socket would get two chunks as one.
    const wait = delay === 0 ? 0 : Math.max(due - now(), delay >= REAL_PAUSE_MS ? delay / 2 : 0)
    if (wait > 0) await sleep(wait, stop).catch(() => {})
    const held = turn?.before(endsWithFrame ? END : i, stop)
    if (held) await held
    body.push([playback.late ? await playback.late(frame, stop) : frame])
  }
  await turn?.before(END, stop)
  turn?.handedOver(body)
  if (reply.end === 'open') await aborted(stop)
  if (reply.end === 'aborted') await sleep(abortDeadline(reply), stop).catch(() => {})
  if (reply.end === 'reset') body.finish({ error: reset('terminated') })
  else body.finish(reply.end === 'aborted' && !stop.aborted ? { error: notAborted() } : {})
}

function abortDeadline({ delays, endDelay = 0 }: RecordedResponse): number {
  return (delays ?? []).reduce((sum, delay) => sum + delay, endDelay + ABORT_GRACE_MS)
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())))
}

/** Waits until a wrapped tool's outcome is due. */
export async function playTool({ took = 0 }: ToolEntry, { speed, closed, turn }: Omit<Playback, 'method' | 'signal'>) {
  if (speed !== undefined && took > 0) await sleep(took / speed, closed).catch(() => {})
  await turn?.before(END)
  turn?.handedOver()
}
