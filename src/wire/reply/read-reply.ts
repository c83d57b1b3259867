// Reading a reply to its end, from a recording or from a live `Response`. Both feed a `ReplyReader`.

import { now } from '../../core/clock.ts'
import { RespoolError } from '../../core/errors.ts'
import { checkValue, rule } from '../../core/validate.ts'
import type { Wire } from '../contract.ts'
import { BodySplitter } from '../framing/body-splitter.ts'
import type { CompletionResponse } from '../model/completion.ts'
import { type WireName, wireNamed } from '../registry.ts'
import { ProviderError } from './provider-error.ts'
import { type Outcome, type ReplyEnd, ReplyReader } from './reply-reader.ts'

export interface RecordedReply {
  /** 0 when the connection failed before any reply. */
  status: number
  /** Names are in lower case. */
  headers: Record<string, string>
  frames: Uint8Array[]
  /** Milliseconds before each frame, the first from when the request was sent. `null` when nothing measured them. */
  delays: number[] | null
  end: ReplyEnd
}

/** The completion in a recorded reply, or the error that its caller got. */
export function outcomeOf(wire: Wire, reply: RecordedReply): Outcome {
  if (reply.status === 0) {
    const what = reply.end === 'aborted' ? 'The request was aborted' : 'The connection failed'
    return new ProviderError('transport', `${what} before any reply arrived.`)
  }
  const { reader, framing } = readUntil(wire, reply, ({ settled }) => settled)
  return reader.outcome(framing, reply.end)
}

export function recordedTtft(wire: Wire, reply: RecordedReply): number | null {
  return reply.delays && readUntil(wire, reply, ({ ttft }) => ttft !== null).reader.ttft
}

/** Whether a stream reached its terminator or an error, so that nothing after that matters. */
export function isSettled(wire: Wire, reply: RecordedReply): boolean {
  return readUntil(wire, reply, ({ settled }) => settled).reader.settled
}

function readUntil(
  wire: Wire,
  { status, headers, frames, delays }: RecordedReply,
  done: (reader: ReplyReader) => boolean,
) {
  const reader = new ReplyReader(wire, status, headers)
  // A saved counterexample may hold chunks that are not whole events.
  const splitter = new BodySplitter(headers['content-type'], true)
  let elapsed = 0
  for (let i = 0; i <= frames.length && !done(reader); i++) {
    const chunk = frames[i]
    elapsed += delays?.[i] ?? 0
    for (const frame of chunk ? splitter.push(chunk) : splitter.end())
      reader.push(splitter.framing, frame, delays && elapsed)
  }
  return { reader, framing: splitter.framing }
}

/** Like `outcomeOf`, but throws the `ProviderError`. */
export function completionOf(wire: Wire, reply: RecordedReply): CompletionResponse {
  return orThrow(outcomeOf(wire, reply))
}

const IS_RESPONSE = rule(
  'a web Response. Await the fetch, or use new Response(text)',
  (value) => typeof (value as Response | undefined)?.status === 'number',
)

/**
 * Reads a model's reply, streamed or not. Rejects with a `ProviderError` if the provider reports an error or the stream is cut.
 *
 * @example
 * const { text, tool_calls, usage } = await readCompletion('openai-chat', await fetch(url, init))
 */
export async function readCompletion(wire: WireName, response: Response): Promise<CompletionResponse> {
  checkValue('readCompletion', 'the response', response, IS_RESPONSE)
  return readTimedCompletion(wireNamed(wire), response, null)
}

/** `sentAt` is the clock's `now()` when the request left. With the request's `signal`, any abort reason is recognised. */
export async function readTimedCompletion(
  wire: Wire,
  response: Response,
  sentAt: number | null,
  signal?: AbortSignal | null,
): Promise<CompletionResponse> {
  if (response.status === 0)
    return completionOf(wire, { status: 0, headers: {}, frames: [], delays: null, end: 'reset' })
  if (response.bodyUsed || response.body?.locked) {
    throw new RespoolError(
      'usage',
      'The body of this response was already read. Pass a response.clone() made before that.',
    )
  }
  const reader = new ReplyReader(wire, response.status, Object.fromEntries(response.headers))
  const splitter = new BodySplitter(response.headers.get('content-type'), true)
  const feed = (frames: Uint8Array[]) => {
    const elapsed = sentAt === null ? null : now() - sentAt
    for (const frame of frames) reader.push(splitter.framing, frame, elapsed)
  }
  const body = response.body?.getReader()
  let lost: { cause: unknown } | undefined
  while (body && !reader.settled) {
    let chunk: Uint8Array | undefined
    try {
      chunk = (await body.read()).value
    } catch (cause) {
      signal?.throwIfAborted()
      if (isAbort(cause)) throw cause
      lost = { cause }
    }
    if (!chunk) break
    feed(splitter.push(chunk))
  }
  // Not awaited: cancelling one branch of a cloned body settles only when the other is done with too.
  if (reader.settled) body?.cancel().catch(() => {})
  else feed(splitter.end())
  return orThrow(reader.outcome(splitter.framing, lost ? 'reset' : 'complete', lost?.cause))
}

/** Whether a read failed because of `abort()`. A lost connection always throws an `Error`, so any other value is an abort reason. */
function isAbort(thrown: unknown): boolean {
  const name = (thrown as Error | null | undefined)?.name
  return name === undefined || name === 'AbortError' || name === 'TimeoutError'
}

function orThrow(outcome: Outcome): CompletionResponse {
  if (outcome instanceof ProviderError) throw outcome
  return outcome
}
