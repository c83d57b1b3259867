import type { Codec } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { CohereAccumulator, fragments, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const cohereCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new CohereAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    COMPLETE: 'end_turn',
    TOOL_CALL: 'tool_use',
    MAX_TOKENS: 'max_tokens',
    STOP_SEQUENCE: 'stop_sequence',
  }),
  fragments,
  endsWithDone: true,
  encoder,
}
