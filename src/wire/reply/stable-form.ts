// A model's reply without what differs each time the same answer is given: how it was cut into fragments, timing,
// token counts, and the ids that the server issued. These two streams have one stable form:
//
//   {"id":"a1","delta":"Hel"}  {"id":"a1","delta":"lo"}        {"id":"b7","delta":"Hello"}
//
// Only members that the protocol is known to make up are left out. Whatever else an app could read stays in.
import { asString, isObject, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'
import type { Wire } from '../contract.ts'
import { framingOf } from '../framing/body-splitter.ts'
import { isOpaque } from '../model/fragments.ts'

export interface StableForm {
  /** Equal for two replies that an app can tell apart only by what was left out. */
  content: Json
  /** The ids and signed blobs that were left out, each once, in order. Later requests may quote them. */
  issued: string[]
}

const names = (list: string) => new Set(list.split(/\s+/))

/** The members that lead to more protocol. Below any other, such as a tool's `input`, an `id` is data. */
const PROTOCOL = names(`response message item output choices delta tool_calls content content_block candidates parts
  functionCall toolUse start reasoningContent reasoningText reasoning_details thinking_blocks extra_content google error
  providerMetadata gateway anthropic openai interaction steps step`)
const IDS = names(`id item_id call_id tool_use_id toolUseId responseId previous_response_id request_id toolCallId itemId
  generationId interaction_id previous_interaction_id event_id continuation_token`)
const NOISE = names(`created created_at completed_at createTime system_fingerprint sequence_number obfuscation p usage
  usageMetadata metrics timings time_info x_groq prompt_eval_count eval_count total_duration load_duration
  prompt_eval_duration eval_duration timestamp routing cost marketCost amazon-bedrock-invocationMetrics updated
  step_usage`)
const ENCRYPTED_BLOCKS = names('redacted_thinking reasoning.encrypted')

export function stableFormOf(wire: Wire, contentType: string | undefined, frames: Uint8Array[]): StableForm {
  const framing = framingOf(contentType, frames, true)
  const repair = wire.indexRepair?.()
  const texts = new Map<string, string>()
  const issued = new Set<string>()
  const events: string[] = []
  for (const { name, data: text } of frames.flatMap((frame) => framing.read(frame))) {
    const data = parseJson(text)
    for (const { channel, path } of isObject(data) ? wire.fragments(repair?.(data) ?? data, name) : []) {
      const holder = path.slice(0, -1).reduce((it, key) => it[key] as JsonObject, data as JsonObject)
      const key = path.at(-1) as string
      texts.set(channel, (texts.get(channel) ?? '') + holder[key])
      holder[key] = ''
    }
    const event = JSON.stringify([name, data === undefined ? text : withoutNoise(data, issued)])
    if (event !== events.at(-1)) events.push(event)
  }
  return { content: { events, texts: [...texts] }, issued: [...issued] }
}

function withoutNoise(value: Json, issued: Set<string>): Json {
  if (Array.isArray(value)) return value.map((item) => withoutNoise(item, issued))
  if (!isObject(value)) return value
  const members = Object.entries(value).map(([key, member = null]): [string, Json] => {
    if (NOISE.has(key)) return [key, member === null]
    if (typeof member !== 'string') return [key, PROTOCOL.has(key) ? withoutNoise(member, issued) : member]
    const isIssued =
      IDS.has(key) || isOpaque(key, member) || (key === 'data' && ENCRYPTED_BLOCKS.has(asString(value.type)))
    if (!isIssued || member === '') return [key, member]
    issued.add(member)
    return [key, true]
  })
  return Object.fromEntries(members)
}
