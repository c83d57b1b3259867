// Where the requests inside `withScript` go. Its session is one that goes live, with the script in place of the network.
//
//   a model call on a wire            the script answers it
//   any other paid call               is refused, and fails the run
//   another request to a vendor       is refused, since an agent may well do without a list of models or a token count
//   telemetry                         gets the reply that its client expects
//   all the rest                      goes where it would have gone: to the cassette around the script, or the network

import { readRequestBody } from '../cassette/request-body.ts'
import { RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json/values.ts'
import { excerpt, plural } from '../core/text/printable.ts'
import type { Call, Handle } from '../engine/call.ts'
import { adviceFor } from '../engine/explain/advice.ts'
import { isLoopback } from '../engine/match/route.ts'
import { POLICIES } from '../engine/policy.ts'
import { refusal } from '../engine/replay/miss-reply.ts'
import { acceptedSocket } from '../engine/response-body.ts'
import { Session } from '../engine/session.ts'
import { sendUnrecorded } from '../engine/side-traffic.ts'
import { shownUrl } from '../transport/http/message.ts'
import { currentOwner, type Scope, scopeBehind, scopeOf, sessionBehind } from '../transport/scope.ts'
import type { Wire } from '../wire/contract.ts'
import { jsonText } from '../wire/model/messages.ts'
import type { Message } from '../wire/model/request.ts'
import { isChatBody, isModelCall, isModelTraffic, type Sent } from '../wire/model-traffic.ts'
import { TOKEN_COUNT_PATH } from '../wire/paid-endpoints.ts'
import { type WireName, wireOf } from '../wire/registry.ts'
import type { ScriptPlayer } from '../wire/scripted/script.ts'
import { isTelemetry, telemetryReply } from '../wire/side-traffic.ts'
import { OPEN } from '../wire/sockets/messages.ts'
import { protocolOf } from '../wire/sockets/protocols.ts'
import { isVendorHost } from '../wire/vendors.ts'
import { type CassetteOptions, isCaptured } from './options.ts'

/** How many calls or replies a failure lists. */
const LISTED = 10

class ScriptSession extends Session {
  /** That of the cassette around the script. */
  outer: Session | undefined

  override scrub(text: string): string {
    return super.scrub(this.outer?.scrub(text) ?? text)
  }
}

export class ScriptScope implements Scope {
  readonly goesLive = false
  readonly session: ScriptSession
  readonly #player: ScriptPlayer
  readonly #outer: Scope | undefined

  /** Make it in the async context of `withScript`'s caller. */
  constructor(player: ScriptPlayer, options: Pick<CassetteOptions, 'capture' | 'hosts'>) {
    const outer = scopeOf(currentOwner())
    const outerSession = outer && sessionBehind(outer)
    const inherited = scopeBehind(outer)?.capture
    const capture = (url: URL) => {
      const chosen = inherited?.(url)
      // What a cassette lets pass to another machine may be a real model.
      return options.capture?.(url) ?? (chosen || isLoopback(url.hostname) ? chosen : undefined)
    }
    this.#player = player
    this.#outer = outer
    this.session = new ScriptSession({
      path: 'The script',
      policy: POLICIES.script,
      recording: { entries: [], variables: {} },
      root: process.cwd(),
      advice: adviceFor(),
      hosts: [...(outerSession?.hosts ?? []), ...(options.hosts ?? [])],
      capture: (options.capture ?? inherited) && capture,
      captures: (url, sent) => isCaptured(url, { capture }, sent),
    })
    this.session.outer = outerSession
  }

  delegate(): Scope {
    return this.session
  }

  captures(url: URL, sent?: Sent): boolean {
    return this.session.captures(url, sent)
  }

  refused(error: RespoolError): void {
    this.session.refused(error)
  }

  readonly handle: Handle = async (call, upstream) => {
    const { method, url } = call
    const body = readRequestBody(call.body, call.headers)
    const wire = wireOf({ method, url, ...body })
    if (wire) return this.session.handle(call, (signal) => this.#reply(wire, call, body.json, signal))
    if (method === OPEN && protocolOf(call)?.calls) return this.session.handle(call, async () => acceptedSocket(null))

    const sent = { method, headers: call.headers, body: () => body }
    const request = { ...sent, url }
    if (isTelemetry(request)) return telemetryReply(request)
    const isPaid = (method === 'POST' || method === OPEN) && (isModelCall(url, sent) || isChatBody(body.json))
    if (isPaid || isModelTraffic(url, sent) || isVendorHost(url)) {
      const problem = `a script answers only chat calls, and ${method} ${shownUrl(url)} is none. Nothing was sent.`
      if (!isPaid || TOKEN_COUNT_PATH.test(url.pathname)) return refusal(problem)
      const advice = 'Stub that call, or record this test in a cassette.'
      return this.#fail(new RespoolError('miss', problem), advice)
    }
    return this.#outer?.captures(url, sent) ? this.#outer.handle(call, upstream) : sendUnrecorded(call, upstream)
  }

  /** Throws if the run has left replies unused. */
  checkUnused(): void {
    const { unused, requests } = this.#player
    if (unused.length === 0) return
    const total = requests.length + unused.length
    const left = unused
      .slice(0, LISTED)
      .map((it, i) => `  ${requests.length + i + 1}. ${this.#shown(JSON.stringify(it))}`)
    const headline = `the run made ${plural(requests.length, 'model call')}, and left ${unused.length} of the script's ${total} ${total === 1 ? 'reply' : 'replies'} unused.`
    throw new RespoolError('unused', `withScript: ${headline}\n\nUnused:\n${left.join('\n')}${this.#callsSoFar()}`)
  }

  async #reply(wire: Wire<WireName>, call: Call, json: Json | undefined, signal: AbortSignal): Promise<Response> {
    const replying = this.#player.reply(wire, call.url, Object.fromEntries(call.headers()), json)
    const reply = await untilAborted(
      replying.catch((error: RespoolError) => this.#fail(error, '', wire)),
      signal,
    )
    return reply instanceof Response ? reply : new Response(ReadableStream.from(reply.frames), reply)
  }

  /** Fails the run, even if the app swallows the error that this gives it. */
  #fail({ code, message, cause }: RespoolError, advice: string, wire?: Wire): Response {
    const problem = this.session.scrub(message)
    const whole = `withScript: ${problem}${advice && `\n${advice}`}${this.#callsSoFar()}`
    this.refused(new RespoolError(code, whole, cause === undefined ? {} : { cause }))
    return refusal(problem, wire)
  }

  #callsSoFar(): string {
    const lines = this.#player.requests
      .map(({ messages }, i) => `  ${i + 1}. ${this.#shown(described(messages.at(-1)))}`)
      .slice(-LISTED)
    return lines.length > 0 ? `\n\nThe last message of each call:\n${lines.join('\n')}` : ''
  }

  /** Secrets go first, since half of one would not be recognised. */
  #shown(text: string): string {
    return excerpt(this.session.scrub(text), 160)
  }
}

function described(message: Message | undefined): string {
  if (message?.role !== 'tool') return message ? `${message.role}: ${message.content ?? ''}` : '(none)'
  return message.results.map(({ name, content }) => `result of ${name ?? 'a tool'}: ${jsonText(content)}`).join(', ')
}

/** A script's function may never answer, to test a time-out. */
function untilAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    signal.addEventListener('abort', () => reject(signal.reason), { once: true })
    promise.then(resolve, reject)
  })
}
