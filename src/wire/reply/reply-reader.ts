// Turns the frames of one reply into a completion or a `ProviderError`, on any wire. A 200 can end in four ways:
//
//   deltas, then a finish reason       a completion
//   deltas, then an error event        an error of that kind, with the deltas as its `partial`
//   deltas, then nothing               an error of kind `cut`
//   one JSON document                  a completion, or the error that it holds
//
// It is synchronous, so live and recorded replies share it.
import { isObject, type JsonObject, parseJson } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { Accumulator, ReportedError, Wire } from '../contract.ts'
import type { Framing, RawEvent } from '../framing/framing.ts'
import { type CompletionResponse, measuredTtft } from '../model/completion.ts'
import { classify, describeError } from './errors.ts'
import { EventParser } from './event-parser.ts'
import { ProviderError } from './provider-error.ts'

export type Outcome = CompletionResponse | ProviderError

/** How a reply's body stopped. */
export type ReplyEnd = 'complete' | 'reset' | 'aborted' | 'open'

const ENDINGS: Record<ReplyEnd, string> = {
  complete: 'The reply ended',
  reset: 'The connection was lost',
  aborted: 'The request was aborted',
  open: 'The reply was still open, and stopped',
}

/** `push` each frame, then ask for the `outcome`. */
export class ReplyReader {
  readonly #wire: Wire
  readonly #status: number
  readonly #headers: Record<string, string>
  readonly #accumulator: Accumulator
  readonly #parser = new EventParser()
  /** The frames of a body that is read at its end: an HTTP error, or one document. */
  readonly #held: Uint8Array[] = []
  #error: ProviderError | undefined
  /** An event could not be read. That is a cut if it was the last, and lost content if more follow. */
  #damaged = false
  #sawDone = false
  #ttft: number | null = null

  /** Header names are in lower case. */
  constructor(wire: Wire, status: number, headers: Record<string, string>) {
    this.#wire = wire
    this.#status = status
    this.#headers = headers
    this.#accumulator = wire.accumulator()
  }

  /** Nothing that follows can change the outcome. */
  get settled(): boolean {
    return this.#error !== undefined || this.#sawDone || this.#accumulator.terminated === true
  }

  get ttft(): number | null {
    return this.#ttft
  }

  /** `elapsed` is the time from sending the request to this frame, if anything measured it. */
  push(framing: Framing, frame: Uint8Array, elapsed: number | null): void {
    if (this.#status >= 300 || framing.name === 'whole') {
      this.#held.push(frame)
      return
    }
    const events = framing.read(frame)
    if (events.length === 0 && framing.name === 'aws-event-stream') this.#damaged = true
    for (const event of events) this.#event(event)
    if (this.#ttft === null && elapsed !== null && this.#accumulator.started) this.#ttft = measuredTtft(elapsed)
  }

  outcome(framing: Framing, end: ReplyEnd, cause?: unknown): Outcome {
    const text = Buffer.concat(this.#held).toString().trim()
    if (this.#status >= 300) return this.#classify(this.#httpError(framing, text), text)
    const outcome = text === '' ? undefined : this.#document(text)
    if (outcome) return outcome
    if (this.#error) return this.#error
    if (this.#accumulator.finished || this.settled) return this.#completion()
    return this.#cut(`${ENDINGS[end]} before the model had finished.`, cause)
  }

  #event(event: RawEvent): void {
    if (this.settled) return
    const opensObject = event.data.trimStart().startsWith('{')
    const data = opensObject ? (this.#parser.parse(event.data) as JsonObject | undefined) : undefined
    if (opensObject && !data) {
      this.#unreadable(event)
      return
    }
    const reported = data
      ? this.#wire.readError(data, event.name)
      : event.name === 'error' && { message: event.data, code: null, status: null }
    if (reported) this.#error = this.#classify(reported, event.data, this.#completion())
    else if (this.#damaged) this.#error = this.#cut('An event in the middle of the reply was damaged.')
    else if (data) this.#accumulator.push(data, event.name)
    else if (isDoneEvent(this.#wire, event)) this.#sawDone = true
  }

  /** Several events read as one when a server leaves out the blank lines, or labels NDJSON as JSON. */
  #unreadable({ name, data }: RawEvent): void {
    const lines = data.split('\n').filter((line) => line.trim() !== '')
    if (lines.length < 2) this.#damaged = true
    else for (const line of lines) this.#event({ name, data: line })
  }

  /** `undefined` when the text turns out to be a stream, or the start of a document. */
  #document(text: string): Outcome | undefined {
    const body = parseJson(text)
    if (isObject(body)) {
      const reported = this.#wire.readError(body, null)
      const outcome = reported ? this.#classify(reported, text) : this.#wire.readReply(body)
      if (outcome) return outcome
    }
    if (text.startsWith('{')) {
      if (body !== undefined || isObject(parseJson(text.split('\n', 1)[0] ?? '')))
        this.#event({ name: null, data: text })
      if (body === undefined || this.#accumulator.started || this.#accumulator.finished) return undefined
    }
    const message = `The reply is not in the ${this.#wire.name} format. Check the wire and the base URL. It says: ${gist(text)}`
    return new ProviderError('request', message, { status: this.#status })
  }

  #httpError(framing: Framing, text: string): ReportedError {
    for (const { name, data } of this.#held.flatMap((frame) => framing.read(frame))) {
      const body = parseJson(data)
      if (!isObject(body)) continue
      return this.#wire.readError(body, name) ?? describeError(body)
    }
    return { message: gist(text) || 'the reply has no body', code: null, status: null }
  }

  #classify(reported: ReportedError, source: string, partial: CompletionResponse | null = null): ProviderError {
    return classify(reported, { status: this.#status, headers: this.#headers, source, partial })
  }

  #cut(message: string, cause?: unknown): ProviderError {
    const details = { status: this.#status, partial: this.#completion() }
    return new ProviderError('cut', message, cause === undefined ? details : { ...details, cause })
  }

  #completion(): CompletionResponse {
    return { ...this.#accumulator.completion(), ttft_ms: this.#ttft }
  }
}

/** Whether an event is the `[DONE]` that ends a stream of this wire. */
export function isDoneEvent(wire: Wire, { data }: RawEvent): boolean {
  return wire.endsWithDone === true && data.trim() === '[DONE]'
}

/** A body that is not the provider's JSON, such as a proxy's error page, in one line. */
function gist(text: string): string {
  const start = text.slice(0, 20_000)
  if (!start.startsWith('<')) return excerpt(start, 300)
  const title = /<title[^<>]*>([^<]+)/i.exec(start)?.[1]
  return excerpt((title ?? start.replace(/<[^<>]*>/g, ' ')).trim(), 300)
}
