import { asArray, asObject, type JsonObject } from '../../../core/json/values.ts'
import { compact, omit } from '../../model/messages.ts'
import type { JsonEvent, WireVariations } from '../../variations/contract.ts'
import { overlaid, signed } from '../../variations/stream-edits.ts'
import { ChatCompletionAccumulator } from './accumulator.ts'
import { callsOf, choiceOf, joinChunks, splitChunk } from './chunks.ts'
import { IndexRepair } from './index-repair.ts'
import { CHAT_QUIRKS } from './quirks.ts'

function document(events: JsonEvent[]): JsonObject {
  const { repair } = new IndexRepair()
  const chunks = events.map(({ data }) => repair(data))
  const accumulator = new ChatCompletionAccumulator()
  for (const chunk of chunks) accumulator.push(chunk)
  const pieces = chunks.flatMap(({ choices }) => asArray(choices).map(asObject))
  const choices = [...accumulator.toMessages()].map(([index, { content_parts: parts, ...message }]) => {
    const own = pieces.filter((piece) => (piece.index ?? 0) === index)
    const choice = overlaid(own.map((piece) => omit(piece, ['delta'])))
    if (choice.logprobs) choice.logprobs = overlaid(own.map(({ logprobs }) => asObject(logprobs)))
    const text = message.content ? [{ type: 'text', text: message.content }] : []
    const content = asArray(parts).length > 0 ? [...asArray(parts), ...text] : message.content
    return { ...choice, index, message: { ...message, content } }
  })
  // Outside its choices, each chunk repeats its lists whole.
  const envelope = Object.assign({}, ...chunks.map((chunk) => compact(omit(chunk, ['obfuscation']))))
  // Groq's later chunks can have the id "stub".
  const id = chunks.find((chunk) => chunk.id)?.id
  return { ...envelope, ...compact({ id }), object: 'chat.completion', choices }
}

export const chatVariations: WireVariations = {
  split: splitChunk,
  merge: (first, second) => (choiceOf(second.data)?.finish_reason ? undefined : joinChunks(first, second)),
  unstreamed: { members: ['stream', 'stream_options', 'max_tokens', 'max_completion_tokens'], document },
  quirks: CHAT_QUIRKS,
  rules: {
    signatures(native) {
      const message = asObject(native)
      const blocks = [...asArray(message.reasoning_details), ...asArray(message.thinking_blocks)].map(asObject)
      return [
        ...callsOf(message).flatMap((call) =>
          signed(asObject(asObject(call.extra_content).google).thought_signature, true),
        ),
        // Gateways go on without these, for most models.
        ...blocks.flatMap((block) => signed(block.signature ?? block.data, false)),
      ]
    },
  },
}
