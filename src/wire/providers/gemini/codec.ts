import type { Codec } from '../../contract.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { encoder } from './encoder.ts'
import { CONTINUATION, fragments, GeminiAccumulator, readReply, stopReason } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const geminiCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new GeminiAccumulator(),
  readReply,
  readError: readErrorMember,
  stopReason,
  fragments,
  continuation: { reasons: [CONTINUATION], option: 'continuationToken' },
  promptCache: { order: ['system', 'tools'] },
  encoder,
}
