// Access tokens, when a run that began as a replay goes live. The app's request for a token was replayed, so it holds a
// stand-in. Only once a live call needs the token is that request sent for real, and the call gets the real one:
//
//   app → POST /oauth/token                    replayed: { "access_token": "standin7Kq…" }
//   app → call 1   Bearer standin7Kq…          replayed
//   app → call 2   Bearer standin7Kq…          no match: POST /oauth/token goes live, then call 2 with its token
import type { RecordedRequest, RecordedResponse } from '../../cassette/log.ts'
import { asObject, type JsonObject, parseJson } from '../../core/json/values.ts'
import type { Secrets } from '../../values/secrets/secrets.ts'
import type { Call, Upstream } from '../call.ts'
import type { Gate } from '../record/gate.ts'
import { textOfRequest } from '../record/make-believe.ts'

interface Grant {
  /** The members of the replayed reply that hold a token. */
  tokens: [key: string, token: string][]
  /** The real reply, which is empty if none came. */
  ask(): Promise<JsonObject>
}

export class Tokens {
  readonly #grants: Grant[] = []
  readonly #gate: Gate
  readonly #secrets: Secrets
  readonly #closed: AbortSignal

  constructor(gate: Gate, secrets: Secrets, closed: AbortSignal) {
    this.#gate = gate
    this.#secrets = secrets
    this.#closed = closed
  }

  /** Takes note of a lookup that was replayed, if its reply holds a token. */
  note(call: Call, request: RecordedRequest, upstream: Upstream, reply: RecordedResponse): void {
    const body = asObject(parseJson(Buffer.concat(reply.frames).toString()))
    // Such a server takes back the refresh token that it is sent, and the app would never see the next one.
    if ('refresh_token' in body && textOfRequest(call, request, new Headers()).includes('refresh_token')) return
    const tokens = Object.entries(body).filter(
      (member): member is [string, string] =>
        /token$/i.test(member[0]) && typeof member[1] === 'string' && member[1] !== '',
    )
    let real: Promise<JsonObject> | undefined
    // A later grant may have the same stand-in, and is the one that the app now uses.
    if (tokens.length > 0) this.#grants.unshift({ tokens, ask: () => (real ??= this.#ask(call, request, upstream)) })
  }

  /** The call's headers with real tokens. `undefined` if they hold none that was replayed. */
  renew(call: Call): Promise<Headers> | undefined {
    if (this.#grants.length === 0) return undefined
    const headers = call.headers()
    const uses = [...headers].flatMap(([name, value]) => {
      const isHere = ([, token]: [string, string]) => value === token || value.endsWith(` ${token}`)
      const grant = this.#grants.find(({ tokens }) => tokens.some(isHere))
      const [key, token] = grant?.tokens.find(isHere) ?? []
      return grant && key && token ? { name, scheme: value.slice(0, -token.length), key, grant } : []
    })
    if (uses.length === 0) return undefined
    const renewals = uses.map(async ({ name, scheme, key, grant }) => {
      const real = (await grant.ask())[key]
      if (typeof real === 'string') headers.set(name, scheme + real)
      else this.#gate.stopForRecording(`${this.#gate.nameOf(call)} has to go live, and got no new access token.`)
    })
    return Promise.all(renewals).then(() => headers)
  }

  async #ask(call: Call, request: RecordedRequest, upstream: Upstream): Promise<JsonObject> {
    const send = this.#gate.pass(call, request, upstream)
    const problem = (outcome: string) =>
      this.#gate.stopForRecording(
        `a live call needs a new access token, and ${this.#gate.nameOf(call)} failed (${outcome}).`,
        'Check its credentials first.',
      )
    try {
      const response = await send?.(this.#closed)
      const body = asObject(parseJson((await response?.text()) ?? ''))
      if (response && !response.ok) problem(`HTTP ${response.status}`)
      const tokens = Object.entries(body).filter(([key, value]) => /token$/i.test(key) && typeof value === 'string')
      this.#secrets.learn(tokens.map(([, value]) => value as string))
      return body
    } catch {
      problem('the connection broke')
      return {}
    }
  }
}
