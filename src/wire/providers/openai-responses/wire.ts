import type { Wire } from '../../contract.ts'
import { defineWire } from '../../define-wire.ts'
import { afterApiBase } from '../../model/endpoints.ts'
import { openaiChat } from '../openai-chat/wire.ts'
import { withoutBookkeeping } from './bookkeeping.ts'

const PATH = afterApiBase(/responses/)

/** OpenAI's Responses API, direct, on Azure or behind a gateway. */
export const openaiResponses: Wire<'openai-responses'> = defineWire({
  name: 'openai-responses',
  recognises: (path) => PATH.test(path),
  withoutBookkeeping,
  client: openaiChat.client,
  vendor: openaiChat.vendor,
})
