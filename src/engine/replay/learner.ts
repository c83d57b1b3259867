// What a session does under `respool learn`. A call that differs from a recorded one only in single tokens is answered
// by it, and each such token is noted. This run's ids are fed into the later replies, so that a model which repeats a
// commit's hash repeats the new one, and the agent can go on.

import { hash } from 'node:crypto'
import type { Entry, Exchange, Recording, ToolEntry } from '../../cassette/log.ts'
import { rewriteOutcome, rewriteResponse } from '../../cassette/rewrite.ts'
import { isNumber, isObject, type Json } from '../../core/json/values.ts'
import { type Edit, editAt, type Finder, offsetsOfValue } from '../../values/edit/edits.ts'
import type { Observation, RunEvidence } from '../../values/learn/evidence.ts'
import { couldBeId } from '../../values/learn/rule-writer.ts'
import { changedTokens, type Surroundings, type TokenChange } from '../../values/learn/tokens.ts'
import { type LiveRequest, mayMatch } from '../match/live-request.ts'
import type { Matcher } from '../match/matcher.ts'
import type { Queue } from '../match/queue.ts'
import { comparedArguments } from '../tool-values.ts'

type Change = Omit<Observation, 'entry'>
/** The recorded and the live side of what is compared. */
type Sides = [Json | undefined, Json | undefined]

export class Learner {
  readonly #matcher: Matcher
  readonly #recording: () => Recording
  readonly #observations = new Map<string, Observation>()
  /** For each recorded token that could be an id, this run's. */
  readonly #ids = new Map<string, string>()
  readonly #repeated = new Set<string>()

  constructor(matcher: Matcher, recording: () => Recording) {
    this.#matcher = matcher
    this.#recording = recording
  }

  takeExchange(queue: Queue<Exchange>, live: LiveRequest): number | undefined {
    return this.#takeClosest(queue, ({ request }, index) =>
      mayMatch(live, index) ? this.#matcher.sidesOf(request, live) : undefined,
    )
  }

  takeTool(queue: Queue<ToolEntry>, name: string, args: Json[]): number | undefined {
    return this.#takeClosest(queue, (entry) =>
      entry.name === name ? [entry.args, comparedArguments(entry, args)] : undefined,
    )
  }

  fedExchange(exchange: Exchange): Exchange {
    return this.#ids.size === 0 ? exchange : { ...exchange, response: rewriteResponse(exchange, this.#findIds) }
  }

  fedResult(entry: ToolEntry): ToolEntry {
    return rewriteOutcome(entry, this.#findIds)
  }

  /** `used` holds the entries that the run got to. */
  evidence(used: Entry[]): RunEvidence {
    const { secrets } = this.#matcher.bindings
    secrets.catchUp()
    const { entries } = this.#recording()
    const observations = [...this.#observations.values()].map((it) => ({ ...it, live: secrets.scrub(it.live) }))
    return { observations, reached: used.map((entry) => entries.indexOf(entry)), repeated: [...this.#repeated] }
  }

  /** Of the unused entries, the one with the fewest changes. A changed word counts for more than a changed number. */
  #takeClosest<T extends Entry>(
    queue: Queue<T>,
    sidesOf: (entry: T, index: number) => Sides | undefined,
  ): number | undefined {
    const { bindings } = this.#matcher
    const changesOf = (index: number) => changesBetween(sidesOf(queue.items[index] as T, index), this.#matcher)
    const weightOf = ({ recorded, live }: Change) =>
      this.#ids.get(recorded) === live ? 0 : /\d/.test(recorded + live) ? 1 : 10
    let best: { index: number; weight: number } | undefined
    for (const index of queue.unused()) {
      const weight = bindings.tentatively(() => changesOf(index))?.reduce((sum, change) => sum + weightOf(change), 0)
      if (weight !== undefined && weight < (best?.weight ?? Infinity)) best = { index, weight }
    }
    if (!best) return undefined
    const entry = this.#recording().entries.indexOf(queue.items[best.index] as T)
    for (const change of changesOf(best.index) ?? []) {
      const key = `${change.place} ${change.live}`
      if (!this.#observations.has(key)) this.#observations.set(key, { ...change, entry })
      if (!this.#ids.has(change.recorded) && couldBeId(change.recorded, change))
        this.#ids.set(change.recorded, change.live)
    }
    return queue.takeAt(best.index)
  }

  readonly #findIds: Finder = (text, place) => {
    if (place === 'json' || place === 'opaque') return []
    const edits: Edit[] = []
    for (const [recorded, live] of this.#ids) {
      if (!text.includes(recorded)) continue
      const isWholeNumber = text === recorded && recorded.length >= 4 && /^[1-9]\d*$/.test(live)
      const offsets = place === 'number' ? (isWholeNumber ? [0] : []) : offsetsOfValue(recorded, text)
      const replace = () => {
        this.#repeated.add(recorded)
        return live
      }
      for (const at of offsets) edits.push(editAt(at, recorded.length, replace))
    }
    return edits
  }
}

/** The single tokens in which two sides differ, or `undefined` if they differ in anything else. */
function changesBetween(sides: Sides | undefined, matcher: Matcher): Change[] | undefined {
  if (!sides || !haveEqualLists(...sides)) return undefined
  const differences = matcher.differences(...sides)
  if (differences.some(({ before, after }) => typeof before !== typeof after && !(isNumber(before) && isNumber(after))))
    return undefined
  const changes: Change[] = []
  for (const { path, before, after } of differences) {
    const last = path.at(-1)
    const key = typeof last === 'string' ? last : ''
    const found = isNumber(before)
      ? [changedNumber(before, after, key)]
      : typeof before === 'string' && changedTokens(before, after as string, key, matcher.bindings)
    if (!found) return undefined
    // History moves about in a request and comes again in the next, so a place is known by the text that it is in.
    const text = hash('sha256', isNumber(before) ? `${key} ${JSON.stringify(before)}` : (before as string)).slice(0, 16)
    changes.push(...found.map(({ at, ...change }) => ({ ...change, place: `${text} ${at}` })))
  }
  return changes
}

function changedNumber(before: Json | undefined, after: Json | undefined, key: string): TokenChange & Surroundings {
  const [recorded, live] = [JSON.stringify(before), JSON.stringify(after)]
  return { recorded, live, at: 0, key, before: '\n', after: '\n', isNumber: true }
}

/** A quick test of the outer lists, such as the messages. It saves comparing a call with every other of its conversation. */
function haveEqualLists(a: Json | undefined, b: Json | undefined, depth = 2): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && (depth === 0 || a.every((item, i) => haveEqualLists(item, b[i], depth - 1)))
  }
  if (depth === 0 || !isObject(a) || !isObject(b)) return true
  return Object.keys(a).every((key) => haveEqualLists(a[key], b[key], depth - 1))
}
