// The list of protocols over WebSocket.

import type { SocketProtocol } from './contract.ts'
import { geminiLive } from './gemini-live.ts'
import { isSocketMethod } from './messages.ts'
import { openaiRealtime } from './openai-realtime.ts'
import { responsesSocket } from './openai-responses.ts'

type Known = SocketProtocol<'openai-responses' | 'gemini'>

export const PROTOCOLS: readonly Known[] = [responsesSocket, openaiRealtime, geminiLive]

/** The protocol of a socket's handshake or message. `undefined` for any other socket, and for HTTP. */
export function protocolOf({ method, url }: { method: string; url: string | URL }): Known | undefined {
  const parsed = isSocketMethod(method) && URL.parse(String(url))
  return parsed ? PROTOCOLS.find((it) => it.recognises(parsed.pathname) && it.confirms?.(parsed) !== false) : undefined
}
