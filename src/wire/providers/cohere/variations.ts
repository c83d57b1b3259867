import { asObject, asString } from '../../../core/json/values.ts'
import type { JsonEvent, StreamEvent, WireVariations } from '../../variations/contract.ts'
import { DONE, fed, plainDeltas } from '../../variations/stream-edits.ts'
import { CohereAccumulator, fragments } from './reply.ts'

function deltaPath({ data }: JsonEvent) {
  const [only, ...others] = fragments(data)
  return asString(data.type).endsWith('-delta') && others.length === 0 ? only?.path : undefined
}

const isEnd = (event: StreamEvent | undefined) => asObject(event?.data).type === 'message-end'

export const cohereVariations: WireVariations = {
  ...plainDeltas(deltaPath),
  unstreamed: {
    members: ['stream', 'max_tokens', 'thinking.token_budget'],
    document: (events) => fed(new CohereAccumulator(), events).document(),
  },
  quirks: [
    {
      name: 'done-after-end',
      says: '[DONE] follows the last event',
      providers: ['cohere'],
      apply: (events) => (isEnd(events.at(-1)) ? [...events, DONE] : events),
    },
  ],
  rules: { signatures: () => [] },
}
