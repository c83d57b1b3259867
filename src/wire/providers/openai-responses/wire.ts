import { asArray, asObject, asString } from '../../../core/json/values.ts'
import type { Wire } from '../../contract.ts'
import { afterApiBase } from '../../model/endpoints.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { openaiChat } from '../openai-chat/wire.ts'
import { withoutBookkeeping } from './bookkeeping.ts'
import { disagreement } from './disagreement.ts'
import { encoder } from './encoder.ts'
import { fragments, ResponsesAccumulator, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

const COMPACT_PATH = afterApiBase(/responses\/compact/)
const PATH = afterApiBase(/responses/)

/** OpenAI's Responses API, direct, on Azure or behind a gateway. */
export const openaiResponses: Wire<'openai-responses'> = {
  name: 'openai-responses',
  recognises: (path) => PATH.test(path),
  withoutBookkeeping,
  client: openaiChat.client,
  vendor: openaiChat.vendor,
  readRequest,
  writeRequest,
  accumulator: () => new ResponsesAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({ completed: 'end_turn', max_output_tokens: 'max_tokens', content_filter: 'refusal' }),
  fragments,
  disagreement,
  endsWithDone: true,
  pendingReasons: ['queued', 'in_progress'],
  compaction: {
    recognises: (path) => COMPACT_PATH.test(path),
    contentOf(items) {
      const item = asArray(items).findLast((it) => /^compaction(_summary)?$/.test(asString(asObject(it).type)))
      return asString(asObject(item).encrypted_content)
    },
  },
  promptCache: { order: ['tools', 'outputSchema', 'system'], stored: ['input'] },
  encoder,
}
