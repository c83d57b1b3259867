// What `respool diff` and `respool verify` found in a set of runs, before it is written as text, Markdown or HTML.

import { canonicalJson, compareText } from '../../core/json/values.ts'
import { plural } from '../../core/text/printable.ts'
import type { Change } from '../diff/change.ts'
import type { PromptEdit } from '../diff/diff-prompts.ts'
import type { Report } from '../schema/report.ts'
import { inputTokens, totalsOf } from '../schema/usage.ts'
import { type Figures, figuresOf } from './figures.ts'
import { formatCount } from './format.ts'

/** Most serious first. */
const STATES = ['unreadable', 'failed', 'changed', 'removed', 'added', 'updated', 'unchanged'] as const

export type RunState = (typeof STATES)[number]

/** An edit, with the names of the runs that it touches. */
export interface SharedEdit extends PromptEdit {
  runs: string[]
}

/** Changes in behaviour that each of several runs has. */
export interface ChangeGroup {
  runs: string[]
  changes: Change[]
}

/** What became of one run. */
export interface RunReview {
  name: string
  state: RunState
  /** Why it is unreadable, or failed. Each is a whole message. */
  problems: string[]
  /** Worth knowing, and no failure. */
  notes: string[]
  /** How what the model is told differs. It has no bearing on the state, which is about behaviour. */
  edits: PromptEdit[]
  /** All of them, those that are in a group too. `ownChanges` gives the rest. */
  changes: Change[]
  before?: Report
  after?: Report
}

/** Every run, the most serious first. */
export interface Review {
  title: string
  /** What the two sides are called. */
  sides: [before: string, after: string]
  /** What the model is now told, each distinct edit once. Every format leads with these. */
  edits: SharedEdit[]
  /** The most serious first. */
  groups: ChangeGroup[]
  /** The changes of `runs` that a group stands for. */
  grouped: ReadonlySet<Change>
  runs: RunReview[]
}

export function runReview(name: string, state: RunState, found: Partial<RunReview> = {}): RunReview {
  return { name, state, problems: [], notes: [], edits: [], changes: [], ...found }
}

export function reviewOf(title: string, sides: Review['sides'], runs: RunReview[]): Review {
  const worst = (run: RunReview) => run.changes[0]?.rank ?? Number.MAX_SAFE_INTEGER
  const sorted = runs.toSorted(
    (a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || worst(a) - worst(b) || compareText(a.name, b.name),
  )
  return { title, sides, edits: sharedEdits(sorted), ...changeGroups(sorted), runs: sorted }
}

export type ReviewTotals = Record<'before' | 'after', Figures>

/** The figures of both sides. They need the price list, so only a format that shows them asks for them. */
export async function reviewTotals({ runs }: Review): Promise<ReviewTotals> {
  const figuresOn = (side: 'before' | 'after') => figuresOf(runs.flatMap((run) => run[side] ?? []))
  return { before: await figuresOn('before'), after: await figuresOn('after') }
}

/** The items of all runs, with the equal ones together. */
function gathered<T>(runs: RunReview[], itemsOf: (run: RunReview) => T[], keyOf: (item: T) => string) {
  const all = runs.flatMap((run) => itemsOf(run).map((item) => ({ item, name: run.name })))
  return [...Map.groupBy(all, ({ item }) => keyOf(item)).values()].map((equal) => ({
    items: equal.map(({ item }) => item) as [T, ...T[]],
    runs: [...new Set(equal.map(({ name }) => name))].sort(compareText),
  }))
}

const EDIT_ORDER: PromptEdit['kind'][] = ['model', 'system', 'tool', 'option', 'message']

function sharedEdits(runs: RunReview[]): SharedEdit[] {
  const keyOf = ({ summary, before, after }: PromptEdit) => JSON.stringify([summary, before, after])
  return gathered(runs, (run) => run.edits, keyOf)
    .map(({ items: [edit], runs }) => ({ ...edit, runs }))
    .sort((a, b) => EDIT_ORDER.indexOf(a.kind) - EDIT_ORDER.indexOf(b.kind) || b.runs.length - a.runs.length)
}

/** A change is the same one whether it is in tool call 2 of a run or in tool call 5. */
function changeGroups(runs: RunReview[]): Pick<Review, 'groups' | 'grouped'> {
  const keyOf = ({ kind, summary, before, after }: Change) =>
    canonicalJson([kind, summary.replace(/ \d+(?= )/g, ' #'), before, after])
  const shared = gathered(runs, (run) => run.changes, keyOf)
    .filter(({ runs }) => runs.length > 1)
    .sort((a, b) => a.items[0].rank - b.items[0].rank)
  const groups = [...Map.groupBy(shared, ({ runs }) => runs.join('\0')).values()].map((same) => ({
    runs: same[0]?.runs ?? [],
    changes: same.map(({ items }) => ({ ...items[0], summary: jointSummary(items) })),
  }))
  return { groups, grouped: new Set(shared.flatMap(({ items }) => items)) }
}

/** Summaries that differ only in their numbers, as one: `Tool call 2/5 grep now fails`. */
function jointSummary(changes: Change[]): string {
  const summaries = [...new Set(changes.map(({ summary }) => summary))].map((summary) => summary.split(' '))
  const wordAt = (i: number) => [...new Set(summaries.map((words) => words[i]))].sort((a, b) => Number(a) - Number(b))
  return (summaries[0] ?? []).map((_, i) => wordAt(i).join('/')).join(' ')
}

/** The changes of a run that no other run has. */
export const ownChanges = ({ grouped }: Review, run: RunReview): Change[] =>
  run.changes.filter((change) => !grouped.has(change))

/** The runs that there is something to say about. */
export const notable = ({ runs }: Review): RunReview[] =>
  runs.filter((run) => run.state !== 'unchanged' || run.notes.length > 0)

/** Whether the groups say all that there is to say about a run. */
export const isAllGrouped = (review: Review, run: RunReview): boolean =>
  run.state === 'changed' && run.problems.length + run.notes.length + ownChanges(review, run).length === 0

/** Such as `1 prompt edit in 9 runs. Behaviour of 12 runs: 1 changed, 11 unchanged`. */
export function headline({ runs, edits }: Review): string {
  const counts = [...Map.groupBy(runs, (run) => run.state)].map(([state, some]) => `${some.length} ${state}`)
  if (runs.length === 0) return 'No runs'
  if (edits.length === 0) return `${plural(runs.length, 'run')}: ${counts.join(', ')}`
  const touched = plural(runs.filter((run) => run.edits.length > 0).length, 'run')
  return `${plural(edits.length, 'prompt edit')} in ${touched}. Behaviour of ${plural(runs.length, 'run')}: ${counts.join(', ')}`
}

/** For an added or removed run, a line such as `completed, 3 turns, 2 tool calls, 1,200 tokens`. */
export function outline({ state, before, after }: RunReview): string | undefined {
  const report = state === 'added' ? after : state === 'removed' ? before : undefined
  if (!report) return undefined
  const { status, turns } = report
  const { tool_calls, usage } = totalsOf(report)
  const tokens = `${formatCount(inputTokens(usage) + usage.output_tokens)} tokens`
  return [status, plural(turns, 'turn'), plural(tool_calls, 'tool call'), tokens].join(', ')
}

/** What `--format json` prints. */
export function reviewData(review: Review, totals: ReviewTotals) {
  const { edits, groups, runs } = review
  const listed = runs.map(({ name, state, problems, notes, changes }) => ({ name, state, problems, notes, changes }))
  return { headline: headline(review), edits, groups, runs: listed, totals }
}
