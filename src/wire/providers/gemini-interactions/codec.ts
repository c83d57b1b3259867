import type { Codec } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { CONTINUATION, fragments, InteractionsAccumulator, PENDING, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const geminiInteractionsCodec: Codec = {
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
