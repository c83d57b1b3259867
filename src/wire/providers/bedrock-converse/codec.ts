import type { Codec } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { ConverseAccumulator, fragments, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const bedrockConverseCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new ConverseAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    model_context_window_exceeded: 'max_tokens',
    guardrail_intervened: 'refusal',
    content_filtered: 'refusal',
  }),
  fragments,
  trimsCutCalls: true,
  encoder,
}
