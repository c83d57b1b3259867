import type { Exchange, RecordedResponse } from '../../../cassette/log.ts'
import { isObject, parseJson } from '../../../core/json/values.ts'
import type { Wire } from '../../../wire/contract.ts'
import { framingOf, splitBody } from '../../../wire/framing/body-splitter.ts'
import type { Framing, RawEvent } from '../../../wire/framing/framing.ts'
import type { CompletionResponse } from '../../../wire/model/completion.ts'
import { type WireName, wireOf } from '../../../wire/registry.ts'
import { ProviderError } from '../../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../../wire/reply/read-reply.ts'
import type { StreamEvent } from '../../../wire/variations/contract.ts'

/** A model's successful reply, ready to be varied. */
export interface Reply {
  wire: Wire<WireName>
  framing: Framing
  /** With one event to a frame, however it was stored. */
  response: RecordedResponse
  completion: CompletionResponse
}

/** `undefined` for a failure, and for traffic that is no model call. */
export function replyOf({ request, response: stored }: Pick<Exchange, 'request' | 'response'>): Reply | undefined {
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

export function eventsOf({ framing, response }: Reply): StreamEvent[] {
  return response.frames.flatMap((frame) => framing.read(frame)).map(streamEventOf)
}

export function framesOf(framing: Framing, events: StreamEvent[]): Uint8Array[] {
  return framing.write(
    events.map(({ name, data }) => ({ name, data: typeof data === 'string' ? data : JSON.stringify(data) })),
  )
}

/** Replay finds a placeholder only if it is whole. That of a number includes its quotes. */
export const PLACEHOLDER = /\\*"\{\{[\w.-]+:number\}\}\\*"|\{\{!*[\w.-]+(?::[\w ,./-]+)?\}\}/g
