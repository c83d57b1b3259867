// MCP sessions, when a run that began as a replay goes live. The real server has seen none of the handshake, so the
// first call that needs it sends that ahead:
//
//   app → initialize, initialized    replayed
//   app → tools/call list            replayed
//   app → tools/call read            no match: the handshake goes live, unrecorded, and then this call
import type { RecordedRequest, RecordedResponse } from '../../cassette/log.ts'
import { sleep } from '../../core/clock.ts'
import { messageOf } from '../../core/errors.ts'
import { parseJson } from '../../core/json/values.ts'
import { mcpInWords } from '../../wire/mcp/calls.ts'
import { eventsIn, isRequest, isResponse, messagesIn, SESSION_HEADER } from '../../wire/mcp/messages.ts'
import { isStdio } from '../../wire/mcp/stdio.ts'
import { isSetup } from '../../wire/mcp/traffic.ts'
import type { Call, Upstream } from '../call.ts'
import type { Gate } from '../record/gate.ts'
import { hasBody, responseOf } from '../response-body.ts'

/** A server need not send the head of its standing stream before it has something to say. */
const LONGEST_HEAD_MS = 500

interface Unsent {
  call: Call
  request: RecordedRequest
  upstream: Upstream
}

interface McpSession {
  /** What has been replayed, and the real server needs. */
  unsent: Unsent[]
  /** Settles when all that was unsent has been sent. */
  ready: Promise<void>
  /** The id that the real server issued in place of the replayed one. */
  realId?: string | undefined
  /** Aborts when the session cannot go on. */
  stopped: AbortController
}

export class McpSessions {
  /** By the id that the app has. */
  readonly #sessions = new Map<string, McpSession>()
  readonly #gate: Gate
  readonly #closed: AbortSignal
  readonly #withTokens: (call: Call) => Promise<Headers> | undefined

  constructor(gate: Gate, closed: AbortSignal, withTokens: (call: Call) => Promise<Headers> | undefined) {
    this.#gate = gate
    this.#closed = closed
    this.#withTokens = withTokens
  }

  /** Takes note of a call that was replayed. */
  note(call: Call, read: () => RecordedRequest, upstream: Upstream, reply: RecordedResponse): void {
    const id = call.headers().get(SESSION_HEADER) ?? reply.headers[SESSION_HEADER]
    if (id === undefined) return
    const request = read()
    const session = this.#sessions.get(id) ?? { unsent: [], ready: Promise.resolve(), stopped: new AbortController() }
    this.#sessions.set(id, session)
    const isStream = call.method === 'GET' && reply.status === 200 && !isStdio(request.url)
    if (isSetup(request) || isStream) session.unsent.push({ call, request, upstream })
    if (call.method === 'DELETE' && session.realId)
      void this.#send(session, { call, request, upstream }).catch(() => {})
  }

  /** The way to send a call that goes live, so that its server is ready for it. */
  prepared(call: Call, upstream: Upstream): Upstream {
    const id = call.headers().get(SESSION_HEADER) ?? ''
    const session = this.#sessions.get(id)
    if (!session) return upstream
    for (const unsent of session.unsent.splice(0))
      session.ready = session.ready.then(() => this.#repeat(session, unsent))
    const { ready, stopped } = session
    return async (signal, headers) => {
      await ready
      stopped.signal.throwIfAborted()
      const sent = withId(headers ?? call.headers(), session.realId)
      const {
        status,
        statusText,
        body,
        headers: received,
      } = await upstream(AbortSignal.any([signal, stopped.signal]), sent)
      return responseOf(hasBody(call.method, status) ? body : null, {
        status,
        statusText,
        headers: withId(received, id),
      })
    }
  }

  async #repeat(session: McpSession, unsent: Unsent): Promise<void> {
    if (session.stopped.signal.aborted) return
    const { request } = unsent
    try {
      const sending = this.#send(session, unsent)
      if (request.method === 'GET') {
        const listening = sending.then((response) => this.#listen(session, unsent, response)).catch(() => {})
        return void (await Promise.race([sending, listening, sleep(LONGEST_HEAD_MS, this.#closed)]))
      }
      const response = await sending
      if (!response.ok) throw new Error(`HTTP ${response.status}`)
      session.realId ??= response.headers.get(SESSION_HEADER) ?? undefined
      for await (const { data } of eventsIn(response)) if (messagesIn(parseJson(data)).some(isResponse)) break
    } catch (error) {
      this.#stop(session, `an MCP call has to go live, and ${mcpInWords(request)} failed (${messageOf(error)}).`)
    }
  }

  async #send(session: McpSession, { call, request, upstream }: Unsent): Promise<Response> {
    const headers = withId((await this.#withTokens(call)) ?? call.headers(), session.realId)
    const send = this.#gate.pass(call, request, upstream, headers)
    if (!send) throw new Error('it was not sent')
    return send(this.#closed)
  }

  /** The app listens to the replayed stream, so it would never answer a request on the real one. */
  async #listen(session: McpSession, { call }: Unsent, response: Response): Promise<void> {
    for await (const { data } of eventsIn(response)) {
      const asked = messagesIn(parseJson(data)).find((it) => isRequest(it) && it.method !== 'ping')
      if (asked)
        return this.#stop(
          session,
          `${this.#gate.nameOf(call)} is replayed, and its server now asks for ${asked.method} on it.`,
        )
    }
  }

  #stop(session: McpSession, problem: string): void {
    if (!this.#closed.aborted) this.#gate.stopForRecording(problem)
    session.stopped.abort(this.#gate.failure)
  }
}

/** The app goes on with the replayed id, and the server with its own. */
function withId(given: Headers, id: string | undefined): Headers {
  const headers = new Headers(given)
  if (id && headers.has(SESSION_HEADER)) headers.set(SESSION_HEADER, id)
  return headers
}
