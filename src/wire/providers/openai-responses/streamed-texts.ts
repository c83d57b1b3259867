import { asArray, asObject, asString, type Json, type JsonObject, type JsonPath } from '../../../core/json/values.ts'
import type { Fragment } from '../../contract.ts'
import { tokenFragments } from '../../model/fragment-list.ts'

/** A text that arrives in `<stem>.delta` events, and once more, whole, in `<stem>.done`. */
export interface StreamedText {
  /** The type of item that holds it. */
  item: string
  /** Its name, both in the `done` event and in the item or part. */
  member: string
  /** Where in the item it is, unless it is a member of the item itself. */
  part?: { list: 'content' | 'summary'; type: string }
}

export const STREAMED_TEXTS = new Map<string, StreamedText>([
  ['response.output_text', { item: 'message', member: 'text', part: { list: 'content', type: 'output_text' } }],
  ['response.refusal', { item: 'message', member: 'refusal', part: { list: 'content', type: 'refusal' } }],
  ['response.reasoning_text', { item: 'reasoning', member: 'text', part: { list: 'content', type: 'reasoning_text' } }],
  [
    'response.reasoning_summary_text',
    { item: 'reasoning', member: 'text', part: { list: 'summary', type: 'summary_text' } },
  ],
  ['response.function_call_arguments', { item: 'function_call', member: 'arguments' }],
  ['response.custom_tool_call_input', { item: 'custom_tool_call', member: 'input' }],
  ['response.mcp_call_arguments', { item: 'mcp_call', member: 'arguments' }],
  ['response.code_interpreter_call_code', { item: 'code_interpreter_call', member: 'code' }],
])

/** Each whole copy of a text, in a part, an item or a response, may spell it again in tokens. */
function tokensIn(value: Json | undefined, path: JsonPath, channel: string): Fragment[] {
  const holder = asObject(value)
  const within = (key: string) => (holder[key] ? tokensIn(holder[key], [...path, key], channel) : [])
  const inEach = (key: string) => asArray(holder[key]).flatMap((one, i) => tokensIn(one, [...path, key, i], channel))
  return [
    ...tokenFragments(channel, [...path, 'logprobs'], holder.logprobs),
    ...['response', 'item', 'part'].flatMap(within),
    ...['output', 'content'].flatMap(inEach),
  ]
}

/** Every `delta` is a fragment, whether or not we know its event, except audio, which is base64. */
export function fragments(data: JsonObject, eventName: string | null): Fragment[] {
  const type = asString(data.type) || (eventName ?? '')
  if (type === 'response.audio.delta') return []
  const part = data.content_index ?? data.summary_index ?? data.command_index ?? 0
  const channel = JSON.stringify([type, data.output_index ?? data.item_id, part])
  if (!type.endsWith('.delta')) return tokensIn(data, [], channel)
  if (typeof data.delta === 'string') {
    return [{ channel, path: ['delta'], ...(Array.isArray(data.logprobs) && { echoes: [['logprobs']] }) }]
  }
  // A hosted shell's output has one text for each of its two streams.
  return Object.entries(asObject(data.delta))
    .filter(([, value]) => typeof value === 'string')
    .map(([name]) => ({ channel: `${channel}:${name}`, path: ['delta', name] }))
}
