import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { JsonEvent, Signature, WireVariations } from '../../variations/contract.ts'
import { eachEvent, fed, plainDeltas, signed } from '../../variations/stream-edits.ts'
import { GatewayAccumulator } from './reply.ts'
import { STREAM_HEADER } from './request.ts'

const deltaPath = ({ data }: JsonEvent) => (typeof data.delta === 'string' ? ['delta'] : undefined)

/** Each provider's blobs are under its own name, as in `{ anthropic: { signature } }`. */
function signaturesOf(part: Json): Signature[] {
  return Object.values(asObject(asObject(part).providerOptions))
    .map(asObject)
    .flatMap((options) => [
      ...signed(options.signature ?? options.redactedData, true),
      ...signed(options.thoughtSignature, asObject(part).type === 'tool-call'),
      ...signed(options.reasoningEncryptedContent, false),
    ])
}

function refersToServer({ providerOptions }: JsonObject): boolean {
  const { previousResponseId, conversation } = asObject(asObject(providerOptions).openai)
  return Boolean(previousResponseId || conversation)
}

export const gatewayVariations: WireVariations = {
  ...plainDeltas(deltaPath),
  unstreamed: {
    members: ['headers', 'includeRawChunks', 'maxOutputTokens'],
    headers: { [STREAM_HEADER]: 'false' },
    document: (events) => fed(new GatewayAccumulator(), events).document(),
  },
  quirks: [
    {
      name: 'no-input-deltas',
      says: 'each tool call comes whole, with no deltas before it',
      providers: ['vercel-gateway'],
      apply: eachEvent((data) => (asString(data.type).startsWith('tool-input-') ? undefined : data)),
    },
  ],
  rules: { refersToServer, signatures: (message) => asArray(asObject(message).content).flatMap(signaturesOf) },
}
