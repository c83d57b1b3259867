import { compareText } from '../../core/json/documents.ts'
import { plural } from '../../core/text/printable.ts'
import type { Change } from '../diff/change.ts'
import type { Report } from '../schema/report.ts'
import { figure, inputOf, type Totals, totalsOf } from './totals.ts'

/** Most serious first. */
const STATES = ['unreadable', 'failed', 'changed', 'removed', 'added', 'updated', 'unchanged'] as const

export type RunState = (typeof STATES)[number]

/** What became of one run. */
export interface RunReview {
  name: string
  state: RunState
  /** Why it is unreadable, or failed. Each is a whole message. */
  problems: string[]
  /** Worth knowing, and no failure. */
  notes: string[]
  changes: Change[]
  before?: Report
  after?: Report
}

/** What `diff` and `verify` found, in no format yet. */
export interface Review {
  title: string
  /** What the two sides are called. */
  sides: [before: string, after: string]
  runs: RunReview[]
  totals: { before: Totals; after: Totals }
}

export function runReview(name: string, state: RunState, found: Partial<RunReview> = {}): RunReview {
  return { name, state, problems: [], notes: [], changes: [], ...found }
}

export function reviewOf(title: string, sides: Review['sides'], runs: RunReview[]): Review {
  const worst = (run: RunReview) => run.changes[0]?.rank ?? Number.MAX_SAFE_INTEGER
  const sorted = runs.toSorted(
    (a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || worst(a) - worst(b) || compareText(a.name, b.name),
  )
  const totals = { before: totalsOf(runs.map((run) => run.before)), after: totalsOf(runs.map((run) => run.after)) }
  return { title, sides, runs: sorted, totals }
}

/** The runs that there is something to say about. */
export const notable = ({ runs }: Review): RunReview[] =>
  runs.filter((run) => run.state !== 'unchanged' || run.notes.length > 0)

/** Such as `12 runs: 1 changed, 11 unchanged`. */
export function headline({ runs }: Review): string {
  const counts = [...Map.groupBy(runs, (run) => run.state)].map(([state, some]) => `${some.length} ${state}`)
  return runs.length > 0 ? `${plural(runs.length, 'run')}: ${counts.join(', ')}` : 'No runs'
}

/** A run that only one side has, in a line. */
export function outline({ state, before, after }: RunReview): string | undefined {
  const report = state === 'added' ? after : state === 'removed' ? before : undefined
  if (!report) return undefined
  const { status, turns, tool_calls, usage } = report
  const tokens = `${figure(inputOf(usage) + usage.output_tokens)} tokens`
  return [status, plural(turns, 'turn'), plural(tool_calls.length, 'tool call'), tokens].join(', ')
}

export function reviewData({ runs, totals }: Review) {
  const listed = runs.map(({ name, state, problems, notes, changes }) => ({ name, state, problems, notes, changes }))
  return { runs: listed, totals }
}
