import type { Codec } from '../../contract.ts'
import { anthropicCodec } from '../anthropic/codec.ts'
import { bedrockConverseCodec } from '../bedrock-converse/codec.ts'
import { encoder } from './encoder.ts'
import { GUARDRAIL_INTERVENED, InvokeAccumulator, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

export const bedrockInvokeCodec: Codec = {
  ...anthropicCodec,
  readRequest,
  writeRequest,
  accumulator: () => new InvokeAccumulator(),
  readReply,
  readError: bedrockConverseCodec.readError,
  stopReason: (completion) =>
    completion.finish_reason === GUARDRAIL_INTERVENED ? 'refusal' : anthropicCodec.stopReason(completion),
  endsWithDone: false,
  encoder,
}
