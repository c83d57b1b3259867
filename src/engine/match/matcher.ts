import type { RecordedRequest } from '../../cassette/log.ts'
import { readRequestBody } from '../../cassette/request-body.ts'
import {
  isExactNumber,
  isObject,
  type Json,
  type JsonPath,
  jsonEqual,
  keysOfBoth,
  own,
} from '../../core/json/values.ts'
import type { Bindings } from '../../values/bindings.ts'
import { jsonRewriter, searchable } from '../../values/edit/rewrite.ts'
import { matchText } from '../../values/match-text.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import type { Call } from '../call.ts'
import { type Route, routeOf } from './route.ts'

type Value = Json | undefined

/** The first place where two values differ. */
export interface Unequal {
  path: JsonPath
  recorded: Value
  live: Value
}

/** What has been worked out for one state of the bindings. History comes again with every request. */
interface Memo {
  state: object
  /** The JSON text of recorded parts, as this run would send them. */
  texts: Map<Json, string>
  /** For a recorded text, a live one that is not the same and yet matches. */
  matches: Map<string, string>
}

/** Decides whether a live request is a recorded one: strictly, by content, with placeholders standing for values. */
export class Matcher {
  readonly bindings: Bindings
  /** A body without its ignored paths. */
  readonly compared: (body: Json) => Json
  readonly #ignoredParameters: string[]
  #memo: Memo | undefined

  constructor(bindings: Bindings, ignore: readonly string[] = []) {
    this.bindings = bindings
    this.compared = ignorer(ignore.filter((path) => !path.startsWith('?')))
    this.#ignoredParameters = ignore.filter((path) => path.startsWith('?')).map((path) => path.slice(1))
  }

  /** Binds the request's variables if it matches, and nothing if not. */
  matches(recorded: RecordedRequest, live: LiveRequest): boolean {
    return this.bindings.trial(
      () =>
        this.sameRoute(recorded, live) &&
        (this.#sameText(recorded.json, live.text) || this.same(this.bodyOf(recorded), this.bodyOf(live.read()))),
    )
  }

  route(url: string): Route {
    return routeOf(url, this.#ignoredParameters)
  }

  sameRoute(recorded: RecordedRequest, live: Pick<LiveRequest, 'method' | 'url'>): boolean {
    if (recorded.method !== live.method) return false
    if (recorded.url === live.url) return true
    const [a, b] = [this.route(recorded.url), this.route(live.url)]
    return (a.host === undefined || b.host === undefined || this.same(a.host, b.host)) && this.same(a.target, b.target)
  }

  /** What is compared of a body: its JSON, or else its text. */
  bodyOf({ json, bytes }: RecordedRequest): Value {
    return json === undefined ? bytes && searchable(bytes).text : this.compared(json)
  }

  same(recorded: Value, live: Value): boolean {
    return this.bindings.trial(() => this.firstUnequal(recorded, live) === undefined)
  }

  /** Binds what it passes on the way. */
  firstUnequal(recorded: Value, live: Value): Unequal | undefined {
    if (Array.isArray(recorded) && Array.isArray(live)) {
      for (let i = 0; i < Math.max(recorded.length, live.length); i++) {
        const found = this.firstUnequal(recorded[i], live[i])
        if (found) return { ...found, path: [i, ...found.path] }
      }
      return undefined
    }
    if (isObject(recorded) && isObject(live)) {
      const keyed = Object.keys(recorded).some((key) => key.includes('{{'))
        ? this.#withLiveKeys(recorded, live)
        : recorded
      for (const key of keysOfBoth(keyed, live)) {
        const found = this.firstUnequal(own(keyed, key), own(live, key))
        if (found) return { ...found, path: [key, ...found.path] }
      }
      return undefined
    }
    return this.#sameLeaf(recorded, live) ? undefined : { path: [], recorded, live }
  }

  #sameLeaf(recorded: Value, live: Value): boolean {
    if (typeof recorded !== 'string') return jsonEqual(recorded, live)
    if (typeof live === 'string') return this.#sameString(recorded, live)
    const isNumber = typeof live === 'number' || isExactNumber(live)
    return isNumber && recorded.endsWith(':number}}') && matchText(`"${recorded}"`, JSON.stringify(live), this.bindings)
  }

  #sameString(recorded: string, live: string): boolean {
    if (recorded === live && !recorded.includes('{{')) return true
    if (this.#currentMemo().matches.get(recorded) === live) return true
    const matches = matchText(recorded, live, this.bindings)
    if (matches) this.#currentMemo().matches.set(recorded, live)
    return matches
  }

  #currentMemo(): Memo {
    const { state } = this.bindings
    if (this.#memo?.state !== state) this.#memo = { state, texts: new Map(), matches: new Map() }
    return this.#memo
  }

  /** Keys can hold variables too, as in a map from paths to contents. */
  #withLiveKeys(recorded: Record<string, Value>, live: Record<string, Value>): Record<string, Value> {
    const free = new Set(Object.keys(live))
    return Object.fromEntries(
      Object.entries(recorded).map(([key, value]) => {
        const liveKey = (key.includes('{{') && free.values().find((other) => this.same(key, other))) || key
        free.delete(liveKey)
        return [liveKey, value]
      }),
    )
  }

  /** The short cut: the live text is what `JSON.stringify` makes of the recording. History is stringified only once. */
  #sameText(recorded: Value, live: string | undefined): boolean {
    if (live === undefined || !isObject(recorded)) return false
    let at = 0
    const take = (text: string) => {
      at += text.length
      return live.slice(at - text.length, at) === text
    }
    let lead = '{'
    for (const key in recorded) {
      const member = recorded[key] ?? null
      if (!take(`${lead}${JSON.stringify(key)}:`)) return false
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

  #textOf(part: Json): string {
    const { texts } = this.#currentMemo()
    let text = texts.get(part)
    if (text === undefined) {
      text = JSON.stringify(part)
      if (text.includes('{{')) text = JSON.stringify(jsonRewriter(this.bindings.fillBound)(part))
      texts.set(part, text)
    }
    return text
  }
}

/** A request of this run. Most replays match on its text, so it is parsed only on demand. */
export interface LiveRequest {
  method: string
  url: string
  /** The body as sent, when that may be compared as text. */
  text?: string | undefined
  read(): RecordedRequest
}

export function liveCall({ method, url: { href: url }, body, headers }: Call): LiveRequest {
  let request: RecordedRequest | undefined
  const text = typeof body === 'string' ? body : body?.[0] === 0x7b ? asBuffer(body).toString() : undefined
  return { method, url, text, read: () => (request ??= { method, url, ...readRequestBody(body, headers) }) }
}

export function liveRequest(request: RecordedRequest): LiveRequest {
  return { method: request.method, url: request.url, read: () => request }
}

/** Removes what the `ignore` option names: `a.b`, `a[0].b`, `*` for any one step, and `**` for any number. */
export function ignorer(paths: readonly string[]): (body: Json) => Json {
  const patterns = paths.map((path) => path.replace(/\[(\d+|\*)\]/g, '.$1').split('.'))
  return (body) => without(body, patterns)
}

function without(value: Json, patterns: string[][]): Json {
  if (patterns.length === 0 || !(isObject(value) || Array.isArray(value))) return value
  const members = Object.entries(value).flatMap(([key, member = null]) => {
    const below = patterns.flatMap((pattern) => after(pattern, key))
    return below.some((rest) => rest.length === 0) ? [] : [[key, without(member, below)] as const]
  })
  return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members)
}

/** What is left of a pattern once it has taken the step `key`. */
function after(pattern: string[], key: string): string[][] {
  const [step, ...rest] = pattern
  if (step === '**') return [pattern, ...(rest.length > 0 ? after(rest, key) : [[]])]
  return step === '*' || step === key ? [rest] : []
}
