import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { CONVERSE_PATH } from './path.ts'
import { ConverseAccumulator, fragments, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

const baseUrlOf = (region = 'us-east-1') => `https://bedrock-runtime.${region}.amazonaws.com`

/** Amazon Bedrock's Converse API. */
export const bedrockConverse: Wire<'bedrock-converse'> = {
  name: 'bedrock-converse',
  recognises: (path) => CONVERSE_PATH.test(path),
  withoutBookkeeping: (body) => withMarks(body, ['requestMetadata.*']),
  client: {
    baseUrl: baseUrlOf(),
    baseUrlVariables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'],
  },
  vendor: {
    name: 'bedrock',
    baseUrl: (env) => baseUrlOf(/^[a-z\d-]+$/.exec(env.AWS_REGION || env.AWS_DEFAULT_REGION || '')?.[0]),
    hosts: [
      'bedrock-runtime.*-*.amazonaws.com',
      'bedrock-runtime-fips.*-*.amazonaws.com',
      'bedrock-runtime.*.api.aws',
      'bedrock-mantle.*.api.aws',
    ],
    signsUnless: 'AWS_BEARER_TOKEN_BEDROCK',
    otherKeyVariables: ['AWS_SESSION_TOKEN'],
    keysOnlyWhenCalled: true,
    keyPrefix: /^(?:ABSK|bedrock-api-key-)/,
    unversioned: true,
    claims: (path) => /^\/(?:model|guardrail)\//.test(path),
  },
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
