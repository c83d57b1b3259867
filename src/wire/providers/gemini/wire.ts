import type { Wire } from '../../contract.ts'
import { readErrorMember } from '../../reply/error-body.ts'
import { GeminiAccumulator } from './accumulator.ts'
import { encoder } from './encoder.ts'
import { readRequest } from './read-request.ts'
import { fragments, readReply, stopReason } from './reply.ts'
import { writeRequest } from './write-request.ts'

export const gemini: Wire = {
  name: 'gemini',
  recognises: (path) => /(:|%3A)(streamG|g)enerateContent$/i.test(path),
  readRequest,
  writeRequest,
  accumulator: () => new GeminiAccumulator(),
  readReply,
  readFailure: readErrorMember,
  stopReason,
  fragments,
  encoder,
  client: {
    baseUrl: 'https://generativelanguage.googleapis.com',
    baseUrlVariables: ['GOOGLE_GEMINI_BASE_URL'],
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  },
}
