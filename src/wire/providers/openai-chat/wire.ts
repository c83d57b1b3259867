import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'
import { OPENAI_BOOKKEEPING, withMarks } from '../../model/bookkeeping.ts'
import { withoutV1 } from '../../model/endpoints.ts'

const ENDPOINTS =
  /^\/(?:chat|responses|completions|embeddings|models|moderations|files|uploads|batches|audio|images|conversations|vector_stores)(?:\/|$)/

/** OpenAI's Chat Completions API, and the many providers that follow it more or less. */
export const openaiChat: Wire<'openai-chat'> = defineWire({
  name: 'openai-chat',
  recognises: (path) => /\/chat\/completions\/?$/.test(path),
  withoutBookkeeping: (body) => withMarks(body, OPENAI_BOOKKEEPING),
  client: {
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    keyVariables: ['OPENAI_API_KEY'],
  },
  vendor: {
    name: 'openai',
    otherKeyVariables: ['OPENAI_ADMIN_KEY', 'CODEX_API_KEY'],
    neededKeys: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
    keyPrefix: /^sk-(?:proj|svcacct|admin)-/,
    versioned: ENDPOINTS,
    claims: (path) => ENDPOINTS.test(withoutV1(path)),
  },
})
