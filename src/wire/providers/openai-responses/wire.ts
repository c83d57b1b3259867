import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'
import { afterApiBase } from '../../model/endpoints.ts'
import { withoutBookkeeping } from './bookkeeping.ts'

const PATH = afterApiBase(/responses/)

/** OpenAI's Responses API, direct, on Azure or behind a gateway. */
export const openaiResponses: Wire<'openai-responses'> = defineWire({
  name: 'openai-responses',
  recognises: (path) => PATH.test(path),
  withoutBookkeeping,
  client: {
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariables: ['OPENAI_BASE_URL'],
    keyVariables: ['OPENAI_API_KEY'],
  },
  vendor: { name: 'openai' },
})
