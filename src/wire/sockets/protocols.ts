// The vendors' protocols over WebSocket. turns/ reads each as a conversation.
import { asObject, asString, isObject, type JsonObject } from '../../core/json/values.ts'
import { withMarks } from '../model/bookkeeping.ts'
import { afterApiBase } from '../model/endpoints.ts'
import { gemini } from '../providers/gemini/wire.ts'
import { openaiResponses } from '../providers/openai-responses/wire.ts'
import type { SocketProtocol } from './contract.ts'
import { isSocketMethod } from './messages.ts'
import { liveTurns } from './turns/gemini-live.ts'
import { realtimeTurns } from './turns/openai-realtime.ts'
import { afterWarmUp, steeredTurns } from './turns/openai-responses.ts'

const LAST_EVENT = /^(?:error|response\.(?:completed|incomplete|failed|cancelled|done))$/

/** A `response.create` is the HTTP body with a `type`, and the server's messages are the events of the HTTP stream. */
export const responsesSocket: SocketProtocol<'openai-responses'> = {
  name: openaiResponses.name,
  wire: openaiResponses,
  recognises: openaiResponses.recognises,
  calls: {
    begins: ({ type }) => type === 'response.create',
    ends: ({ type }) => LAST_EVENT.test(asString(type)),
    laneOf: ({ stream_id }) => asString(stream_id),
    inLane: (message, stream_id) => ({ ...message, stream_id }),
    isWarmUp: ({ generate }) => generate === false,
    afterWarmUp,
    unasked: steeredTurns,
  },
  withoutBookkeeping: (message) => withMarks(message, ['stream_id']),
  error: (status, error) => ({ type: 'error', status, error }),
}

const REALTIME_PATH = afterApiBase(/realtime(?:\/translations)?/)

export const openaiRealtime: SocketProtocol<'openai-responses'> = {
  name: 'openai-realtime',
  wire: openaiResponses,
  recognises: (path) => REALTIME_PATH.test(path),
  confirms: ({ hostname, searchParams }) =>
    /openai/.test(hostname) || ['model', 'call_id', 'intent', 'deployment'].some((name) => searchParams.has(name)),
  // Where a client cuts off the model's speech follows the clock.
  withoutBookkeeping: (message) => withMarks(message, ['event_id', 'audio_end_ms']),
  audio: {
    of: ({ type, audio }) => (type === 'input_audio_buffer.append' ? audio : undefined),
    replaced: (message, audio) => ({ ...message, audio }),
  },
  error: (_status, error) => ({ type: 'error', event_id: 'event_error', error }),
  turns: realtimeTurns,
}

export const LIVE_PATH = /\/ws\/google\.[\w.]+[./]BidiGenerateContent(?:Constrained)?$/

/** The blob of a message that holds audio and nothing else. */
function audioBlob({ realtimeInput }: JsonObject): JsonObject | undefined {
  const [only, ...others] = Object.values(asObject(realtimeInput)).flat()
  return others.length === 0 && isObject(only) && asString(only.mimeType).startsWith('audio/') ? only : undefined
}

const geminiLive: SocketProtocol<'gemini'> = {
  name: 'gemini-live',
  wire: gemini,
  recognises: (path) => LIVE_PATH.test(path),
  audio: {
    of: (message) => audioBlob(message)?.data,
    replaced(message, data) {
      const blob = { ...audioBlob(message), data }
      const members = Object.entries(asObject(message.realtimeInput))
      const realtimeInput = Object.fromEntries(members.map(([key, it]) => [key, Array.isArray(it) ? [blob] : blob]))
      return { ...message, realtimeInput }
    },
  },
  turns: liveTurns,
}

type Known = SocketProtocol<'openai-responses' | 'gemini'>

export const PROTOCOLS: readonly Known[] = [responsesSocket, openaiRealtime, geminiLive]

/** The protocol of a socket's handshake or message. `undefined` for any other socket, and for HTTP. */
export function protocolOf({ method, url }: { method: string; url: string | URL }): Known | undefined {
  const parsed = isSocketMethod(method) && URL.parse(String(url))
  return parsed ? PROTOCOLS.find((it) => it.recognises(parsed.pathname) && it.confirms?.(parsed) !== false) : undefined
}
