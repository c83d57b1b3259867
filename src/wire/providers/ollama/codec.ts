import type { Codec } from '../../contract.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { encoder } from './encoder.ts'
import { fragments, OllamaAccumulator, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const ollamaCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new OllamaAccumulator(),
  readReply,
  readError: readErrorMember,
  stopReason: stopReasonFrom({ stop: 'end_turn', length: 'max_tokens' }),
  fragments,
  promptCache: { order: ['system', 'tools'] },
  encoder,
}
