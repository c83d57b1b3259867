// The last check before anything goes live, and the words for a run that cannot.

import type { RecordedRequest } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { testEnvironment } from '../../core/realm.ts'
import { excerpt, shownPath } from '../../core/text/printable.ts'
import type { Bindings } from '../../values/bindings.ts'
import { SECRET } from '../../values/placeholders.ts'
import { credentialsInHeaders } from '../../values/secrets/credentials.ts'
import { DECLARED } from '../../values/secrets/secrets.ts'
import { DUMMY_KEY, vendorOf } from '../../wire/vendors.ts'
import type { Call, Upstream } from '../call.ts'
import { isLoopback } from '../match/route.ts'
import type { SessionSettings } from '../settings.ts'
import { makeBelieveIn, textOfRequest, withoutDummyKey } from './make-believe.ts'

export class Gate {
  /** Once the run has been stopped, nothing more is paid for. */
  failure: RespoolError | undefined
  readonly #settings: SessionSettings
  readonly #bindings: Bindings
  readonly #refused: (error: RespoolError) => void

  constructor(settings: SessionSettings, bindings: Bindings, refused: (error: RespoolError) => void) {
    this.#settings = settings
    this.#bindings = bindings
    this.#refused = refused
  }

  /** Stops the run if another has recorded to its file, so that this one could not be saved. */
  claimFile(): void {
    try {
      this.#settings.claim?.take()
    } catch (error) {
      if (!(error instanceof RespoolError)) throw error
      this.failure ??= error
      this.#refused(error)
    }
  }

  /** Gives the way to send a call with these headers, or `undefined` if the run has been stopped. */
  pass(call: Call, request: RecordedRequest, upstream: Upstream, replaced?: Headers): Upstream | undefined {
    if (this.#settings.policy.isScripted) return upstream
    const given = replaced ?? call.headers()
    // A dummy is left out if a real key goes beside it, or if the server is on this machine and may well need none.
    const rest = withoutDummyKey(given)
    const hasKey = rest !== undefined && credentialsInHeaders(rest).length > 0
    const keyless = hasKey || isLoopback(call.url.hostname) ? rest : undefined
    const text = textOfRequest(call, request, keyless ?? given)
    if (text.includes(DUMMY_KEY)) this.#stopForKey(call, 'Nothing was sent.')
    else this.check(text, this.nameOf(call))
    if (this.failure) return undefined
    return async (signal) => {
      const response = await upstream(signal, keyless ?? replaced)
      if (keyless && !hasKey && [401, 403].includes(response.status))
        this.#stopForKey(call, `It got HTTP ${response.status}.`)
      return response
    }
  }

  /** Stops the run if `text`, which `subject` is about to be given, holds what only a replay could have made up. */
  check(text: string, subject: string): void {
    const found = makeBelieveIn(text, this.#bindings)
    if (!found) return
    const isDeclared = found.name.startsWith(`${SECRET}.${DECLARED}`)
    const variable = /^secret\.([A-Z][A-Z\d_]*)(?:\.part\d+)?$/.exec(found.name)?.[1]
    const alternative = isDeclared ? 'Or declare that secret, as the recording did.' : variable && `Or set ${variable}.`
    const what = found.isSecret
      ? `a stand-in for a secret that a replayed cassette does not store (${found.name === SECRET ? 'unnamed' : found.name})`
      : `the placeholder {{${found.name}}}, for which this run has no value`
    this.stopForRecording(`${subject} would be given ${what}. Nothing was sent.`, alternative)
  }

  /** For a wrapped tool's own request, which passes by the cassette. If it must not go, stops the run and gives the error. */
  checkToolRequest(target: string, headers: Iterable<[string, string]>): RespoolError | undefined {
    const text = [target, ...Array.from(headers, ([, value]) => value)].join('\n')
    const stopped = (what: string) => `a wrapped tool ran for real, and put ${what} in a request. That was not sent.`
    if (text.includes(DUMMY_KEY)) this.stop(`${stopped('a dummy key')}\n  Set the provider's key and run this again.`)
    else if (makeBelieveIn(text, this.#bindings)) this.stopForRecording(stopped('a replayed token'))
    else return undefined
    return this.failure
  }

  /** Fails the run, even if the app carries on. */
  stop(problem: string): void {
    const { secrets } = this.#bindings
    secrets.catchUp()
    this.failure ??= new RespoolError('refused', secrets.scrub(`${shownPath(this.#settings.path)}: ${problem}`))
    this.#refused(this.failure)
  }

  /** For a run that only a recording from the start can complete. */
  stopForRecording(problem: string, alternative?: string): void {
    this.stop(
      `${problem}\n  Record this one afresh:   ${this.#settings.advice.record}${alternative ? `\n  ${alternative}` : ''}`,
    )
  }

  /** The query and the login are left out, since either may hold a key. */
  nameOf({ method, url }: Call): string {
    return `${method} ${excerpt(url.host + url.pathname, 120)}`
  }

  #stopForKey(call: Call, outcome: string): void {
    const isDummy = (name: string) => (testEnvironment()[name] ?? DUMMY_KEY) === DUMMY_KEY
    const [first] = vendorOf(call.method, call.url.pathname, call.headers())?.keyVariables.filter(isDummy) ?? []
    const set = `Set the provider's key${first ? `, such as ${first},` : ''} and run this again.`
    const elsewhere = `If the program finds its key elsewhere, ${this.#settings.advice.withoutDummyKeys}.`
    this.stop(`${this.nameOf(call)} has to go live, and no key is set. ${outcome}\n  ${set}\n  ${elsewhere}`)
  }
}
