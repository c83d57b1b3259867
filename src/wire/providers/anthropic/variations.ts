import { asArray, asObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { omit } from '../../model/messages.ts'
import type { JsonEvent, Quirk, StreamEvent, WireVariations } from '../../variations/contract.ts'
import { fed, isJsonEvent, overlaid, plainDeltas, signed } from '../../variations/stream-edits.ts'
import { AnthropicAccumulator } from './reply.ts'

function deltaPath({ data }: JsonEvent) {
  const delta = data.type === 'content_block_delta' ? asObject(data.delta) : {}
  const key = ['text', 'thinking', 'partial_json'].find((name) => typeof delta[name] === 'string')
  return key ? ['delta', key] : undefined
}

function withEmptyInput(event: StreamEvent): StreamEvent[] {
  if (!isJsonEvent(event) || asObject(event.data.content_block).type !== 'tool_use') return [event]
  const type = 'content_block_delta'
  const delta = { type: 'input_json_delta', partial_json: '' }
  const name = event.name === event.data.type ? type : event.name
  return [event, { name, data: { type, index: event.data.index, delta } }]
}

export const emptyFirstInput: Quirk = {
  name: 'empty-first-input',
  says: "a tool's input starts with an empty delta",
  providers: ['anthropic', 'vertex'],
  apply: (events) => events.flatMap(withEmptyInput),
}

const padded = (event: StreamEvent, i: number): StreamEvent =>
  isJsonEvent(event) ? { ...event, data: `${JSON.stringify(event.data).slice(0, -1)}${' '.repeat(i % 9)}} ` } : event

const isResult = (block: Json) => asObject(block).type === 'tool_result'

function misplaced({ messages }: JsonObject): string[] {
  return asArray(messages).flatMap((message, i) => {
    const blocks = asArray(asObject(message).content)
    const leading = blocks.findLastIndex(isResult) + 1 === blocks.filter(isResult).length
    return leading ? [] : `Message ${i + 1} has other content before a tool result. Results must come first.`
  })
}

/** The events that open and close a message also hold members that the accumulator leaves out: nulls, and additions. */
function document(events: JsonEvent[]): JsonObject {
  const members = events.map(({ data }) =>
    data.type === 'message_delta' ? omit(data, ['type', 'delta']) : asObject(data.message),
  )
  const message = fed(new AnthropicAccumulator(), events).document()
  return {
    ...overlaid(members),
    ...message,
    usage: Object.assign({}, ...members.map(({ usage }) => usage), message.usage),
  }
}

export const anthropicVariations: WireVariations = {
  ...plainDeltas(deltaPath),
  ping: { name: 'ping', data: '{"type": "ping"}' },
  unstreamed: {
    members: ['stream', 'max_tokens', 'thinking.budget_tokens'],
    url: (url) => url.replace(/(:|%3A)streamRawPredict\b/i, '$1rawPredict'),
    document,
  },
  quirks: [
    emptyFirstInput,
    {
      name: 'padded-json',
      says: 'the JSON of each event is padded with spaces',
      providers: ['anthropic', 'vertex'],
      apply: (events) => events.map(padded),
    },
  ],
  rules: {
    misplaced,
    signatures: (message) =>
      asArray(asObject(message).content)
        .map(asObject)
        .flatMap((block) => signed(block.type === 'redacted_thinking' ? block.data : block.signature, true)),
  },
}
