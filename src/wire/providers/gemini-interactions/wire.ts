import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { anyOf } from '../../model/endpoints.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { gemini } from '../gemini/wire.ts'
import { encoder } from './encoder.ts'
import { CONTINUATION, fragments, InteractionsAccumulator, PENDING, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/** Apps have an `/api/v1/interactions` of their own, so a plain version counts only at the root or after Google's name. */
const BASES = [
  /\/v\d+(?:alpha|beta)\d*/,
  /(?:^|\/[\w-]*(?:gemini|google|vertex)[\w-]*)\/v\d+/,
  /\/projects\/[^/]+\/locations\/[^/]+/,
]
const PATH = new RegExp(`(?:${anyOf(BASES)})/interactions/?$`)

/** Google's Interactions API, on the Gemini API or on Vertex. */
export const geminiInteractions: Wire<'gemini-interactions'> = {
  name: 'gemini-interactions',
  recognises: (path) => PATH.test(path),
  withoutBookkeeping: (body) => withMarks(body, ['labels.*', 'webhook_config.*']),
  recognisesPoll: (path) => PATH.test(path.replace(/\/[^/]+(?:\/cancel)?$/, '')),
  client: gemini.client,
  vendor: gemini.vendor,
  readRequest,
  writeRequest,
  accumulator: () => new InteractionsAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    completed: 'end_turn',
    requires_action: 'tool_use',
    incomplete: 'max_tokens',
    budget_exceeded: 'max_tokens',
    [CONTINUATION]: 'max_tokens',
  }),
  fragments,
  pendingReasons: PENDING,
  resumeParameter: 'last_event_id',
  continuation: { reasons: [CONTINUATION], option: 'continuation_token' },
  promptCache: { order: ['system', 'tools'], stored: ['input'] },
  encoder,
}
