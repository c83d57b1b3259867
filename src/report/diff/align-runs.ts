// Decides which parts of two runs correspond, for `diffReports` and for the side-by-side page alike.
// Conversations may come in any order, so they are paired by content. Turns and calls keep their order:
//
//   before  read(a)           edit(a, "x")
//   after   read(a)  grep(b)  edit(a, "y")
//
// The two reads pair because they are equal, and then the two edits by their name. `grep` is left over, as added.
import { align, type Pair } from '../../core/align.ts'
import { canonicalJson } from '../../core/json/values.ts'
import type { Report } from '../schema/report.ts'
import { type Behaviour, behavioursOf, type CallBehaviour, callIdPattern, type TurnBehaviour } from './behaviour.ts'

/** Whether one producer wrote both Reports. Only then is a field that the second lacks known to be lost. */
export const haveSameProducer = (a: Report | undefined, b: Report | undefined): boolean => a?.harness === b?.harness

/** Pairs the conversations of two Reports. Either may be absent. With `countsLosses`, `b` must list all that `a` does. */
export function alignConversations(
  a: Report | undefined,
  b: Report | undefined,
  countsLosses = haveSameProducer(a, b),
): Pair<Behaviour>[] {
  const ids = callIdPattern([a, b].filter((report) => report !== undefined))
  // An older Report lists only its main conversation, so the others cannot be compared.
  const isOlder = (report: Report | undefined) => report && !report.conversations
  const count = isOlder(a) || (isOlder(b) && !countsLosses) ? 1 : undefined
  const [before = [], after = []] = [a, b].map((report) => report && behavioursOf(report, ids).slice(0, count))
  const [[mainA, ...othersA], [mainB, ...othersB]] = [before, after]
  if (!mainA || !mainB) return align(before, after, [])
  // Of agents that run side by side, the main one is whichever won the race to start. An older Report may also have
  // chosen another, and have longer prompts.
  const raced = (main: Behaviour, others: Behaviour[]) =>
    others.some((other) => other.run.prompt === main.run.prompt || work(other) === work(main))
  if (raced(mainA, othersB) && raced(mainB, othersA)) return matchByContent(before, after)
  return [[mainA, mainB], ...matchByContent(othersA, othersB)]
}

/** The names of the tools that a turn calls. */
export const toolsOf = (turn: TurnBehaviour): string => turn.calls.map((call) => call.name).join()

/** Pairs equal turns, then those with the same calls, then the same tools, and last any two that both call tools. */
export function alignTurns<Turn extends TurnBehaviour>(before: Turn[], after: Turn[]): Pair<Turn>[] {
  return align(before, after, [
    (turn) => `${turn.key}\n${turn.text}`,
    (turn) => turn.key,
    toolsOf,
    (turn) => String(turn.calls.length > 0),
  ])
}

/** Pairs equal calls, then those with the same arguments, then those of the same tool. */
export function alignCalls(before: CallBehaviour[], after: CallBehaviour[]): Pair<CallBehaviour>[] {
  return align(before, after, [
    (call) => canonicalJson([call.key, call.ok, call.output]),
    (call) => call.key,
    (call) => call.name,
  ])
}

/** Pairs two lists whose order does not count: by the first key, what is left by the next, and so on. */
export function pairUp<T>(before: T[], after: T[], [key, ...looser]: ((item: T) => string)[]): Pair<T>[] {
  if (!key) return align(before, after, [])
  const free = Map.groupBy(before, key)
  const pairs: Pair<T>[] = []
  const unpaired = after.filter((b) => {
    const a = free.get(key(b))?.shift()
    if (a) pairs.push([a, b])
    return !a
  })
  return [...pairs, ...pairUp([...free.values()].flat(), unpaired, looser)]
}

/** Pairs equal conversations first, and then the rest from the most alike down. */
function matchByContent(before: Behaviour[], after: Behaviour[]): Pair<Behaviour>[] {
  const partners = new Map<Behaviour, Behaviour>()
  const bySignature = Map.groupBy(before, signature)
  for (const b of after) {
    const a = bySignature.get(signature(b))?.shift()
    if (a) partners.set(b, a)
  }
  const unmatched = new Set([...bySignature.values()].flat())
  const left = [...unmatched].map(profile)
  const candidates = after
    .filter((b) => !partners.has(b))
    .map(profile)
    .flatMap((b) => left.map((a) => ({ a: a.behaviour, b: b.behaviour, score: likeness(a, b) })))
    .filter(({ score }) => score >= RELATED)
  for (const { a, b } of candidates.sort((x, y) => y.score - x.score)) {
    if (!partners.has(b) && unmatched.delete(a)) partners.set(b, a)
  }
  return [
    ...after.map((b) => [partners.get(b), b] as Pair<Behaviour>),
    ...[...unmatched].map((a): Pair<Behaviour> => [a, undefined]),
  ]
}

const signature = (behaviour: Behaviour) => `${behaviour.run.prompt}\n${work(behaviour)}`

function work({ run, calls, turns }: Behaviour): string {
  const { status, final_message, usage } = run
  const said = turns.map((turn) => [turn.model, turn.text])
  return canonicalJson([status, final_message, usage, said, calls.map((call) => [call.key, call.output])])
}

const wordsOf = (text: string | null | undefined) => new Set(text?.match(/\S+/g))

function profile(behaviour: Behaviour) {
  const { run, calls } = behaviour
  const work = new Set(calls.flatMap((call) => [call.name, call.key, call.key + canonicalJson(call.output)]))
  return { behaviour, work, prompt: wordsOf(run.prompt), answer: wordsOf(run.final_message) }
}
type Profile = ReturnType<typeof profile>

/** Two conversations below this likeness are unrelated. Sharing half of the prompt, work or answer reaches it. */
const RELATED = 0.5

/** The same prompt outweighs everything else. Any two side calls are related, since their wording does not count. */
function likeness(a: Profile, b: Profile): number {
  const samePrompt = a.behaviour.run.prompt === b.behaviour.run.prompt
  const bothSide = a.behaviour.run.role === 'side' && b.behaviour.run.role === 'side'
  return (
    (bothSide ? RELATED : 0) +
    (samePrompt ? 4 : overlap(a.prompt, b.prompt)) +
    overlap(a.work, b.work) +
    overlap(a.answer, b.answer)
  )
}

function overlap(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const item of a) if (b.has(item)) shared++
  return shared && shared / (a.size + b.size - shared)
}
