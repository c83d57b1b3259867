// Whether recording again gave the same run, so that the old file can stay and a review has nothing to read.
// Both sides are compared as they are stored. A new mask, variable or header therefore shows as a difference by itself.
import { lastingHeaders } from '../../cassette/headers.ts'
import { type Entry, type Exchange, isExchange, type Recording } from '../../cassette/log.ts'
import { requestRewriter } from '../../cassette/rewrite.ts'
import { type Json, jsonEqual } from '../../core/json/values.ts'
import { PrefixTree } from '../../core/text/prefix-tree.ts'
import { editAt, type Finder, standsAlone } from '../../values/edit/edits.ts'
import { jsonRewriter } from '../../values/edit/rewrite.ts'
import type { Wire } from '../../wire/contract.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { stableFormOf } from '../../wire/reply/stable-form.ts'
import type { Matcher } from '../match/matcher.ts'
import { Queue } from '../match/queue.ts'
import { isSameOrder } from '../order/steps.ts'
import { SideTraffic } from '../side-traffic.ts'

/** A prompt that holds a temporary folder's name costs a few tokens more or less each time. */
const TOKEN_DRIFT = 0.1

/** `matcher` says which parts of a request count. Parallel calls may have begun in another order, but must end in the same. */
export function isSameRun(old: Recording, fresh: Recording, matcher: Matcher): boolean {
  const names = ({ variables }: Recording) => Object.keys(variables).sort()
  if (old.entries.length !== fresh.entries.length || !jsonEqual(names(old), names(fresh))) return false
  if (!jsonEqual({ ...old.rules }, { ...fresh.rules })) return false
  if (fresh.test && !jsonEqual(old.test, fresh.test)) return false

  const ids = new IssuedIds()
  const [withOldIds, withOldIdsInArguments] = [requestRewriter(ids.find), jsonRewriter(ids.find)]
  const askedFor = (entry: Entry, isFresh = false): Json => {
    if (!isExchange(entry)) return [entry.name, isFresh ? withOldIdsInArguments(entry.args) : entry.args]
    const request = isFresh ? withOldIds(entry.request) : entry.request
    return [request.method, matcher.route(request.url), request.headers ?? null, matcher.bodyOf(request) ?? null]
  }

  const queue = new Queue(old.entries.map((entry) => askedFor(entry)))
  const pairs = new Map<Entry, Entry>()
  const optional = new SideTraffic(fresh.rules?.sideTraffic).optionalIn(fresh.entries)
  const hasSameEntries = fresh.entries.every((entry) => {
    const asked = askedFor(entry, true)
    const recorded = old.entries[queue.take((it) => jsonEqual(it, asked)) ?? -1]
    if (recorded && !optional.has(entry)) pairs.set(entry, recorded)
    return recorded !== undefined && sameOutcome(recorded, entry, ids)
  })
  return hasSameEntries && isSameOrder(old.entries, fresh.entries, pairs)
}

/** For each id that a model's server issued this time, the one that it issued before. */
class IssuedIds {
  readonly #old = new Map<string, string>()
  readonly #search = new PrefixTree<string>()

  /** Says whether that agrees with the pairs so far. */
  pair(id: string, oldId: string): boolean {
    if (this.#old.has(id) || id === oldId) return (this.#old.get(id) ?? oldId) === oldId
    this.#old.set(id, oldId)
    if (id !== '') this.#search.add(id, oldId)
    return true
  }

  /** Puts the old ids in place of the new. */
  readonly find: Finder = (text, place) => {
    const whole = this.#old.get(text)
    if (whole !== undefined && place !== 'number') return [editAt(0, text.length, () => whole)]
    return (place === 'text' ? this.#search.findIn(text) : [])
      .filter(({ start, length }) => standsAlone(text, start, start + length))
      .map(({ start, length, item }) => editAt(start, length, () => item))
  }
}

function sameOutcome(old: Entry, fresh: Entry, ids: IssuedIds): boolean {
  if (!jsonEqual(outline(old), outline(fresh))) return false
  if (!isExchange(old) || !isExchange(fresh)) return true
  const wire = wireOf(fresh.request)
  // Outside a model's reply nothing tells an id that was made up from one that is data.
  if (!wire) return Buffer.concat(old.response.frames).equals(Buffer.concat(fresh.response.frames))
  const formOf = ({ response }: Exchange) => stableFormOf(wire, response.headers['content-type'], response.frames)
  const [before, after] = [formOf(old), formOf(fresh)]
  if (!jsonEqual(before.content, after.content) || before.issued.length !== after.issued.length) return false
  return after.issued.every((id, i) => ids.pair(id, before.issued[i] as string)) && similarUsage(wire, old, fresh)
}

/** All of an outcome but a reply's body. */
function outline(entry: Entry): Json {
  if (!isExchange(entry)) return { result: entry.result, error: entry.error, unfinished: entry.unfinished }
  const { status, statusText, frames, end, unread } = entry.response
  const headers = lastingHeaders(entry.response.headers, frames.length > 0)
  return { status, statusText, headers, end, unread, accepted: entry.accepted }
}

function similarUsage(wire: Wire, ...sides: [Exchange, Exchange]): boolean {
  const [before = [], after = []] = sides.map(({ response }) => {
    const outcome = outcomeOf(wire, response)
    return Object.values((outcome instanceof ProviderError ? null : outcome.usage) ?? {}).map(Number)
  })
  const isNear = (count: number, i: number) => Math.abs((after[i] as number) - count) <= TOKEN_DRIFT * count
  return before.length === after.length && before.every(isNear)
}
