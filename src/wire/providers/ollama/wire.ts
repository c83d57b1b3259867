import type { Wire } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { encoder } from './encoder.ts'
import { fragments, OllamaAccumulator, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

const PORT = '11434'

/** `OLLAMA_HOST` is often a bare host, with or without a port, or a port alone. */
function parseBareHost(value: string): URL | null {
  const url = URL.parse(`http://${value.replace(/^:/, '127.0.0.1:')}`)
  if (url && !/:\d+(?:\/|$)/.test(value)) url.port = PORT
  return url
}

/** Ollama's own API. Its `/v1` endpoints belong to the wires that they imitate. */
export const ollama: Wire<'ollama'> = {
  name: 'ollama',
  recognises: (path) => /\/api\/(chat|generate)\/?$/.test(path),
  client: { baseUrl: `http://127.0.0.1:${PORT}`, baseUrlVariables: ['OLLAMA_HOST'], keyVariables: ['OLLAMA_API_KEY'] },
  vendor: { name: 'ollama', parseBareHost, unversioned: true, claims: (path) => path.startsWith('/api/') },
  readRequest,
  writeRequest,
  accumulator: () => new OllamaAccumulator(),
  readReply,
  readError: readErrorMember,
  stopReason: stopReasonFrom({ stop: 'end_turn', length: 'max_tokens' }),
  fragments,
  promptCache: { order: ['system', 'tools'] },
  encoder,
}
