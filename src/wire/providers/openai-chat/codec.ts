import type { Codec } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { IndexRepair } from './index-repair.ts'
import { ChatAccumulator, fragments, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const openaiChatCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new ChatAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    stop: 'end_turn',
    eos: 'end_turn',
    length: 'max_tokens',
    model_length: 'max_tokens',
    tool_calls: 'tool_use',
    function_call: 'tool_use',
    content_filter: 'refusal',
  }),
  fragments,
  indexRepair: () => new IndexRepair().repair,
  endsWithDone: true,
  promptCache: { order: ['tools', 'outputSchema', 'system'] },
  encoder,
}
