import { asArray, asObject, asString } from '../../../core/json/values.ts'
import type { Wire } from '../../contract.ts'
import { stopReasonFrom } from '../../model/completion.ts'
import { afterApiBase } from '../../model/endpoints.ts'
import { withoutBookkeeping } from './bookkeeping.ts'
import { disagreement } from './disagreement.ts'
import { encoder } from './encoder.ts'
import { fragments, ResponsesAccumulator, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

const PATH = afterApiBase(/responses/)

/** OpenAI's Responses API, direct, on Azure or behind a gateway. */
export const openaiResponses: Wire<'openai-responses'> = {
  name: 'openai-responses',
  recognises: (path) => PATH.test(path),
  readRequest,
  writeRequest,
  withoutBookkeeping,
  accumulator: () => new ResponsesAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({ completed: 'end_turn', max_output_tokens: 'max_tokens', content_filter: 'refusal' }),
  fragments,
  disagreement,
  endsWithDone: true,
  pendingReasons: ['queued', 'in_progress'],
  compaction: {
    recognises: (path) => path.endsWith('/compact') && PATH.test(path.slice(0, -'/compact'.length)),
    contentOf(items) {
      const item = asArray(items).findLast((it) => /^compaction(_summary)?$/.test(asString(asObject(it).type)))
      return asString(asObject(item).encrypted_content)
    },
  },
  promptCache: { order: ['tools', 'outputSchema', 'system'], stored: ['input'] },
  encoder,
  client: {
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariables: ['OPENAI_BASE_URL'],
    keyVariables: ['OPENAI_API_KEY'],
  },
  vendor: { name: 'openai' },
}
