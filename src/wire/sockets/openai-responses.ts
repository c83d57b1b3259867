// OpenAI's Responses API over WebSocket. A `response.create` is the HTTP body with a `type`, and the server's messages
// are the events of the HTTP stream.
import { asArray, asString } from '../../core/json/values.ts'
import { withMarks } from '../model/bookkeeping.ts'
import { openaiResponses } from '../providers/openai-responses/wire.ts'
import type { SocketProtocol } from './contract.ts'

const LAST_EVENT = /^(?:error|response\.(?:completed|incomplete|failed|cancelled|done))$/

export const responsesSocket: SocketProtocol<'openai-responses'> = {
  name: openaiResponses.name,
  wire: openaiResponses,
  recognises: openaiResponses.recognises,
  calls: {
    begins: ({ type }) => type === 'response.create',
    ends: ({ type }) => LAST_EVENT.test(asString(type)),
    laneOf: ({ stream_id }) => asString(stream_id),
    inLane: (message, stream_id) => ({ ...message, stream_id }),
    isWarmUp: ({ generate }) => generate === false,
    afterWarmUp(call, warmUp) {
      const items = [warmUp, call].flatMap(({ input }) =>
        typeof input === 'string' ? [{ role: 'user', content: input }] : asArray(input),
      )
      return { ...call, input: items, previous_response_id: warmUp.previous_response_id ?? null }
    },
  },
  withoutBookkeeping: (message) => withMarks(message, ['stream_id']),
  error: (status, error) => ({ type: 'error', status, error }),
}
