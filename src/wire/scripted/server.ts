import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { sleep } from '../../core/clock.ts'
import { messageOf } from '../../core/errors.ts'
import { type Json, parseJson } from '../../core/json/values.ts'
import { checkOptions, is, rule } from '../../core/validate.ts'
import type { Wire } from '../contract.ts'
import { openaiChat } from '../providers/openai-chat/wire.ts'
import { openaiResponses } from '../providers/openai-responses/wire.ts'
import { type WireName, wireNamed, wireOf } from '../registry.ts'
import { scriptedPorts } from './ports.ts'
import { type EncodedReply, encodeReply } from './replies.ts'
import { type Script, type ScriptEncoding, type ScriptedRequest, ScriptPlayer } from './script.ts'

/** How a scripted server sends its replies. */
export interface ScriptedServerOptions extends ScriptEncoding {
  /** Milliseconds before each event. */
  delayMs?: number
}

/** A running scripted server. */
export interface ScriptedServer {
  /** The origin, such as `http://127.0.0.1:49152`. */
  url: string
  /** What that wire's own SDK takes as its base URL. */
  baseUrl(wire: WireName): string
  /** The model calls so far, in order of arrival. */
  requests: ScriptedRequest[]
  /** Stops the server, and ends the replies that are under way. */
  close(): Promise<void>
}

/**
 * Starts a model server on a free loopback port. It speaks every wire, chosen by the request's path, and needs no key.
 * Over WebSocket it speaks OpenAI's Responses and Realtime APIs.
 *
 * @example
 * const server = await startScriptedServer([{ toolCalls: [{ name: 'list_files' }] }, 'There are two files.'])
 * const client = new OpenAI({ baseURL: server.baseUrl('openai-chat'), apiKey: 'dummy' })
 * await runMyAgent(client)
 * await server.close()
 */
export async function startScriptedServer(
  script: Script,
  options: ScriptedServerOptions = {},
): Promise<ScriptedServer> {
  const player = new ScriptPlayer('startScriptedServer', script, options)
  checkOptions('startScriptedServer', options, {
    delayMs: rule('a number from 0', (value) => typeof value === 'number' && value >= 0),
    ids: is.oneOf(['random', 'deterministic']),
    split: is.function,
  })
  const { createServer } = await import('node:http')
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  const url = `http://127.0.0.1:${port}`
  scriptedPorts.add(port)
  server.on('request', (incoming: IncomingMessage, outgoing: ServerResponse) => {
    answer(incoming, url, player)
      .then((reply) => send(reply, outgoing, options.delayMs))
      .catch(() => outgoing.destroy())
  })
  const upgraded: Duplex[] = []
  server.on('upgrade', async (incoming: IncomingMessage, socket: Duplex, head: Buffer) => {
    upgraded.push(socket.on('error', () => {}))
    const asked = urlOf(incoming, url)
    const { acceptSocket } = await import('./sockets.ts')
    acceptSocket(incoming, socket, head, {
      url: asked,
      replyTo: (body) => reply(openaiResponses, asked, incoming, body, player),
      delayMs: options.delayMs ?? 0,
    })
  })
  return {
    url,
    baseUrl: (wire) => url + new URL(wireNamed(wire).client.baseUrl).pathname.replace(/\/$/, ''),
    requests: player.requests,
    close: () =>
      new Promise((resolve) => {
        scriptedPorts.delete(port)
        server.close(() => resolve())
        server.closeAllConnections()
        for (const socket of upgraded) socket.destroy()
      }),
  }
}

/** A target that is no path, as a client sends to a proxy, counts as the root, where no wire is. */
function urlOf({ url = '' }: IncomingMessage, origin: string): URL {
  return new URL(url.startsWith('/') ? origin + url : origin)
}

async function answer(incoming: IncomingMessage, origin: string, player: ScriptPlayer): Promise<EncodedReply> {
  const url = urlOf(incoming, origin)
  const body = parseJson(Buffer.concat(await incoming.toArray()).toString())
  const wire = wireOf({ method: incoming.method ?? '', url, json: body })
  if (!wire) return refusal(openaiChat, 404, `${incoming.method} ${url.pathname} is not a model call on any wire.`)
  return reply(wire, url, incoming, body, player)
}

function reply(
  wire: Wire<WireName>,
  url: URL,
  incoming: IncomingMessage,
  body: Json | undefined,
  player: ScriptPlayer,
) {
  const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]))
  return player.reply(wire, url, headers, body).catch((error) => refusal(wire, 400, messageOf(error)))
}

/** Always a 4xx, which SDKs show at once where they would retry a 5xx. */
function refusal(wire: Wire, status: number, problem: string): EncodedReply {
  return encodeReply(wire, { error: { status, message: `Scripted server: ${problem}` } }, { stream: false })
}

async function send({ status, headers, frames }: EncodedReply, outgoing: ServerResponse, delayMs = 0): Promise<void> {
  const gone = new AbortController()
  outgoing.once('close', () => gone.abort())
  outgoing.writeHead(status, headers).flushHeaders()
  for (const frame of frames) {
    if (delayMs > 0) await sleep(delayMs, gone.signal)
    outgoing.write(frame)
  }
  outgoing.end()
}
