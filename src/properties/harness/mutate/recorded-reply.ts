import type { Exchange, RecordedResponse } from '../../../cassette/log.ts'
import { isObject, parseJson } from '../../../core/json/values.ts'
import { placeholdersIn } from '../../../values/placeholders.ts'
import type { Wire } from '../../../wire/contract.ts'
import { framingOf, splitBody } from '../../../wire/framing/body-splitter.ts'
import type { Framing, RawEvent } from '../../../wire/framing/framing.ts'
import type { CompletionResponse } from '../../../wire/model/completion.ts'
import { type WireName, wireOf } from '../../../wire/registry.ts'
import { ProviderError } from '../../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../../wire/reply/read-reply.ts'
import type { StreamEvent } from '../../../wire/variations/contract.ts'

/** A model's successful reply, ready to be varied. */
export interface ParsedReply {
  wire: Wire<WireName>
  framing: Framing
  /** With one event to a frame, however it was stored. */
  response: RecordedResponse
  completion: CompletionResponse
}

/** `undefined` for a failure, and for traffic that is no model call. */
export function parseReply({
  request,
  response: stored,
}: Pick<Exchange, 'request' | 'response'>): ParsedReply | undefined {
  const wire = wireOf(request)
  if (!wire || stored.status < 200 || stored.status >= 300) return undefined
  const type = stored.headers['content-type']
  const response = withFrames(stored, splitBody(type, Buffer.concat(stored.frames), true))
  const completion = outcomeOf(wire, response)
  if (completion instanceof ProviderError) return undefined
  return { wire, framing: framingOf(type, response.frames, true), response, completion }
}

export function withFrames(response: RecordedResponse, frames: Uint8Array[]): RecordedResponse {
  return { ...response, frames, delays: null }
}

export function streamEventOf({ name, data }: RawEvent): StreamEvent {
  const json = parseJson(data)
  return { name, data: isObject(json) ? json : data }
}

export function eventsOf({ framing, response }: ParsedReply): StreamEvent[] {
  return response.frames.flatMap((frame) => framing.read(frame)).map(streamEventOf)
}

export function framesOf(framing: Framing, events: StreamEvent[]): Uint8Array[] {
  return framing.write(
    events.map(({ name, data }) => ({ name, data: typeof data === 'string' ? data : JSON.stringify(data) })),
  )
}

/** The placeholders of any name in a text. Replay fills one in only if it is whole, so no mutation may cut it. */
export const anyPlaceholdersIn = (text: string) => placeholdersIn(text, () => true)
