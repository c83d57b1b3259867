import type { Wire } from '../../contract.ts'
import { ConverseAccumulator } from './accumulator.ts'
import { encoder } from './encoder.ts'
import { readFailure } from './failures.ts'
import { CONVERSE_PATH, readRequest } from './read-request.ts'
import { fragments, readReply, stopReason } from './reply.ts'
import { writeRequest } from './write-request.ts'

export const bedrockConverse: Wire = {
  name: 'bedrock-converse',
  recognises: (path) => CONVERSE_PATH.test(path),
  readRequest,
  writeRequest,
  accumulator: () => new ConverseAccumulator(),
  readReply,
  readFailure,
  stopReason,
  fragments,
  trimsCutCalls: true,
  encoder,
  client: {
    baseUrl: 'https://bedrock-runtime.us-east-1.amazonaws.com',
    baseUrlVariables: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'],
  },
}
