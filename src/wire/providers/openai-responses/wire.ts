import type { Wire } from '../../contract.ts'
import { ResponsesAccumulator } from './accumulator.ts'
import { encoder } from './encoder.ts'
import { readRequest } from './read-request.ts'
import { readFailure, readReply, stopReason } from './reply.ts'
import { fragments } from './streamed-texts.ts'
import { writeRequest } from './write-request.ts'

/**
 * "responses" is an ordinary word in an app's own routes, so what comes before it must look like an API's base:
 * nothing, a version, an Azure deployment, or a gateway's name for a provider.
 */
const BASES = [
  '',
  /.*\/v\d+(?:(?:alpha|beta)\d*)?/.source,
  /.*\/deployments\/[^/]+/.source,
  /.*\/[\w-]*(?:openai|azure|openrouter|litellm)[\w-]*/.source,
  /.*\/(?:ai|codex|compat|deepseek|gateway|grok|groq|inference|llm|proxy|serving-endpoints|xai)/.source,
]
const PATH = new RegExp(`^(?:${BASES.join('|')})/+responses/?$`, 'i')

export const openaiResponses: Wire = {
  name: 'openai-responses',
  recognises: (path) => PATH.test(path),
  readRequest,
  writeRequest,
  accumulator: () => new ResponsesAccumulator(),
  readReply,
  readFailure,
  stopReason,
  fragments,
  encoder,
  client: {
    baseUrl: 'https://api.openai.com/v1',
    baseUrlVariables: ['OPENAI_BASE_URL'],
    keyVariables: ['OPENAI_API_KEY'],
  },
}
