import type { Wire } from '../../contract.ts'
import { chatEncoder } from './encoder.ts'
import { chatFragments } from './fragments.ts'
import { IndexRepair } from './index-repair.ts'
import { ChatStream, readChatFailure, readChatReply } from './reply.ts'
import { readChatRequest, writeChatRequest } from './request.ts'

const STOP_REASONS = new Map([
  ['stop', 'end_turn'],
  ['eos', 'end_turn'],
  ['length', 'max_tokens'],
  ['model_length', 'max_tokens'],
  ['tool_calls', 'tool_use'],
  ['function_call', 'tool_use'],
  ['content_filter', 'refusal'],
])

/** OpenAI's Chat Completions API, and the many providers that follow it more or less. */
export const openaiChat: Wire = {
  name: 'openai-chat',
  recognises: (path) => /\/chat\/completions\/?$/.test(path),
  readRequest: readChatRequest,
  writeRequest: writeChatRequest,
  accumulator: () => new ChatStream(),
  readReply: readChatReply,
  readFailure: readChatFailure,
  stopReason({ finish_reason, tool_calls, refusal }) {
    const reason = STOP_REASONS.get(finish_reason ?? '') ?? finish_reason
    // The wire says `stop` after a refusal, and after a call that `tool_choice` forced.
    if (reason !== 'end_turn') return reason
    return tool_calls.length > 0 ? 'tool_use' : refusal ? 'refusal' : reason
  },
  fragments: chatFragments,
  indexRepair: () => new IndexRepair().repair,
  encoder: chatEncoder,
  client: {
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    keyVariables: ['OPENAI_API_KEY', 'AZURE_OPENAI_API_KEY'],
  },
}
