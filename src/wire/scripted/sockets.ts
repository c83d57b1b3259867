// The scripted server over WebSocket: Responses, and Realtime. Both ask the script as a Responses call over HTTP does.
import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { type WebSocket, WebSocketServer } from 'ws'
import { sleep } from '../../core/clock.ts'
import { asArray, asObject, asString, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'
import { sse } from '../framing/text-framings.ts'
import { OPEN } from '../sockets/messages.ts'
import { openaiRealtime, protocolOf, responsesSocket } from '../sockets/protocols.ts'
import { RealtimeSession } from '../sockets/turns/openai-realtime.ts'
import type { EncodedReply } from './replies.ts'

/** What a socket needs of its server. */
export interface Scripting {
  url: URL
  /** The script's streamed reply to a Responses call. */
  replyTo(body: JsonObject): Promise<EncodedReply>
  delayMs: number
}

/** Gives the server's messages for one of the client's. */
type Speaker = (message: JsonObject) => Promise<JsonObject[]>

export function acceptSocket(incoming: IncomingMessage, socket: Duplex, head: Buffer, scripting: Scripting): void {
  const protocol = protocolOf({ method: OPEN, url: scripting.url })
  if (protocol !== responsesSocket && protocol !== openaiRealtime)
    return void socket.end('HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n')
  new WebSocketServer({ noServer: true }).handleUpgrade(incoming, socket, head, (client) => {
    const speak = protocol === openaiRealtime ? realtime(client, scripting) : responses(scripting)
    const lanes = new Map<string, Promise<void>>()
    const answer = async (message: JsonObject) => {
      const events = await speak(message)
      for (const event of events) {
        if (scripting.delayMs > 0 && client.readyState === client.OPEN) await sleep(scripting.delayMs)
        client.send(JSON.stringify(event))
      }
      // A reply that is cut ends as it does over HTTP, with the connection.
      const { calls } = responsesSocket
      if (calls?.begins(message) && !calls.ends(events.at(-1) ?? {})) client.close(1011)
    }
    client.on('error', () => {})
    client.on('message', (data) => {
      const message = asObject(parseJson(String(data)))
      const lane = protocol.calls?.laneOf(message) ?? ''
      lanes.set(
        lane,
        (lanes.get(lane) ?? Promise.resolve()).then(() => answer(message)),
      )
    })
  })
}

async function eventsFor(body: JsonObject, { replyTo }: Scripting): Promise<JsonObject[]> {
  const { status, frames } = await replyTo(body)
  if (status !== 200) return [{ ...asObject(parseJson(Buffer.concat(frames).toString())), type: 'error', status }]
  return frames.flatMap(sse.read).map(({ data }) => asObject(parseJson(data)))
}

function responses(scripting: Scripting): Speaker {
  let warmUps = 0
  return async (message) => {
    const { type, generate, stream_id, model } = message
    const warmUp = () => {
      const response = { id: `resp_warm_up_${++warmUps}`, object: 'response', model, output: [] }
      return [
        { type: 'response.created', response: { ...response, status: 'in_progress' } },
        { type: 'response.completed', response: { ...response, status: 'completed' } },
      ]
    }
    if (type !== 'response.create') {
      const error = { type: 'invalid_request_error', message: 'Scripted server: only response.create is answered.' }
      return [{ type: 'error', status: 400, error, stream_id }]
    }
    const events = generate === false ? warmUp() : await eventsFor(message, scripting)
    return events.map((event) => ({ ...event, stream_id }))
  }
}

/** There is no voice detection: the client commits its audio, and asks for each response. */
function realtime(client: WebSocket, scripting: Scripting): Speaker {
  const session = new RealtimeSession(scripting.url)
  let count = 0
  const numbered = (event: JsonObject) => ({ ...event, event_id: `event_${++count}` })
  const described = () => ({ id: 'sess_scripted', object: 'realtime.session', type: 'realtime', ...session.settings })
  client.send(JSON.stringify(numbered({ type: 'session.created', session: described() })))

  const speak: Speaker = async (message) => {
    session.take(message)
    switch (message.type) {
      case 'session.update':
        return [{ type: 'session.updated', session: described() }]
      case 'conversation.item.create': {
        const item = { id: `item_${count}`, object: 'realtime.item', status: 'completed', ...asObject(message.item) }
        return ['added', 'done'].map((step) => ({ type: `conversation.item.${step}`, previous_item_id: null, item }))
      }
      case 'input_audio_buffer.commit':
        session.addSpeech()
        return [{ type: 'input_audio_buffer.committed', previous_item_id: null, item_id: `item_${count}` }]
      case 'input_audio_buffer.clear':
        return [{ type: 'input_audio_buffer.cleared' }]
      case 'response.create': {
        const asked = asObject(message.response)
        const id = `resp_scripted_${count}`
        const speaks = !asArray({ ...session.settings, ...asked }.output_modalities).includes('text')
        const events = await eventsFor(session.call(id, asked), scripting)
        return events.flatMap((event) => realtimeEvents(event, id, speaks))
      }
      default:
        return []
    }
  }
  return async (message) => (await speak(message)).map(numbered)
}

/** Ten milliseconds of silence, in 16-bit samples at 24 kHz. */
const SILENCE = Buffer.alloc(480).toString('base64')

/** What the Realtime API sends in place of an event of the Responses API. */
function realtimeEvents(event: JsonObject, id: string, speaks: boolean): JsonObject[] {
  const { sequence_number: _number, logprobs: _logprobs, ...members } = event
  const type = asString(event.type)
  const partOf = ({ text }: JsonObject) =>
    speaks ? { type: 'output_audio', transcript: text } : { type: 'output_text', text }
  const itemOf = (item: Json | undefined) => {
    const { content, ...rest } = asObject(item)
    return { ...rest, object: 'realtime.item', content: content && asArray(content).map(asObject).map(partOf) }
  }
  const isSaid = (item: Json | undefined) => asObject(item).type !== 'reasoning'
  const own: JsonObject = { ...members, response_id: id }

  if (type === 'error') return [{ type, error: event.error }]
  if (type === 'response.in_progress' || type.includes('reasoning') || !isSaid(event.item)) return []
  if (event.item) return [{ ...own, item: itemOf(event.item) }]
  if (event.part) return [{ ...own, part: partOf(asObject(event.part)) }]
  if (event.response) {
    const { status, output, usage, incomplete_details } = asObject(event.response)
    const { input_tokens_details, output_tokens_details: _details, ...counts } = asObject(usage)
    const response = {
      id,
      object: 'realtime.response',
      status,
      status_details: incomplete_details && { type: 'incomplete', ...asObject(incomplete_details) },
      output: asArray(output).filter(isSaid).map(itemOf),
      usage: usage && { ...counts, input_token_details: input_tokens_details },
    }
    return [{ type: type === 'response.created' ? type : 'response.done', response }]
  }
  if (!speaks || !type.startsWith('response.output_text.')) return [own]
  const { text, delta, ...place } = own
  const step = delta === undefined ? 'done' : 'delta'
  return [
    { ...place, type: `response.output_audio_transcript.${step}`, delta, transcript: text },
    { ...place, type: `response.output_audio.${step}`, delta: delta && SILENCE },
  ]
}
