// The recording that an update stores. Kept entries stay as the file had them, and live ones are redacted so as to fit in:
//
//   kept   call 1   [ "Read {{tmp1}}/a.js at {{time1}}" ]
//   live   call 2   [ "Read /tmp/app-k82LmQ/a.js at 09:30", …new messages ]
//
// The first message of call 2 matches that of call 1, so it is stored with that very text, and the file has it once.
import { type Entry, exchangesOf, isExchange, type Recording } from '../../cassette/log.ts'
import { blanked, Redactor } from '../../cassette/redact.ts'
import { entryRewriter } from '../../cassette/rewrite.ts'
import { isObject, type Json } from '../../core/json/values.ts'
import type { Bindings } from '../../values/bindings.ts'
import type { Finder } from '../../values/edit/edits.ts'
import { SECRET } from '../../values/placeholders.ts'
import { isDummy } from '../../values/secrets/evidence.ts'
import type { RedactedLog } from '../log.ts'
import type { Matcher } from '../match/matcher.ts'

/** `entries` are in their final order. `original` is left as it is. */
export function updatedRecording(
  entries: readonly Entry[],
  isLive: (entry: Entry) => boolean,
  source: Recording,
  original: Matcher,
): RedactedLog {
  const matcher = original.fork()
  const { bindings } = matcher
  const [live, kept] = [entries.filter(isLive), entries.filter((entry) => !isLive(entry))]
  const keptIds = new Set(kept.map(({ id }) => id))
  const dropped = source.entries.filter(({ id }) => !keptIds.has(id))
  const inUse = namesIn(kept, bindings)
  // A placeholder inside base64 is not seen here, so with those no name is given up.
  const unused = bindings.encoded.isEmpty ? namesIn(dropped, bindings).difference(inUse) : new Set<string>()
  bindings.keepOnly(Object.keys(source.variables).filter((name) => !unused.has(name)))
  learnMatchedSecrets(source, bindings)

  const redactor = new Redactor(live, bindings)
  const history = new StoredParts(kept, matcher)
  const stored = entries.map((entry) => (isLive(entry) ? history.redact(entry, redactor) : entry))
  const { variables, ...recording } = redactor.recordingOf(stored)

  // A value that is made anew for each run would add a mark with every update, for two branches to disagree on.
  const isPerRun = (name: string) =>
    name.startsWith(SECRET) || bindings.run.declared.owns(name) || /^(?!today).*\d$/.test(name)
  const names = new Set([
    ...Object.keys(source.variables).filter((name) => name in variables),
    ...Object.keys(variables),
  ])
  const marksOf = (name: string) => (inUse.has(name) && isPerRun(name) && source.variables[name]) || variables[name]
  const marks = Object.fromEntries([...names].map((name) => [name, marksOf(name) as string]))
  return { recording: { test: source.test, ...recording, variables: marks }, bindings }
}

function namesIn(entries: readonly Entry[], bindings: Bindings): Set<string> {
  const names = new Set<string>()
  const note: Finder = (text) => {
    for (const { name } of bindings.placeholdersIn(text)) names.add(name)
    return []
  }
  entries.forEach(entryRewriter({ request: note, reply: note, result: note }))
  return names
}

/** What stood where the recording has a secret is one, though the call that gave it away then may not have run now. */
function learnMatchedSecrets({ variables }: Recording, bindings: Bindings): void {
  const { secrets } = bindings
  secrets.catchUp()
  for (const name of Object.keys(variables).filter((it) => it.startsWith(`${SECRET}.`))) {
    const value = bindings.withheldFrom(name) ?? bindings.boundTo(name)?.value
    if (!value || isDummy(value) || secrets.values.includes(value)) continue
    secrets.learn([value], { name: name.slice(SECRET.length + 1), isLasting: false })
  }
}

/** The parts of the kept requests, by their place in a body. A part is a member, or an item of a member that is a list. */
class StoredParts {
  readonly #byPlace = new Map<string, Set<Json>>()
  /** For a live part, the stored one that it matches. Requests share their history, so each is compared once. */
  readonly #found = new Map<Json, Json | undefined>()
  readonly #matcher: Matcher

  constructor(kept: readonly Entry[], matcher: Matcher) {
    this.#matcher = matcher
    for (const { request } of exchangesOf({ entries: [...kept] })) {
      mapParts(request.json, (part, place) => {
        // Any one token would match a bare placeholder, whatever it is doing there.
        if (typeof part === 'object') this.#byPlace.set(place, (this.#byPlace.get(place) ?? new Set()).add(part))
        return part
      })
    }
  }

  redact(entry: Entry, redactor: Redactor): Entry {
    if (!isExchange(entry) || !isObject(entry.request.json)) return redactor.redact(entry)
    const known = new Map<string, Json>()
    const rest = mapParts(blanked(entry.request, this.#matcher.bindings.run.ignored).json, (part, place) => {
      const stored = this.#storedFor(part, place)
      if (stored) known.set(place, stored)
      return stored ? null : part
    })
    const hidden = redactor.redact({ ...entry, request: { ...entry.request, json: rest } }) as typeof entry
    const json = mapParts(hidden.request.json, (part, place) => known.get(place) ?? part)
    return { ...hidden, request: { ...hidden.request, json } }
  }

  #storedFor(part: Json, place: string): Json | undefined {
    if (typeof part !== 'object') return undefined
    if (!this.#found.has(part)) {
      const candidates = [...(this.#byPlace.get(place) ?? [])]
      this.#found.set(
        part,
        candidates.findLast((stored) => this.#matcher.same(stored, part)),
      )
    }
    return this.#found.get(part)
  }
}

/** A place has the member's position and not its key, which redaction may change. */
function mapParts(body: Json | undefined, map: (part: Json, place: string) => Json): Json | undefined {
  if (!isObject(body)) return body
  const members = Object.entries(body).map(([key, member = null], i) => [
    key,
    Array.isArray(member) ? member.map((item, j) => map(item, `${i}/${j}`)) : map(member, `${i}`),
  ])
  return Object.fromEntries(members)
}
