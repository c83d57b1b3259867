// From what several offline runs saw to the rules for one cassette. A token that differs between those runs is noise.
// One that is the same in all of them, and differs from the recording, is a real change.
import type { LearntRule } from '../rules.ts'
import { KNOWN_NOISE } from './known-agents.ts'
import { couldBeId, isMeasurement, nameFor, rulesFor } from './rule-writer.ts'
import type { Surroundings } from './tokens.ts'

/** A token of one run that differs from the recording's. */
export interface Observation extends Surroundings {
  /** The same for one place of the recording in every run. */
  place: string
  /** The index of the first entry that had it. */
  entry: number
  recorded: string
  live: string
}

/** What one run of one cassette saw. */
export interface RunEvidence {
  observations: Observation[]
  /** The indexes of the entries that it got to. */
  reached: number[]
  /** The recorded tokens that a reply repeated. */
  repeated: string[]
}

export interface Learnt {
  name: string
  rule: LearntRule
  /** The recorded value first, and then those of the runs. */
  examples: string[]
}

export interface Findings {
  learnt: Learnt[]
  /** Tokens that a new rule finds, and that were the same in every run by more than chance. They stay as they are. */
  steady: string[]
  realChanges: Observation[]
}

interface Place extends Observation {
  /** This place's token in each run that got to it. */
  values: string[]
}

export interface Sources {
  /** The rules that the cassette has. */
  existing: Record<string, LearntRule>
  /** The tokens that a rule finds in the cassette's requests. */
  tokensOf(rule: LearntRule): string[]
  /** The user vouches that nothing has really changed. */
  unchanged: boolean
}

export function findingsOf(runs: RunEvidence[], { existing, tokensOf, unchanged }: Sources): Findings {
  const places = placesOf(runs)
  const noise = places.filter(({ values }) => unchanged || new Set(values).size > 1)
  const noisyTokens = new Set(noise.map(({ recorded }) => recorded))
  const repeated = new Set(runs.flatMap((run) => run.repeated))
  const learnt: Learnt[] = []
  const steady = new Set<string>()
  const ids = new Set<string>()
  const covering: [rule: LearntRule, tokens: string[]][] = []
  const isCovered = (place: Place) =>
    ids.has(place.recorded) || covering.some(([rule, tokens]) => tokens.includes(place.recorded) && fits(rule, place))

  function add(base: string, rule: LearntRule, examples: string[], tokens: string[]): void {
    const isTaken = (name: string) => Object.hasOwn(existing, name) || learnt.some((it) => it.name === name)
    let name = base
    for (let number = 2; isTaken(name); number++) name = `${base}_${number}`
    learnt.push({ name, rule, examples: [...new Set(examples)] })
    covering.push([rule, tokens])
    if (rule.id) for (const token of tokens) ids.add(token)
  }

  for (const [name, rule] of Object.entries(KNOWN_NOISE)) {
    const tokens = Object.hasOwn(existing, name) ? [] : tokensOf(rule)
    if (tokens.length > 0) add(name, rule, tokens.slice(0, 1), tokens)
  }
  for (const place of noise) {
    if (isCovered(place)) continue
    // A measurement or a short number may be the same in a few runs by chance. Anything else that is, is no noise.
    const isSteady = (token: string) =>
      !noisyTokens.has(token) && !isMeasurement(token, place) && (token.length > 2 || !hasLabel(place))
    const values = [place.recorded, ...place.values]
    const id = isId(place, places, repeated)
    const candidates = rulesFor(values, place, id).map((rule) => ({ rule, tokens: tokensOf(rule) }))
    const finding = candidates.filter(({ tokens }) => tokens.includes(place.recorded))
    const chosen = finding.find(({ tokens }) => !tokens.some(isSteady)) ?? finding.at(-1)
    if (!chosen) continue
    for (const token of chosen.tokens.filter(isSteady)) steady.add(token)
    add(
      nameFor(place, place.recorded),
      chosen.rule,
      values,
      chosen.tokens.filter((token) => !isSteady(token)),
    )
  }
  return { learnt, steady: [...steady], realChanges: places.filter((place) => !isCovered(place)) }
}

const hasLabel = ({ key, before, isNumber }: Surroundings) => (isNumber ? key !== '' : /[A-Za-z]\W{0,4}$/.test(before))

/** Whether a rule finds the token at this very place, and would take each of its values there. */
function fits({ pattern, key }: LearntRule, place: Place): boolean {
  if (key !== undefined && key !== place.key) return false
  const regex = new RegExp(pattern.slice(1, -1), 'dgm')
  return [place.recorded, ...place.values].every((value) =>
    (place.before + value + place.after)
      .matchAll(regex)
      .some((match) => match.indices?.[1]?.[0] === place.before.length && match[1] === value),
  )
}

/** In the order of the recording. A run that got to a place and saw no change there had the recorded token. */
function placesOf(runs: RunEvidence[]): Place[] {
  const byPlace = runs.map((run) => Map.groupBy(run.observations, ({ place }) => place))
  const all = new Map(runs.flatMap((run) => run.observations).map((it) => [it.place, it]))
  const places = [...all.values()].flatMap((observation) => {
    const seen = runs.flatMap((run, i) => {
      const tokens = byPlace[i]?.get(observation.place)?.map(({ live }) => live)
      return tokens || run.reached.includes(observation.entry) ? [tokens ?? []] : []
    })
    // One recorded text may stand for several live ones, as when two tools once gave the same output.
    const most = Math.max(...seen.map((tokens) => tokens.length))
    return Array.from({ length: most }, (_, nth) => {
      const values = seen.map((tokens) => tokens.toSorted()[nth] ?? observation.recorded)
      return { ...observation, values, live: values.find((it) => it !== observation.recorded) ?? observation.live }
    })
  })
  return places.sort((a, b) => a.entry - b.entry)
}

/** An id is long, or the model repeats it. And in each run it had one value, wherever it stood. */
function isId(place: Place, places: Place[], repeated: Set<string>): boolean {
  const { recorded, values } = place
  const isLong = [recorded, ...values].every((value) => value.length >= 4)
  if (!couldBeId(recorded, place) || !(isLong || repeated.has(recorded))) return false
  const mapsOneToOne = (other: Place) =>
    other.values.length !== values.length || (other.recorded === recorded) === (other.values.join() === values.join())
  return repeated.has(recorded) || places.every(mapsOneToOne)
}
