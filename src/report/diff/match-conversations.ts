import type { Pair } from '../../core/align.ts'
import { canonicalJson } from '../../core/json/documents.ts'
import type { Behaviour } from './behaviour.ts'

/** Pairs the conversations of two Reports by content. Each list starts with its main conversation. */
export function matchConversations(before: Behaviour[], after: Behaviour[]): Pair<Behaviour>[] {
  const [[mainA, ...othersA], [mainB, ...othersB]] = [before, after]
  if (!mainA || !mainB) return []
  // Of agents that run side by side, the main one is whichever won the race to start.
  const raced = (main: Behaviour, others: Behaviour[]) => others.some(({ run }) => run.prompt === main.run.prompt)
  if (raced(mainA, othersB) && raced(mainB, othersA)) return matchByContent(before, after)
  return [[mainA, mainB], ...matchByContent(othersA, othersB)]
}

function matchByContent(before: Behaviour[], after: Behaviour[]): Pair<Behaviour>[] {
  const partners = new Map<Behaviour, Behaviour>()
  const twins = Map.groupBy(before, signature)
  for (const b of after) {
    const a = twins.get(signature(b))?.shift()
    if (a) partners.set(b, a)
  }
  const unmatched = new Set([...twins.values()].flat())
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

function signature({ run, calls, turns }: Behaviour): string {
  const { prompt, status, final_message, usage } = run
  const said = turns.map((turn) => [turn.model, turn.text])
  return canonicalJson([prompt, status, final_message, usage, said, calls.map((call) => [call.key, call.output])])
}

const wordsOf = (text: string | null | undefined) => new Set(text?.match(/\S+/g))

function profile(behaviour: Behaviour) {
  const { run, calls } = behaviour
  const work = new Set(calls.flatMap((call) => [call.name, call.key, call.key + canonicalJson(call.output)]))
  return { behaviour, work, prompt: wordsOf(run.prompt), answer: wordsOf(run.final_message) }
}
type Profile = ReturnType<typeof profile>

/** The least likeness of two conversations that are one agent before and after: half of any one feature. */
const RELATED = 0.5

/** The same prompt outweighs everything else. */
function likeness(a: Profile, b: Profile): number {
  const samePrompt = a.behaviour.run.prompt === b.behaviour.run.prompt
  return (samePrompt ? 4 : overlap(a.prompt, b.prompt)) + overlap(a.work, b.work) + overlap(a.answer, b.answer)
}

function overlap(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const item of a) if (b.has(item)) shared++
  return shared && shared / (a.size + b.size - shared)
}
