import { asArray, asObject, asString } from '../../../core/json/values.ts'
import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { withoutV1 } from '../../model/endpoints.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { encoder } from './encoder.ts'
import { VERTEX_CALL } from './path.ts'
import { AnthropicAccumulator, fragments, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/** Anthropic's Messages API, direct, on Vertex or behind a gateway. */
export const anthropic: Wire<'anthropic'> = {
  name: 'anthropic',
  // Plenty of apps have a `/messages` route of their own, so that alone is not enough.
  recognises: (path) => /\/(v1|anthropic)\/messages\/?$/.test(path) || VERTEX_CALL.test(path),
  withoutBookkeeping: (body) => withMarks(body, ['metadata.*']),
  client: {
    baseUrl: 'https://api.anthropic.com',
    baseUrlVariables: ['ANTHROPIC_BASE_URL'],
    keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  },
  vendor: {
    name: 'anthropic',
    neededKeys: ['ANTHROPIC_API_KEY'],
    keyPrefix: /^sk-ant-/,
    versioned: /^\/(?:messages|models|complete|files|skills)(?:\/|$)/,
    claims: (path, headers) => headers.has('anthropic-version') || /^\/messages(?:\/|$)/.test(withoutV1(path)),
  },
  readRequest,
  writeRequest,
  accumulator: () => new AnthropicAccumulator(),
  readReply,
  readError: readErrorMember,
  stopReason: ({ finish_reason }) => finish_reason,
  fragments,
  trimsCutCalls: true,
  endsWithDone: true,
  compaction: {
    contentOf(message) {
      const block = asArray(asObject(message).content).findLast((it) => asObject(it).type === 'compaction')
      return asString(asObject(block).content)
    },
  },
  promptCache: { order: ['tools', 'system', 'tool_choice', 'thinking'], stored: ['tools', 'system'] },
  encoder,
}
