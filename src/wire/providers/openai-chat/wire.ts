import type { Wire } from '../../contract.ts'
import { OPENAI_BOOKKEEPING, withMarks } from '../../model/bookkeeping.ts'
import { withoutV1 } from '../../model/endpoints.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { IndexRepair } from './index-repair.ts'
import { ChatAccumulator, fragments, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

const ENDPOINTS =
  /^\/(?:chat|responses|completions|embeddings|models|moderations|files|uploads|batches|audio|images|conversations|vector_stores)(?:\/|$)/

/** OpenAI's Chat Completions API, and the many providers that follow it more or less. */
export const openaiChat: Wire<'openai-chat'> = {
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
  readRequest,
  writeRequest,
  accumulator: () => new ChatAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    stop: 'end_turn',
    eos: 'end_turn',
    length: 'max_tokens',
    model_length: 'max_tokens',
    tool_calls: 'tool_use',
    function_call: 'tool_use',
    content_filter: 'refusal',
  }),
  fragments,
  indexRepair: () => new IndexRepair().repair,
  endsWithDone: true,
  promptCache: { order: ['tools', 'outputSchema', 'system'] },
  encoder,
}
