// Decides which parts of two runs correspond, for `diffReports` and for the side-by-side page alike.
// Conversations may come in any order, so they are paired by content. Turns and calls keep their order:
//
//   before  read(a)           edit(a, "x")
//   after   read(a)  grep(b)  edit(a, "y")
//
// The two reads pair because they are equal, and then the two edits by their name. `grep` is left over, as added.
import { align, type Pair } from '../../core/align.ts'
import { canonicalJson } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import type { Report } from '../schema/report.ts'
import { type Behaviour, behavioursOf, type CallBehaviour, callIdPattern, type TurnBehaviour } from './behaviour.ts'
import { overlap, pairByLikeness, wordsOf } from './pairing.ts'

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
    others.some((other) => other.run.prompt === main.run.prompt || workOf(other) === workOf(main))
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

/** Each of `after` with its partner, if it has one, and then the rest of `before`. */
function matchByContent(before: Behaviour[], after: Behaviour[]): Pair<Behaviour>[] {
  const partners = pairByLikeness(before, after, {
    keyOf: (it) => `${it.run.prompt}\n${workOf(it)}`,
    // The same prompt outweighs everything else.
    groupOf: (it) => it.run.prompt,
    featuresOf: (it) => profileOf(it).all,
    score: likeness,
    least: RELATED,
  })
  const paired = new Set(partners.values())
  return [
    ...after.map((b) => [partners.get(b), b] as Pair<Behaviour>),
    ...before.filter((a) => !paired.has(a)).map((a): Pair<Behaviour> => [a, undefined]),
  ]
}

/** Equal for conversations that did and said the same. */
const workOf = oncePerObject(({ run, calls, turns }: Behaviour): string => {
  const { status, final_message, usage } = run
  const said = turns.map((turn) => [turn.model, turn.text])
  return canonicalJson([status, final_message, usage, said, calls.map((call) => [call.key, call.output])])
})

const profileOf = oncePerObject(({ run, calls }: Behaviour) => {
  const work = new Set(calls.flatMap((call) => [call.name, call.key, call.key + canonicalJson(call.output)]))
  const [prompt, answer] = [wordsOf(run.prompt), wordsOf(run.final_message)]
  return { work, prompt, answer, all: new Set([`role ${run.role}`, ...work, ...prompt, ...answer]) }
})

/** Two conversations below this likeness are unrelated. Sharing half of the prompt, work or answer reaches it. */
const RELATED = 0.5

/** Any two side calls are related, since their wording does not count. */
function likeness(a: Behaviour, b: Behaviour): number {
  const [x, y] = [profileOf(a), profileOf(b)]
  return (
    (a.run.role === 'side' && b.run.role === 'side' ? RELATED : 0) +
    (a.run.prompt === b.run.prompt ? 1 : overlap(x.prompt, y.prompt)) +
    overlap(x.work, y.work) +
    overlap(x.answer, y.answer)
  )
}
