import { asArray, asObject } from '../../../core/json/values.ts'
import { omit } from '../../model/messages.ts'
import type { WireVariations } from '../../variations/contract.ts'
import { eachEvent, fed, overlaid, plainDeltas, signed } from '../../variations/stream-edits.ts'
import { ConverseAccumulator, fragments } from './reply.ts'

const PADDING = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ'

export const converseVariations: WireVariations = {
  ...plainDeltas(({ data }) => fragments(data)[0]?.path, ['p']),
  unstreamed: {
    members: ['inferenceConfig.maxTokens', 'guardrailConfig.streamProcessingMode'],
    url: (url) => url.replace(/\/converse-stream(?=\?|$)/, '/converse'),
    document(events) {
      const { native } = fed(new ConverseAccumulator(), events).completion()
      const ending = events.filter(({ name }) => name === 'messageStop' || name === 'metadata').map(({ data }) => data)
      const message = native?.message ?? { role: 'assistant', content: [] }
      return { output: { message }, ...omit(overlaid(ending), ['p']) }
    },
  },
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
