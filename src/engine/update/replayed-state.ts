// A live call builds on replies that were given long ago. This finds where its provider cannot take them up.
import { type Entry, type Exchange, isExchange } from '../../cassette/log.ts'
import type { Json } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { Bindings } from '../../values/bindings.ts'
import { offsetsOfValue } from '../../values/edit/edits.ts'
import { fingerprint } from '../../values/kinds/kind.ts'
import { type Placeholder, SECRET } from '../../values/placeholders.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { isNotFound, rejectsReasoning, signaturesIn, stateNamedIn } from '../../wire/server-state.ts'
import type { Call } from '../call.ts'

export class ReplayedState {
  readonly #replayed: () => Entry[]
  readonly #bindings: Bindings
  readonly #signatures = new Set<string>()

  /** `replayed` gives the entries that have been, in order. */
  constructor(replayed: () => Entry[], bindings: Bindings) {
    this.#replayed = replayed
    this.#bindings = bindings
  }

  /** Why a call must not even be tried. This completes a sentence about it. */
  whyNotSent(call: Call, body: Json | undefined): string | undefined {
    const grown = stateNamedIn(call.url, call.headers(), body).find(({ id, grows }) => grows && this.#wasIssued(id))
    if (grown) return `would add to ${excerpt(grown.id)}, which its server still holds as the old recording left it`
    const unchecked = signaturesIn(body).filter((signature) => !this.#signatures.has(signature))
    for (const signature of unchecked) {
      this.#signatures.add(signature)
      const name = this.#changedValueUnder(signature)
      if (name)
        return `would send back signed reasoning that the replay has changed, by filling in this run's {{${name}}}`
    }
    return undefined
  }

  /** Why a live exchange failed, if a recording from the start would not have. */
  whyFailed(call: Call, exchange: Exchange): string | undefined {
    const error = errorOf(exchange)
    if (!error) return undefined
    const { status, message } = error
    const said = `(HTTP ${exchange.response.status}: ${excerpt(message, 160)})`
    if (rejectsReasoning(status, message) && this.#replayed().length > 0) {
      return `sent back replayed reasoning, which its server no longer takes ${said}`
    }
    const credentials = status === 401 || status === 403 ? credentialsOf(call) : []
    if (credentials.some((token) => this.#wasIssued(token)))
      return `has a token from a replayed reply, which was refused ${said}`
    if (!isNotFound(status, message)) return undefined
    const named = stateNamedIn(call.url, call.headers(), exchange.request.json).filter(({ id }) => this.#wasIssued(id))
    const gone = named.find(({ id }) => message.includes(id)) ?? named[0]
    return gone && `needs ${excerpt(gone.id)}, from a replayed reply, and its server no longer has that ${said}`
  }

  /** Whether a replayed reply or result had this id before the app did. */
  #wasIssued(id: string): boolean {
    const holds = (text: string) => offsetsOfValue(id, text).length > 0
    const first = this.#replayed().find((entry) => holds(textOfOutcome(entry)))
    return (
      first !== undefined &&
      !holds(JSON.stringify(isExchange(first) ? [first.request.url, first.request.json] : first.args))
    )
  }

  /** The name of a placeholder in the reasoning with this signature whose value is not the recorded one. */
  #changedValueUnder(signature: string): string | undefined {
    const mayDiffer = this.#replayed().filter((entry): entry is Exchange => isExchange(entry) && !entry.verbatim)
    const signed = mayDiffer.find((exchange) => textOfOutcome(exchange).includes(signature))
    const wire = signed && wireOf(signed.request)
    const outcome = wire && outcomeOf(wire, signed.response)
    if (!outcome || outcome instanceof ProviderError) return undefined
    return this.#bindings.placeholdersIn(outcome.reasoning ?? '').find((found) => !this.#isAsRecorded(found))?.name
  }

  /** Nothing is kept of a secret's value. One that this run has is taken to be the same, and a stand-in is stopped later. */
  #isAsRecorded(found: Placeholder): boolean {
    if (found.escaped || found.name.startsWith(SECRET)) return true
    const bindings = this.#bindings
    // A date's mark is the day itself.
    const own = [fingerprint(bindings.boundText(found) ?? '', found.form), bindings.boundTo(found.name)?.value]
    return bindings.marksOf(found.name).some((mark) => own.includes(mark))
  }
}

/** Also those that are too plain to have been taken for secrets, and so were stored as they were. */
function credentialsOf(call: Call): string[] {
  const headers = [...call.headers()].filter(([name]) => /auth|token|key|session/.test(name))
  return headers.flatMap(([, value]) => /\S{4,}$/.exec(value) ?? [])
}

function textOfOutcome(entry: Entry): string {
  if (!isExchange(entry)) return JSON.stringify(entry.result ?? null)
  return [...Object.values(entry.response.headers), Buffer.concat(entry.response.frames)].join('\n')
}

/** A stream may report its error inside a 200. */
function errorOf({ request, response }: Exchange): { status: number; message: string } | undefined {
  const wire = wireOf(request)
  const outcome = wire && outcomeOf(wire, response)
  if (outcome instanceof ProviderError && response.status > 0 && response.end !== 'reset') {
    return { status: Math.max(response.status, 400), message: outcome.message }
  }
  return response.status >= 400
    ? { status: response.status, message: Buffer.concat(response.frames).toString() }
    : undefined
}
