import type { Wire } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { CohereAccumulator, fragments, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/** Version 2 of Cohere's chat API. Its `/compatibility` endpoints belong to the wire that they imitate. */
export const cohere: Wire<'cohere'> = {
  name: 'cohere',
  // `/api/v2/chat` is an app's own route.
  recognises: (path) => /(?<!\/api)\/v2\/chat\/?$/.test(path),
  client: {
    baseUrl: 'https://api.cohere.com',
    baseUrlVariables: ['CO_API_URL'],
    keyVariables: ['CO_API_KEY', 'COHERE_API_KEY'],
  },
  vendor: { name: 'cohere', hosts: ['api.cohere.ai'], caughtAtHost: true, keysOnlyWhenCalled: true, unversioned: true },
  readRequest,
  writeRequest,
  accumulator: () => new CohereAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    COMPLETE: 'end_turn',
    TOOL_CALL: 'tool_use',
    MAX_TOKENS: 'max_tokens',
    STOP_SEQUENCE: 'stop_sequence',
  }),
  fragments,
  endsWithDone: true,
  encoder,
}
