import type { Wire } from '../../contract.ts'
import { readErrorMember } from '../../reply/error-body.ts'
import { ollamaEncoder } from './encoder.ts'
import { OllamaStream, ollamaFragments, readOllamaReply } from './reply.ts'
import { readOllamaRequest, writeOllamaRequest } from './request.ts'

/** Ollama's own API. Its `/v1` endpoints belong to the wires that they imitate. */
export const ollama: Wire = {
  name: 'ollama',
  recognises: (path) => /\/api\/(chat|generate)\/?$/.test(path),
  readRequest: readOllamaRequest,
  writeRequest: writeOllamaRequest,
  accumulator: () => new OllamaStream(),
  readReply: readOllamaReply,
  readFailure: readErrorMember,
  stopReason({ finish_reason, tool_calls }) {
    if (finish_reason === 'stop') return tool_calls.length > 0 ? 'tool_use' : 'end_turn'
    return finish_reason === 'length' ? 'max_tokens' : finish_reason
  },
  fragments: ollamaFragments,
  encoder: ollamaEncoder,
  client: { baseUrl: 'http://127.0.0.1:11434', baseUrlVariables: ['OLLAMA_HOST'], keyVariables: ['OLLAMA_API_KEY'] },
}
