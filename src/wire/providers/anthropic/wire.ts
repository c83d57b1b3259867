import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { withoutV1 } from '../../model/endpoints.ts'
import { VERTEX_CALL } from './path.ts'

/** Anthropic's Messages API, direct, on Vertex or behind a gateway. */
export const anthropic: Wire<'anthropic'> = defineWire({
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
})
