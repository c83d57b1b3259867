import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'

const PORT = '11434'

/** `OLLAMA_HOST` is often a bare host, with or without a port, or a port alone. */
function parseBareHost(value: string): URL | null {
  const url = URL.parse(`http://${value.replace(/^:/, '127.0.0.1:')}`)
  if (url && !/:\d+(?:\/|$)/.test(value)) url.port = PORT
  return url
}

/** Ollama's own API. Its `/v1` endpoints belong to the wires that they imitate. */
export const ollama: Wire<'ollama'> = defineWire({
  name: 'ollama',
  recognises: (path) => /\/api\/(chat|generate)\/?$/.test(path),
  client: { baseUrl: `http://127.0.0.1:${PORT}`, baseUrlVariables: ['OLLAMA_HOST'], keyVariables: ['OLLAMA_API_KEY'] },
  vendor: { name: 'ollama', parseBareHost, unversioned: true, claims: (path) => path.startsWith('/api/') },
})
