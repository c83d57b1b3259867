import type { Wire } from '../../contract.ts'
import { readErrorMember } from '../../reply/error-body.ts'
import { messagesEncoder } from './encoder.ts'
import { MessageStream, messageFragments, readMessage } from './reply.ts'
import { readMessagesRequest, VERTEX_CALL, writeMessagesRequest } from './request.ts'

/** Anthropic's Messages API, direct, on Vertex or behind a gateway. */
export const anthropic: Wire = {
  name: 'anthropic',
  // Plenty of apps have a `/messages` route of their own, so that alone is not enough.
  recognises: (path) => /\/(v1|anthropic)\/messages\/?$/.test(path) || VERTEX_CALL.test(path),
  readRequest: readMessagesRequest,
  writeRequest: writeMessagesRequest,
  accumulator: () => new MessageStream(),
  readReply: readMessage,
  readFailure: readErrorMember,
  stopReason: ({ finish_reason }) => finish_reason,
  fragments: messageFragments,
  trimsCutCalls: true,
  encoder: messagesEncoder,
  client: {
    baseUrl: 'https://api.anthropic.com',
    baseUrlVariables: ['ANTHROPIC_BASE_URL'],
    keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  },
}
