// The session's end of a link: it is to the session what an MCP client on HTTP would be. See link.ts.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { nextMacrotask } from '../../../core/clock.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { type Json, parseJson } from '../../../core/json/values.ts'
import type { Call, Upstream } from '../../../engine/call.ts'
import { recordingBehind } from '../../../engine/replay/play.ts'
import type { Session } from '../../../engine/session.ts'
import { serverOf } from '../../../wire/mcp/calls.ts'
import { cancelledBy, isProgress } from '../../../wire/mcp/ids.ts'
import {
  errorResponse,
  eventsIn,
  isRequest,
  isResponse,
  keyOf,
  messagesIn,
  methodOf,
  SESSION_HEADER,
} from '../../../wire/mcp/messages.ts'
import { type Exit, outputOf } from '../../../wire/mcp/stdio.ts'
import { isListening, isMcpLookup, PROBE, probeLike } from '../../../wire/mcp/traffic.ts'
import { ClientOutput } from './client-output.ts'
import { type FromBridge, type Launch, type Link, received, send } from './link.ts'
import { refusalIn, startServer } from './start.ts'
import { StdioUpstream } from './upstream.ts'

const INTERNAL_ERROR = -32603

export interface ConnectionOptions {
  /** The changes to the bridge's environment that the real server is to get. */
  serverEnv?(env: NodeJS.ProcessEnv): Record<string, string | null>
  /** The client's probe has gone to another process, so a recording has to make one of its own. */
  probes?: boolean
}

/** A message of the client whose reply is under way. */
interface Sent {
  /** The ids of its requests that have no response yet. */
  unanswered: Map<string, Json | undefined>
  left: AbortController
  /** Its reply will never end by itself. */
  isEndless: boolean
}

let connections = 0

/** Takes a bridge that has come to a loopback port. `env` is what a program would have had without that port. */
export function acceptBridge(session: Session, input: IncomingMessage, output: ServerResponse, env: NodeJS.ProcessEnv) {
  output.writeHead(200).flushHeaders()
  const leadsHere = new RegExp(`//127\\.0\\.0\\.1:${input.socket.localPort}(?!\\d)`)
  // The real server's own model calls are not the cassette's.
  const serverEnv = (given: NodeJS.ProcessEnv) => {
    const names = Object.keys(given).filter((name) => session.goesLive && leadsHere.test(given[name] ?? ''))
    return Object.fromEntries(names.map((name) => [name, env[name] ?? null]))
  }
  return new McpConnection(session, { input, output }, { serverEnv }).serve()
}

export class McpConnection {
  /** The client has sent more than a probe. */
  isInUse = false
  readonly #session: Session
  readonly #link: Link
  readonly #options: ConnectionOptions
  readonly #upstream: StdioUpstream
  readonly #client: ClientOutput
  /** Tells the session which connection a call belongs to. It is never stored. */
  readonly #id = `stdio-${++connections}`
  readonly #underWay = new Set<Sent>()
  /** The server's URL, or why the connection has none. */
  #server: string | Error = new Error('The server was never named.')
  #hasProbed = false
  #hasClientLeft = false
  #isClosed = false

  constructor(session: Session, link: Link, options: ConnectionOptions = {}) {
    this.#session = session
    this.#link = link
    this.#options = options
    this.#client = new ClientOutput(link)
    this.#upstream = new StdioUpstream((line) => send(link, { toServer: line }))
  }

  /** Resolves when the link has ended. */
  async serve(): Promise<void> {
    const { beforeEnd, closed } = this.#session
    const close = () => this.#close()
    // A notification has no reply, so the test may end while one is still in the client's pipe.
    beforeEnd.add(this.#client.flush)
    closed.addEventListener('abort', close)
    for await (const message of received<FromBridge>(this.#link)) {
      if ('flushed' in message) this.#client.flushed()
      else if (!this.#isClosed) await this.#take(message)
    }
    this.#client.bridgeLeft()
    closed.removeEventListener('abort', close)
    close()
  }

  async #take(message: FromBridge): Promise<void> {
    if ('launch' in message) await this.#open(message.launch)
    else if ('fromClient' in message) this.#fromClient(message.fromClient)
    else if ('fromServer' in message) this.#upstream.receive(message.fromServer)
    else if ('serverExited' in message) await this.#serverExited(message.serverExited)
    else if ('problem' in message) this.#fail(message.problem)
    else this.#clientLeft()
    // Each line gets through the session before the next, so that lines of different replies keep their order.
    await nextMacrotask()
  }

  async #open(launch: Launch): Promise<void> {
    try {
      send(this.#link, { env: this.#options.serverEnv?.(launch.env) ?? {} })
      this.#server = await startServer(this.#session, launch)
    } catch (error) {
      this.#server = error as Error
    }
  }

  #fromClient(line: string): void {
    if (line.trim() === '') return
    const [message] = messagesIn(parseJson(line))
    if (message?.method === PROBE) this.#hasProbed = true
    else if (!this.isInUse) {
      this.isInUse = true
      const probe = this.#options.probes && !this.#hasProbed && this.#session.goesLive && probeLike(message)
      if (probe) void this.#exchange(JSON.stringify(probe), { isOurs: true })
      void this.#exchange(null)
    }
    void this.#exchange(line)
    const cancelled = cancelledBy(message)
    if (cancelled === undefined) return
    for (const { unanswered, left } of this.#underWay) {
      if (unanswered.delete(keyOf(cancelled)) && unanswered.size === 0) left.abort()
    }
  }

  /** Gives the session a line of the client's, or with `null` opens the standing stream, and passes the reply on. */
  async #exchange(line: string | null, { isOurs = false } = {}): Promise<void> {
    const json = parseJson(line ?? '')
    const requests = isOurs ? [] : messagesIn(json).filter(isRequest)
    const unanswered = new Map(requests.map(({ id }) => [keyOf(id), id]))
    const sent: Sent = { unanswered, left: new AbortController(), isEndless: false }
    this.#underWay.add(sent)
    try {
      if (typeof this.#server !== 'string') throw this.#server
      const request = { method: line === null ? 'GET' : 'POST', url: this.#server, json }
      sent.isEndless = isListening(request)
      const headers = () => new Headers({ [SESSION_HEADER]: this.#id })
      const { method, url } = request
      const call: Call = { method, url: new URL(url), headers, body: line, signal: sent.left.signal, viaProxy: true }
      // An update may send a replayed message later, to set the real server up. That reply never reaches the client.
      let takesOthers = !isMcpLookup(request) && !sent.isEndless
      const upstream: Upstream = async (signal) =>
        line === null ? this.#upstream.listen(signal) : this.#upstream.post(line, signal, takesOthers)
      const response = await this.#session.handle(call, upstream)
      takesOthers = false
      if (!response.ok) throw await refusalIn(response)
      sent.isEndless ||= recordingBehind(response)?.end === 'open'
      this.#closeIfDone()
      let hasProgress = false
      for await (const event of eventsIn(response)) {
        const output = outputOf(event)
        if ('exit' in output) return await nextMacrotask().then(() => this.#close(output.exit))
        const messages = messagesIn(parseJson(output.line))
        const responses = messages.filter(isResponse)
        for (const { id } of responses) unanswered.delete(keyOf(id))
        if (responses.length > 0 && hasProgress) this.#client.pause()
        hasProgress ||= messages.some(isProgress)
        if (!isOurs) this.#client.write(output.line)
      }
      this.#refuse(sent, `respool: the reply to ${methodOf(request)} has no response.`)
    } catch (error) {
      this.#refuse(sent, messageOf(error))
    } finally {
      this.#underWay.delete(sent)
      this.#closeIfDone()
    }
  }

  /** So that the client does not wait for its time-out. */
  #refuse({ unanswered }: Sent, problem: string): void {
    if (unanswered.size === 0) return
    const message = this.#session.scrub(problem)
    for (const id of unanswered.values()) {
      this.#client.write(JSON.stringify(errorResponse(id, INTERNAL_ERROR, message)))
    }
    unanswered.clear()
  }

  /** A server that ends because its client has is not worth recording. */
  async #serverExited(exit: Exit): Promise<void> {
    if (!this.#hasClientLeft) this.#upstream.exited(exit)
    await nextMacrotask()
    this.#close(exit)
  }

  #fail(problem: string): void {
    const subject = typeof this.#server === 'string' ? `The MCP server ${serverOf(this.#server)}` : 'An MCP server'
    const error = new RespoolError('refused', this.#session.scrub(`${subject} cannot be recorded: ${problem}`))
    this.#session.refused(error)
    for (const sent of this.#underWay) this.#refuse(sent, error.message)
    this.#close({ code: 1, signal: null })
  }

  /** Requests that were piped in are still answered. */
  #clientLeft(): void {
    this.#hasClientLeft = true
    send(this.#link, { endInput: true })
    this.#closeIfDone()
  }

  #closeIfDone(): void {
    if (this.#hasClientLeft && this.#underWay.values().every(({ isEndless }) => isEndless)) this.#close()
  }

  #close(exit?: Exit): void {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#session.beforeEnd.delete(this.#client.flush)
    this.#client.end(exit)
    for (const { left } of this.#underWay) left.abort()
  }
}
