// The model calls that a recording's WebSockets stand for, each as it would have been over HTTP.
import type { Exchange, RecordedResponse } from '../../cassette/log.ts'
import { asObject, isObject, type JsonObject } from '../../core/json/values.ts'
import type { Wire } from '../../wire/contract.ts'
import type { RawEvent } from '../../wire/framing/framing.ts'
import { sse } from '../../wire/framing/text-framings.ts'
import { type WireName, wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import type { Said } from '../../wire/sockets/contract.ts'
import { closeIn, jsonIn, OPEN, sentIn } from '../../wire/sockets/messages.ts'
import { protocolOf } from '../../wire/sockets/protocols.ts'

/** An exchange, and what a wire is to read in its place. */
export interface Reading {
  exchange: Exchange
  index: number
  as?: Pick<Exchange, 'request' | 'response'> & { wire: Wire<WireName>; protocol: string }
}

/** Each exchange once, but a warm-up not at all, and once more for each turn that the server began in it. */
export function readingsOf(exchanges: readonly Exchange[]): Reading[] {
  const all = exchanges.map((exchange, index): Reading => ({ exchange, index }))
  const bySocket = Map.groupBy(all, ({ exchange: { request } }) => protocolOf(request)?.turns && request.socket)
  const rest = withoutWarmUps(bySocket.get(undefined) ?? [])
  const withCalls = all.filter(({ exchange: { request } }) => protocolOf(request)?.calls)
  // Only a message that is no call can make the server begin a reply, and most sockets have none.
  const unasked = [...Map.groupBy(withCalls, ({ exchange }) => exchange.request.socket).values()]
    .filter((socket) => socket.slice(1).some(({ exchange }) => !wireOf(exchange.request)))
    .flatMap(turnsOf)
  bySocket.delete(undefined)
  return [...rest, ...unasked, ...bySocket.values().flatMap(turnsOf)].sort((a, b) => a.index - b.index)
}

/** Whether an exchange is on a model's socket that opened, so that the turns say all that matters of it. */
export const isToldByTurns = ({ request, response: { status } }: Exchange): boolean =>
  protocolOf(request) !== undefined && status > 0 && status < 300

function withoutWarmUps(readings: Reading[]): Reading[] {
  const warmUps = new Map<string | null, JsonObject>()
  return readings.flatMap((reading) => {
    const { request, response } = reading.exchange
    const protocol = protocolOf(request)
    if (!protocol?.calls || !wireOf(request)) return reading
    const { wire, calls, name } = protocol
    const sent = asObject(request.json)
    const warmUp = warmUps.get(wire.readRequest(new URL(request.url), sent).previous ?? '')
    const json = warmUp ? calls.afterWarmUp(sent, warmUp) : sent
    if (!calls.isWarmUp(sent))
      return { ...reading, as: { wire, protocol: name, request: { ...request, json }, response } }
    const outcome = outcomeOf(wire, response)
    if (!(outcome instanceof ProviderError)) warmUps.set(outcome.id, json)
    return []
  })
}

/** The codes with which a server closes a socket when nothing is wrong. */
const ORDERLY = [1000, 1001, 1005]

function turnsOf(socket: Reading[]): Reading[] {
  const [first, last] = [socket[0], socket.at(-1)] as [Reading, Reading]
  const protocol = protocolOf(first.exchange.request)
  const turnsIn = protocol?.turns ?? protocol?.calls?.unasked
  if (!protocol || !turnsIn || !isToldByTurns(first.exchange)) return []
  const { wire, name } = protocol
  const close = closeIn(last.exchange.response.frames)
  const hasDropped = last.exchange.response.end === 'reset'

  const read = (reading: Reading, url: URL, json: JsonObject, events: RawEvent[]): Reading => {
    const headers = { 'content-type': sse.contentType }
    const end = close || hasDropped ? 'reset' : 'aborted'
    const response: RecordedResponse = { status: 200, headers, frames: sse.write(events), delays: null, end }
    const as = { wire, protocol: name, request: { method: 'POST', url: url.href, json }, response }
    const outcome = outcomeOf(wire, response)
    // Who cut a turn short is read from its exchange.
    const isCut = outcome instanceof ProviderError && outcome.kind === 'cut'
    return { ...reading, as, ...(isCut && { exchange: { ...reading.exchange, response } }) }
  }

  const url = new URL(first.exchange.request.url)
  const messages = socket.flatMap((reading) => saidIn(reading.exchange).map((said) => ({ ...said, reading })))
  const turns = turnsIn(url, messages).map((turn) => {
    const events = turn.events.map((event) => ({ name: null, data: JSON.stringify(event) }))
    return read(messages[turn.at]?.reading ?? first, turn.url, turn.body, events)
  })
  if (turns.length > 0 || protocol.calls || !(hasDropped || (close && !ORDERLY.includes(close.code)))) return turns
  // A session that the server ends before its first turn has failed, as for a wrong key.
  const problem = close && `The server closed the socket with code ${close.code}. ${close.reason}`.trim()
  return [read(last, url, {}, problem ? [wire.encoder.streamError(400, problem)] : [])]
}

function saidIn({ request, response }: Exchange): Said[] {
  const sent = request.method === OPEN ? undefined : request.json
  const own: Said[] = isObject(sent) ? [{ by: 'client', message: sent }] : []
  const answers = response.frames.flatMap(sentIn).flatMap((it): Said[] => {
    const message = 'data' in it && jsonIn(it)
    return message ? [{ by: 'server', message }] : []
  })
  return [...own, ...answers]
}
