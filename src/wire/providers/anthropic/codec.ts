import { asArray, asObject, asString } from '../../../core/json/values.ts'
import type { Codec } from '../../contract.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { encoder } from './encoder.ts'
import { AnthropicAccumulator, fragments, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const anthropicCodec: Codec = {
  readRequest,
  writeRequest,
  accumulator: () => new AnthropicAccumulator(),
  readReply,
  readError: readErrorMember,
  stopReason: ({ finish_reason }) => finish_reason,
  fragments,
  trimsCutCalls: true,
  endsWithDone: true,
  compaction: {
    contentOf(message) {
      const block = asArray(asObject(message).content).findLast((it) => asObject(it).type === 'compaction')
      return asString(asObject(block).content)
    },
  },
  promptCache: { order: ['tools', 'system', 'tool_choice', 'thinking'], stored: ['tools', 'system'] },
  encoder,
}
