import type { Codec } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { disagreement, fragments, GatewayAccumulator, indexRepair, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const vercelGatewayCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new GatewayAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    stop: 'end_turn',
    'tool-calls': 'tool_use',
    length: 'max_tokens',
    'content-filter': 'refusal',
  }),
  fragments,
  indexRepair,
  disagreement,
  endsWithDone: true,
  promptCache: { order: ['tools', 'system'], stored: ['prompt'] },
  encoder,
}
