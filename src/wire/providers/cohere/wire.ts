import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'

/** Version 2 of Cohere's chat API. Its `/compatibility` endpoints belong to the wire that they imitate. */
export const cohere: Wire<'cohere'> = defineWire({
  name: 'cohere',
  // `/api/v2/chat` is an app's own route.
  recognises: (path) => /(?<!\/api)\/v2\/chat\/?$/.test(path),
  client: {
    baseUrl: 'https://api.cohere.com',
    baseUrlVariables: ['CO_API_URL'],
    keyVariables: ['CO_API_KEY', 'COHERE_API_KEY'],
  },
  vendor: { name: 'cohere', hosts: ['api.cohere.ai'], caughtAtHost: true, keysOnlyWhenCalled: true, unversioned: true },
})
