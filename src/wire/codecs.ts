// The code that reads and writes what models say, on every wire and socket. It is most of wire/, and a replay that
// only matches requests and plays bytes never calls it. So the build loads this module at the first call of one of its
// exports, and bin/build-on-demand.js says what that asks of it.

import type { Codec } from './contract.ts'
import { anthropicCodec } from './providers/anthropic/codec.ts'
import { bedrockConverseCodec } from './providers/bedrock-converse/codec.ts'
import { bedrockInvokeCodec } from './providers/bedrock-invoke/codec.ts'
import { cohereCodec } from './providers/cohere/codec.ts'
import { geminiCodec } from './providers/gemini/codec.ts'
import { geminiInteractionsCodec } from './providers/gemini-interactions/codec.ts'
import { ollamaCodec } from './providers/ollama/codec.ts'
import { openaiChatCodec } from './providers/openai-chat/codec.ts'
import { openaiResponsesCodec } from './providers/openai-responses/codec.ts'
import { vercelGatewayCodec } from './providers/vercel-gateway/codec.ts'

export { liveTurns } from './sockets/turns/gemini-live.ts'
export { realtimeTurns } from './sockets/turns/openai-realtime.ts'
export { afterWarmUp, steeredTurns } from './sockets/turns/openai-responses.ts'

const CODECS = {
  anthropic: anthropicCodec,
  'bedrock-converse': bedrockConverseCodec,
  'bedrock-invoke': bedrockInvokeCodec,
  cohere: cohereCodec,
  gemini: geminiCodec,
  'gemini-interactions': geminiInteractionsCodec,
  ollama: ollamaCodec,
  'openai-chat': openaiChatCodec,
  'openai-responses': openaiResponsesCodec,
  'vercel-gateway': vercelGatewayCodec,
}

export type CodecName = keyof typeof CODECS

export const codecOf = (name: CodecName): Codec => CODECS[name]
