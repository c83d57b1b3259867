import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { stopReasonFrom } from '../../model/completion.ts'
import { gemini } from '../gemini/wire.ts'
import { WIRE } from './assistant.ts'
import { encoder } from './encoder.ts'
import { fragments, InteractionsAccumulator, PENDING, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/** Apps have an `/api/v1/interactions` of their own, so a plain version counts only at the root or after Google's name. */
const BASES = [
  /\/v\d+(?:alpha|beta)\d*/,
  /(?:^|\/[\w-]*(?:gemini|google|vertex)[\w-]*)\/v\d+/,
  /\/projects\/[^/]+\/locations\/[^/]+/,
]
const PATH = new RegExp(`(?:${BASES.map(({ source }) => source).join('|')})/interactions/?$`)

/** Google's Interactions API, on the Gemini API or on Vertex. */
export const geminiInteractions: Wire<typeof WIRE> = {
  name: WIRE,
  recognises: (path) => PATH.test(path),
  readRequest,
  writeRequest,
  withoutBookkeeping: (body) => withMarks(body, ['labels.*', 'webhook_config.*']),
  accumulator: () => new InteractionsAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    completed: 'end_turn',
    requires_action: 'tool_use',
    incomplete: 'max_tokens',
    budget_exceeded: 'max_tokens',
    requires_continuation: 'max_tokens',
  }),
  fragments,
  pendingReasons: PENDING,
  recognisesPoll: (path) => PATH.test(path.replace(/\/[^/]+(?:\/cancel)?$/, '')),
  resumeParameter: 'last_event_id',
  continuation: { reasons: ['requires_continuation'], option: 'continuation_token' },
  promptCache: { order: ['system', 'tools'], stored: ['input'] },
  encoder,
  client: gemini.client,
  vendor: gemini.vendor,
}
