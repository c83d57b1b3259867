import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { encoder } from './encoder.ts'
import { CONTINUATION, fragments, GeminiAccumulator, readReply, stopReason } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/** Google's generateContent API: the Gemini API, Vertex and Code Assist. */
export const gemini: Wire<'gemini'> = {
  name: 'gemini',
  recognises: (path) => /(:|%3A)(streamG|g)enerateContent$/i.test(path),
  withoutBookkeeping: (body) => withMarks(body, ['labels.*']),
  client: {
    baseUrl: 'https://generativelanguage.googleapis.com',
    baseUrlVariables: ['GOOGLE_GEMINI_BASE_URL'],
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  },
  vendor: {
    name: 'gemini',
    hosts: ['cloudcode-pa.googleapis.com'],
    otherKeyVariables: ['GOOGLE_GENAI_API_KEY'],
    neededKeys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    keyPrefix: /^(?:AIza|ya29\.)/,
    claims: (path, headers) => headers.has('x-goog-api-key') || /^(?:\/upload)?\/v1(?:alpha|beta)\//.test(path),
  },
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
