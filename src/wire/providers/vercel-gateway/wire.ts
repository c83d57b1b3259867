import { asObject, isObject, type JsonObject } from '../../../core/json/values.ts'
import type { Wire } from '../../contract.ts'
import { withMarks } from '../../model/bookkeeping.ts'
import { stopReasonFrom } from '../../reply/completion-parts.ts'
import { encoder } from './encoder.ts'
import { disagreement, fragments, GatewayAccumulator, indexRepair, readError, readReply } from './reply.ts'
import { readRequest, writeRequest } from './request.ts'

/** The members of each provider's options that no model sees. `byok` holds the user's own keys for providers. */
const BOOKKEEPING = {
  gateway: ['user', 'tags', 'sessionId', 'idempotencyKey', 'quotaEntityId', 'byok.*'],
  openai: ['user', 'metadata.*', 'promptCacheKey', 'safetyIdentifier'],
  anthropic: ['metadata.*'],
}

/** The SDK copies a call's HTTP headers into its body, among them a user agent with the SDK's version. */
function withoutBookkeeping(body: JsonObject): JsonObject {
  let marked = withMarks(body, ['headers.*'])
  for (const [provider, members] of Object.entries(BOOKKEEPING)) {
    const all = asObject(marked.providerOptions)
    const options = all[provider]
    if (isObject(options)) marked = { ...marked, providerOptions: { ...all, [provider]: withMarks(options, members) } }
  }
  return marked
}

/**
 * The Vercel AI Gateway's own protocol, which the AI SDK uses for a model that is given as a string. Requests and
 * replies are the SDK's `LanguageModel` types as JSON. Versions 2 to 4 of those are read, and version 4 is written.
 */
export const vercelGateway: Wire<'vercel-gateway'> = {
  name: 'vercel-gateway',
  // The SDK adds this one segment to whatever base URL it is given.
  recognises: (path) => /\/language-model\/?$/.test(path),
  withoutBookkeeping,
  client: { baseUrl: 'https://ai-gateway.vercel.sh/v4/ai', baseUrlVariables: [], keyVariables: ['AI_GATEWAY_API_KEY'] },
  vendor: { name: 'vercel', keyPrefix: /^vck_/, caughtAtHost: true, keysOnlyWhenCalled: true },
  readRequest,
  writeRequest,
  accumulator: () => new GatewayAccumulator(),
  readReply,
  readError,
  stopReason: stopReasonFrom({
    stop: 'end_turn',
    'tool-calls': 'tool_use',
    length: 'max_tokens',
    'content-filter': 'refusal',
  }),
  fragments,
  indexRepair,
  disagreement,
  endsWithDone: true,
  promptCache: { order: ['tools', 'system'], stored: ['prompt'] },
  encoder,
}
