import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { sleep } from '../../core/clock.ts'
import { messageOf } from '../../core/errors.ts'
import { isObject, type JsonObject, parseJson } from '../../core/json/values.ts'
import { plural } from '../../core/text/printable.ts'
import { checkOptions, checkValue, is, rule } from '../../core/validate.ts'
import type { Wire } from '../contract.ts'
import type { ModelRequest } from '../model/request.ts'
import { openaiChat } from '../providers/openai-chat/wire.ts'
import { type WireName, wireNamed, wireOf } from '../registry.ts'
import { type EncodedReply, type EncodeOptions, encodeReply, type ScriptedReply, scriptedTurn } from './replies.ts'

/** A model call that the server received, both as sent and in no vendor's terms. */
export interface ScriptedRequest extends ModelRequest {
  /** The wire that the request's path belongs to. */
  wire: WireName
  /** The whole URL. */
  url: string
  /** Names are in lower case. */
  headers: Record<string, string>
  /** The body as it was sent. */
  body: JsonObject
}

/** The replies in order, or a function that gives the reply to each request. */
export type Script =
  readonly ScriptedReply[] | ((request: ScriptedRequest, index: number) => ScriptedReply | Promise<ScriptedReply>)

/** How a scripted server sends its replies. */
export interface ScriptedServerOptions {
  /** Milliseconds before each event. */
  delayMs?: number
  /** `random` (the default) gives fresh ids, as providers do. `deterministic` gives the same ones on every run. */
  ids?: 'random' | 'deterministic'
  /** Cuts a text into deltas. By default they are about a word long. */
  split?: EncodeOptions['split']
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
  const isScript = is.either(rule('a list of replies', Array.isArray), is.function)
  checkValue('startScriptedServer', 'the script', script, isScript)
  if (typeof script !== 'function') script.forEach(scriptedTurn)
  checkOptions('startScriptedServer', options, {
    delayMs: rule('a number from 0', (value) => typeof value === 'number' && value >= 0),
    ids: is.oneOf(['random', 'deterministic']),
    split: is.function,
  })
  const { createServer } = await import('node:http')
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const requests: ScriptedRequest[] = []
  server.on('request', (incoming: IncomingMessage, outgoing: ServerResponse) => {
    answer(incoming, url, requests, script, options)
      .then((reply) => send(reply, outgoing, options.delayMs))
      .catch(() => outgoing.destroy())
  })
  return {
    url,
    baseUrl: (wire) => url + new URL(wireNamed(wire).client.baseUrl).pathname.replace(/\/$/, ''),
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
      }),
  }
}

async function answer(
  incoming: IncomingMessage,
  origin: string,
  requests: ScriptedRequest[],
  script: Script,
  options: ScriptedServerOptions,
): Promise<EncodedReply> {
  const url = new URL(origin + incoming.url)
  const body = parseJson(Buffer.concat(await incoming.toArray()).toString())
  const wire = wireOf({ method: incoming.method ?? '', url, json: body })
  if (!wire) return refusal(openaiChat, 404, `${incoming.method} ${url.pathname} is not a model call on any wire.`)
  if (!isObject(body)) return refusal(wire, 400, 'the request body is not a JSON object.')
  const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]))
  const request = { ...wire.readRequest(url, body, headers), wire: wire.name, url: url.href, headers, body }
  const index = requests.push(request) - 1
  if (typeof script !== 'function' && index >= script.length) {
    return refusal(wire, 400, `this is call ${index + 1}, and the script covers ${plural(script.length, 'call')}.`)
  }
  try {
    const turn = scriptedTurn(typeof script === 'function' ? await script(request, index) : (script[index] ?? ''))
    const seed = options.ids === 'deterministic' ? String(index) : crypto.randomUUID()
    const model = turn.model ?? request.model ?? 'scripted'
    const sending = { url, stream: request.stream, split: options.split, seed }
    return encodeReply(wire, { ...turn, model }, sending, headers['user-agent'])
  } catch (thrown) {
    return refusal(wire, 400, `the script failed on call ${index + 1}: ${messageOf(thrown)}`)
  }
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
