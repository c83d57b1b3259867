import { isObject } from '../../../core/json/values.ts'
import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { anthropic } from '../anthropic/wire.ts'
import { INVOKE_PATH } from '../bedrock-converse/path.ts'
import { bedrockConverse } from '../bedrock-converse/wire.ts'
import { encoder } from './encoder.ts'
import { GUARDRAIL_INTERVENED, InvokeAccumulator, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/**
 * Anthropic's Messages API on Amazon Bedrock's `InvokeModel`. What the model reads and writes is Anthropic's, and the
 * address, the keys, the framing and the errors are Bedrock's. Its native turns are those of the `anthropic` wire.
 */
export const bedrockInvoke: Wire<'bedrock-invoke'> = {
  ...anthropic,
  name: 'bedrock-invoke',
  recognises: (path) => INVOKE_PATH.test(path),
  // Each model on Bedrock has its own format, and an inference profile's ARN does not say which model it stands for.
  recognisesBody: (body) => isObject(body) && 'anthropic_version' in body && 'messages' in body,
  withoutBookkeeping: (body) => withMarks(body, ['metadata.*', 'user_profile_id']),
  client: bedrockConverse.client,
  vendor: bedrockConverse.vendor,
  readRequest,
  writeRequest,
  accumulator: () => new InvokeAccumulator(),
  readReply,
  readError: bedrockConverse.readError,
  stopReason: (completion) =>
    completion.finish_reason === GUARDRAIL_INTERVENED ? 'refusal' : anthropic.stopReason(completion),
  endsWithDone: false,
  encoder,
}
