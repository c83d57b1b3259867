// What a socket of OpenAI's Responses API adds to the calls of its wire: warm-ups, and turns that the server begins.
import { asArray, asObject, asString, type Json, type JsonObject, jsonEqual } from '../../../core/json/values.ts'
import type { Said, SocketTurn } from '../contract.ts'

function itemsOf({ input }: JsonObject): Json[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : asArray(input)
}

/** A call that goes on from a warm-up, as it would have been without that. */
export function afterWarmUp(call: JsonObject, warmUp: JsonObject): JsonObject {
  return { ...call, input: [warmUp, call].flatMap(itemsOf), previous_response_id: warmUp.previous_response_id ?? null }
}

interface Lane {
  /** The calls whose responses have not begun. */
  asked: JsonObject[]
  /** The latest response, with its call. Only one that nobody asked for keeps its events. */
  latest?: { id: string; body: JsonObject; events?: JsonObject[] }
}

/** After a `response.steer` the server may go on by itself, with the settings of the steered response and the new input. */
export function steeredTurns(url: URL, messages: Said[]): SocketTurn[] {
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
