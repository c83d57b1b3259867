// What the wires' encoders share.
import { asString, type JsonObject } from '../../core/json/values.ts'
import type { RawEvent } from '../framing/framing.ts'
import type { Usage } from '../model/completion.ts'

export const namedEvent = (name: string | null, data: JsonObject): RawEvent => ({ name, data: JSON.stringify(data) })

export const unnamedEvent = (data: JsonObject): RawEvent => namedEvent(null, data)

/** An event whose name repeats its `type`. */
export const typedEvent = (data: JsonObject): RawEvent => namedEvent(asString(data.type), data)

/** What stands for the signature of a reply's reasoning. */
export const signatureOf = (replyId: string): string =>
  Buffer.from(`scripted signature of ${replyId}`).toString('base64')

/** The input that was neither read from the prompt cache nor written to it. */
export function uncachedInput({ prompt_tokens, cache_read_tokens, cache_write_tokens }: Usage): number {
  return Math.max(0, prompt_tokens - (cache_read_tokens ?? 0) - (cache_write_tokens ?? 0))
}
