// OpenAI's Responses API over WebSocket. A `response.create` is the HTTP body with a `type`, and the server's messages
// are the events of the HTTP stream.
import { asArray, asObject, asString, type Json, type JsonObject, jsonEqual } from '../../core/json/values.ts'
import { withMarks } from '../model/bookkeeping.ts'
import { openaiResponses } from '../providers/openai-responses/wire.ts'
import type { Said, SocketProtocol, SocketTurn } from './contract.ts'

const LAST_EVENT = /^(?:error|response\.(?:completed|incomplete|failed|cancelled|done))$/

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
    afterWarmUp: (call, warmUp) => ({
      ...call,
      input: [warmUp, call].flatMap(itemsOf),
      previous_response_id: warmUp.previous_response_id ?? null,
    }),
    unasked: successorsIn,
  },
  withoutBookkeeping: (message) => withMarks(message, ['stream_id']),
  error: (status, error) => ({ type: 'error', status, error }),
}

function itemsOf({ input }: JsonObject): Json[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : asArray(input)
}

interface Lane {
  /** The calls whose responses have not begun. */
  asked: JsonObject[]
  /** The latest response, with its call. Only one that nobody asked for keeps its events. */
  latest?: { id: string; body: JsonObject; events?: JsonObject[] }
}

/** After a `response.steer` the server may go on by itself, with the settings of the steered response and the new input. */
function successorsIn(url: URL, messages: Said[]): SocketTurn[] {
  const turns: SocketTurn[] = []
  const lanes = new Map<string, Lane>()
  const steers = messages.flatMap(({ message }) => (message.type === 'response.steer' ? [message] : []))
  for (const { message } of messages.filter(({ message }) => message.type === 'response.steer.failed')) {
    const { input, previous_response_id: id } = asObject(message.steer)
    const isIt = (it: JsonObject) =>
      it.previous_response_id === id && jsonEqual(itemsOf(it), itemsOf({ input: input ?? [] }))
    if (steers.some(isIt)) steers.splice(steers.findIndex(isIt), 1)
  }
  for (const [at, { by, message }] of messages.entries()) {
    const lane = lanes.get(asString(message.stream_id)) ?? { asked: [] }
    lanes.set(asString(message.stream_id), lane)
    if (message.type === 'response.create') lane.asked.push(message)
    if (by === 'client') continue
    if (message.type === 'error') lane.asked.shift()
    if (message.type === 'response.created') {
      const [id, before, call] = [asString(asObject(message.response).id), lane.latest, lane.asked.shift()]
      const input = steers.filter((it) => it.previous_response_id === before?.id).flatMap(itemsOf)
      if (call || !before) lane.latest = { id, body: call ?? {} }
      else {
        const turn = { at, url, body: { ...before.body, input, previous_response_id: before.id }, events: [] }
        lane.latest = { id, ...turn }
        turns.push(turn)
      }
    }
    lane.latest?.events?.push(message)
  }
  return turns
}
