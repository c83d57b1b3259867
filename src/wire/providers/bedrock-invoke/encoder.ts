import type { Encoder } from '../../contract.ts'
import { CHUNK } from '../../framing/aws-chunks.ts'
import { encoder as messages } from '../anthropic/encoder.ts'
import { encoder as converse } from '../bedrock-converse/encoder.ts'

export const encoder: Encoder = {
  idPrefixes: { reply: 'msg_bdrk_', call: 'toolu_bdrk_' },
  framing: converse.framing,
  // Bedrock passes on no pings.
  events: (reply, split) =>
    messages.events(reply, split).flatMap(({ name, data }) => (name === 'ping' ? [] : { name: CHUNK, data })),
  document: messages.document,
  httpError: converse.httpError,
  streamError: converse.streamError,
}
