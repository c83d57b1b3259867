import { asArray, asObject, asString, type JsonObject } from '../../../core/json/values.ts'
import type { JsonEvent, WireVariations } from '../../variations/contract.ts'
import { DONE, eachEvent, fed, plainDeltas, signed } from '../../variations/stream-edits.ts'
import { ResponsesAccumulator, STREAMED_TEXTS } from './reply.ts'

function deltaPath({ data }: JsonEvent) {
  const type = asString(data.type)
  const isText = type.endsWith('.delta') && STREAMED_TEXTS.has(type.slice(0, -'.delta'.length))
  return isText && typeof data.delta === 'string' && asArray(data.logprobs).length === 0 ? ['delta'] : undefined
}

function refersToServer({ previous_response_id, conversation, input }: JsonObject): boolean {
  const isReference = ({ type, role, id }: JsonObject) => type === 'item_reference' || Boolean(id && !type && !role)
  return Boolean(previous_response_id || conversation) || asArray(input).map(asObject).some(isReference)
}

const renumber = eachEvent((data, i) => ('sequence_number' in data ? { ...data, sequence_number: i } : data))

export const responsesVariations: WireVariations = {
  ...plainDeltas(deltaPath, ['sequence_number', 'obfuscation']),
  renumber,
  unstreamed: {
    members: ['stream', 'stream_options', 'max_output_tokens'],
    document: (events) => fed(new ResponsesAccumulator(), events).document(),
  },
  quirks: [
    {
      name: 'arguments-only-when-done',
      says: 'arguments come with no deltas, only when they are done',
      providers: [],
      apply: (events) =>
        renumber(
          eachEvent((data) => (data.type === 'response.function_call_arguments.delta' ? undefined : data))(events),
        ),
    },
    {
      name: 'empty-final-output',
      says: 'the final response lists no output',
      providers: [],
      apply: eachEvent((data) =>
        data.type === 'response.completed' ? { ...data, response: { ...asObject(data.response), output: [] } } : data,
      ),
    },
    {
      name: 'no-event-lines',
      says: 'events have no "event:" line',
      providers: ['bedrock', 'openrouter'],
      apply: (events) => events.map((event) => ({ ...event, name: null })),
    },
    {
      name: 'extra-done',
      says: 'the stream ends with [DONE]',
      providers: ['openrouter'],
      apply: (events) => (events.at(-1)?.data === DONE.data ? events : [...events, DONE]),
    },
  ],
  rules: {
    resultsAnywhere: true,
    refersToServer,
    // Reasoning may be left out, or named by its id.
    signatures: (items) => asArray(items).flatMap((item) => signed(asObject(item).encrypted_content, false)),
  },
}
