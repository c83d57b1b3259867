import { asArray, asObject } from '../../../core/json/values.ts'
import type { WireVariations } from '../../variations/contract.ts'
import { eachEvent, plainDeltas, signed } from '../../variations/stream-edits.ts'
import { fragments } from './reply.ts'

const PADDING = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'

export const converseVariations: WireVariations = {
  ...plainDeltas(({ data }) => fragments(data)[0]?.path, ['p']),
  quirks: [
    {
      name: 'padding-member',
      says: 'each event is padded with a member "p"',
      providers: ['bedrock'],
      apply: eachEvent((data, i) => ({ ...data, p: PADDING.slice(0, 1 + ((i * 7) % PADDING.length)) })),
    },
  ],
  rules: {
    signatures: (message) =>
      asArray(asObject(message).content).flatMap((block) => {
        const { reasoningText, redactedContent } = asObject(asObject(block).reasoningContent)
        return signed(asObject(reasoningText).signature ?? redactedContent, true)
      }),
  },
}
