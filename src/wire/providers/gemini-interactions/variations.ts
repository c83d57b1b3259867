import { asArray, asObject } from '../../../core/json/values.ts'
import type { JsonEvent, StreamEvent, WireVariations } from '../../variations/contract.ts'
import { eachEvent, fed, isJsonEvent, plainDeltas, signed } from '../../variations/stream-edits.ts'
import { InteractionsAccumulator } from './reply.ts'

/** An event with an id stays whole, since a client may resume the stream from it. */
function deltaPath({ data }: JsonEvent) {
  const { type, text, content, arguments: args, annotations, signature } = asObject(data.delta)
  if (data.event_id || annotations || signature) return undefined
  if (type === 'text' && typeof text === 'string') return ['delta', 'text']
  if (type === 'arguments_delta' && typeof args === 'string') return ['delta', 'arguments']
  return type === 'thought_summary' && typeof asObject(content).text === 'string'
    ? ['delta', 'content', 'text']
    : undefined
}

function withEmptySignatures(events: StreamEvent[]): StreamEvent[] {
  return events.flatMap((event) => {
    if (!isJsonEvent(event) || event.data.event_id) return event
    const delta = asObject(event.data.delta)
    if (delta.type !== 'thought_signature' || !delta.signature) return event
    return [{ ...event, data: { ...event.data, delta: { ...delta, signature: '' } } }, event]
  })
}

export const interactionsVariations: WireVariations = {
  ...plainDeltas(deltaPath, ['metadata']),
  unstreamed: {
    members: ['stream', 'generation_config.max_output_tokens', 'generation_config.stream_function_call_arguments'],
    document: (events) => fed(new InteractionsAccumulator(), events).document(),
  },
  quirks: [
    {
      name: 'empty-signature-first',
      says: 'an empty signature comes before the real one',
      providers: ['gemini'],
      apply: withEmptySignatures,
    },
    {
      name: 'completed-with-calls',
      says: 'a reply with tool calls ends as "completed"',
      providers: ['gemini'],
      alters: 'result',
      apply: eachEvent((data) => {
        const interaction = asObject(data.interaction)
        if (interaction.status !== 'requires_action') return data
        return { ...data, interaction: { ...interaction, status: 'completed' } }
      }),
    },
  ],
  rules: {
    refersToServer: (body) => Boolean(body.previous_interaction_id || body.cached_content),
    signatures: (steps) => asArray(steps).flatMap((step) => signed(asObject(step).signature, true)),
  },
}
