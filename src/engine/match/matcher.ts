// Decides whether a request of this run is a recorded one. A recorded request is a template: its placeholders stand for
// this run's values, and everything else must be equal.
//
//   recorded  { "content": "Open {{tmp1}}/a.js" }
//   live      { "content": "Open /tmp/app-Xq3Zr9/a.js" }     matches, and binds tmp1 to /tmp/app-Xq3Zr9
//
// The live request is never normalised, since that would turn a fixture's path into a variable on some machines only.

import type { RecordedRequest } from '../../cassette/log.ts'
import { type Comparison, type Difference, differences, firstDifference } from '../../core/json/differences.ts'
import { isNumber, isObject, type Json, type JsonObject, jsonEqual } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import type { Bindings } from '../../values/bindings.ts'
import { jsonRewriter, searchable } from '../../values/edit/rewrite.ts'
import { changedTokens } from '../../values/learn/tokens.ts'
import { matchText } from '../../values/match-text.ts'
import { withoutIds } from '../../wire/mcp/ids.ts'
import { messagesSent } from '../../wire/mcp/messages.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import { wireOf, withoutBookkeeping } from '../../wire/registry.ts'
import type { ContentRequest, HttpRequest, LiveRequest } from './live-request.ts'
import { type Route, routeOf } from './route.ts'

type Value = Json | undefined

/** Gives what is compared of a JSON body, on both sides. */
export type Normalise = (request: RecordedRequest, body: Json) => Json

/** What has been worked out while no binding was undone or replaced. History comes again with every request. */
interface Memo {
  epoch: number
  /** The JSON text of recorded parts, as this run would send them. A part that has an unbound placeholder has none. */
  texts: Map<Json, string>
  /** For a recorded text, a live one that is not the same and yet matches. */
  matches: Map<string, string>
}

export class Matcher {
  readonly bindings: Bindings
  /** It passes over single tokens, as `respool learn` does. This is only for explaining what else differs. */
  readonly isLenient: boolean
  readonly #normalise: Normalise | undefined
  readonly #comparison: Comparison = {
    sameLeaf: (recorded, live) => this.#sameLeaf(recorded, live),
    pairKeys: (recorded, live) => this.#withLiveKeys(recorded, live),
  }
  #memo: Memo | undefined

  constructor(bindings: Bindings, normalise?: Normalise, isLenient = false) {
    this.bindings = bindings
    this.isLenient = isLenient
    this.#normalise = normalise
  }

  /** A copy, whose later bindings are its own. */
  fork(isLenient = this.isLenient): Matcher {
    const { bodyOf, modelRequestOf } = this
    return Object.assign(new Matcher(this.bindings.fork(), this.#normalise, isLenient), { bodyOf, modelRequestOf })
  }

  /** Binds the request's variables if it matches, and nothing if not. */
  matches(recorded: RecordedRequest, live: LiveRequest): boolean {
    if (live.kind === 'content') {
      const sides = this.contentSides(recorded, live)
      return sides !== undefined && this.same(...(sides as unknown as [Json, Json]))
    }
    return this.bindings.trial(
      () =>
        this.sameRoute(recorded, live) &&
        (recorded.headers === undefined || this.headerDifference(recorded.headers, live.headers()) === undefined) &&
        (this.#spells(recorded.json, live) || this.same(this.bodyOf(recorded), this.bodyOf(live.read()))),
    )
  }

  /** What is compared of the two sides when a request is given by its content. `undefined` if they cannot match. */
  contentSides(recorded: RecordedRequest, live: ContentRequest): [ModelRequest, ModelRequest] | undefined {
    const sent = live.inPlaceOf(recorded)
    const [a, b] = sent ? [this.modelRequestOf(recorded), this.modelRequestOf(sent)] : []
    return a && b && [live.compared(a), live.compared(b)]
  }

  /** All that is compared of the two sides, as one value each. `undefined` if they cannot match. */
  sidesOf(recorded: RecordedRequest, live: LiveRequest): [Json, Json] | undefined {
    if (live.kind === 'content') return this.contentSides(recorded, live) as [Json, Json] | undefined
    const sent = live.read()
    const [a, b] = [recorded, sent].map(({ url }) => this.route(url)) as [Route, Route]
    if (recorded.method !== sent.method || !(a.host === undefined || b.host === undefined || this.same(a.host, b.host)))
      return undefined
    if (recorded.headers && this.headerDifference(recorded.headers, live.headers())) return undefined
    const targets = this.sameRoute(recorded, sent) ? ['', ''] : [a.target, b.target]
    return [recorded, sent].map((request, i) => [targets[i], this.bodyOf(request) ?? null]) as [Json, Json]
  }

  route(url: string, credentials?: string[]): Route {
    return routeOf(url, this.bindings.run.ignored.parameters, credentials)
  }

  sameRoute(recorded: RecordedRequest, live: Pick<RecordedRequest, 'method' | 'url'>): boolean {
    if (recorded.method !== live.method) return false
    if (recorded.url === live.url && !live.url.includes('{{')) return true
    const a = this.route(recorded.url)
    const b = this.route(live.url, Object.keys(a.credentials))
    const sameHost = a.host === undefined || b.host === undefined || this.same(a.host, b.host)
    const fits = ([name, value]: [string, string]) => !b.credentials[name] || this.same(value, b.credentials[name])
    return sameHost && this.same(a.target, b.target) && Object.entries(a.credentials).every(fits)
  }

  headerDifference(recorded: Record<string, string>, live: Record<string, string>): Difference | undefined {
    const { ignored } = this.bindings.run
    return this.firstDifference(ignored.otherHeaders(recorded), ignored.otherHeaders(live))
  }

  /** What is compared of a body: its JSON, or else its text. */
  bodyOf = oncePerObject((request: RecordedRequest): Value => {
    const { json, bytes } = request
    if (json === undefined) return bytes && searchable(bytes).text
    const stored = withoutBookkeeping(request, json)
    const body = this.bindings.run.ignored.removed(messagesSent(request).length > 0 ? withoutIds(stored) : stored)
    return this.#normalise?.(request, body) ?? body
  })

  /** The same for a model call, in no vendor's terms. */
  modelRequestOf = oncePerObject((request: RecordedRequest): ModelRequest | undefined => {
    const [wire, body] = [wireOf(request), this.bodyOf(request)]
    return wire && isObject(body) ? wire.readRequest(new URL(request.url), body, request.headers) : undefined
  })

  same(recorded: Value, live: Value): boolean {
    return this.bindings.trial(() => this.firstDifference(recorded, live) === undefined)
  }

  /** Binds what it passes on the way. */
  firstDifference(recorded: Value, live: Value): Difference | undefined {
    return firstDifference(recorded, live, this.#comparison)
  }

  differences(recorded: Value, live: Value): Difference[] {
    return differences(recorded, live, this.#comparison)
  }

  #sameLeaf(recorded: Value, live: Value): boolean {
    if (typeof recorded !== 'string')
      return jsonEqual(recorded, live) || (this.isLenient && isNumber(recorded) && isNumber(live))
    if (typeof live === 'string') return this.#sameString(recorded, live)
    return (
      isNumber(live) &&
      recorded.endsWith(':number}}') &&
      matchText(`"${recorded}"`, JSON.stringify(live), this.bindings)
    )
  }

  #sameString(recorded: string, live: string): boolean {
    if (recorded === live && !recorded.includes('{{')) return true
    if (this.#currentMemo().matches.get(recorded) === live) return true
    const matches =
      matchText(recorded, live, this.bindings) ||
      (this.isLenient && changedTokens(recorded, live, '', this.bindings) !== undefined)
    if (matches) this.#currentMemo().matches.set(recorded, live)
    return matches
  }

  #currentMemo(): Memo {
    const { epoch } = this.bindings
    if (this.#memo?.epoch !== epoch) this.#memo = { epoch, texts: new Map(), matches: new Map() }
    return this.#memo
  }

  /** Keys can hold variables too, as in a map from paths to contents. */
  #withLiveKeys(recorded: JsonObject, live: JsonObject): JsonObject {
    const varies = (key: string) => key.includes('{{') || this.bindings.encoded.storedIn(key).length > 0
    if (!Object.keys(recorded).some(varies)) return recorded
    const free = new Set(Object.keys(live))
    return Object.fromEntries(
      Object.entries(recorded).map(([key, value]) => {
        const liveKey = (varies(key) && free.values().find((other) => this.same(key, other))) || key
        free.delete(liveKey)
        return [liveKey, value]
      }),
    )
  }

  #spells(recorded: Value, live: HttpRequest): boolean {
    if (!this.#sameText(recorded, live.text)) return false
    live.spells = recorded
    return true
  }

  /** The short cut: the live text is what `JSON.stringify` makes of the recording. History is stringified only once. */
  #sameText(recorded: Value, live: string | undefined): boolean {
    if (live === undefined || !isObject(recorded)) return false
    let at = 0
    const take = (text: string | undefined) => {
      if (text === undefined) return false
      at += text.length
      return live.slice(at - text.length, at) === text
    }
    let lead = '{'
    for (const key in recorded) {
      const member = recorded[key] ?? null
      if (key.includes('{{') || !take(`${lead}${JSON.stringify(key)}:`)) return false
      lead = ','
      if (!Array.isArray(member) || member.length === 0) {
        if (!take(this.#textOf(member))) return false
      } else if (
        !member.every((item, i) => live[at++] === (i === 0 ? '[' : ',') && take(this.#textOf(item))) ||
        !take(']')
      ) {
        return false
      }
    }
    return take('}') && at === live.length
  }

  #textOf(part: Json): string | undefined {
    const { texts } = this.#currentMemo()
    let text = texts.get(part)
    if (text !== undefined) return text
    text = JSON.stringify(part)
    if (text.includes('{{')) {
      const { bindings } = this
      if (bindings.placeholdersIn(text).some((found) => bindings.boundText(found) === undefined)) return undefined
      text = JSON.stringify(jsonRewriter(bindings.fillBound)(part))
    }
    texts.set(part, text)
    return text
  }
}
