import { asArray, asObject } from '../../../core/json/values.ts'
import type { WireVariations } from '../../variations/contract.ts'
import { signed } from '../../variations/parts.ts'
import { callsOf, choiceOf, joinChunks, splitChunk } from './deltas.ts'
import { CHAT_QUIRKS } from './quirks.ts'

export const chatVariations: WireVariations = {
  split: splitChunk,
  merge: (first, second) => (choiceOf(second.data)?.finish_reason ? undefined : joinChunks(first, second)),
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
