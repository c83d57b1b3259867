// What `respool diff` and `respool verify` found in a set of runs, before it is written as text, Markdown or HTML.

import { compareText } from '../../core/json/values.ts'
import { plural } from '../../core/text/printable.ts'
import type { Change } from '../diff/change.ts'
import type { Report, ReportUsage } from '../schema/report.ts'
import { formatCount } from './format.ts'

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

/** Every run, the most serious first, with the totals of both sides. */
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

/** For an added or removed run, a line such as `completed, 3 turns, 2 tool calls, 1,200 tokens`. */
export function outline({ state, before, after }: RunReview): string | undefined {
  const report = state === 'added' ? after : state === 'removed' ? before : undefined
  if (!report) return undefined
  const { status, turns, tool_calls, usage } = report
  const tokens = `${formatCount(inputTokens(usage) + usage.output_tokens)} tokens`
  return [status, plural(turns, 'turn'), plural(tool_calls.length, 'tool call'), tokens].join(', ')
}

/** What `--format json` prints. */
export function reviewData({ runs, totals }: Review) {
  const listed = runs.map(({ name, state, problems, notes, changes }) => ({ name, state, problems, notes, changes }))
  return { runs: listed, totals }
}

/** Sums over some Reports, sub-agents included. */
export interface Totals {
  turns: number
  tool_calls: number
  /** With cached tokens. */
  input_tokens: number
  output_tokens: number
  /** The mean over the turns that measured it. `null` if none did. */
  ttft_ms: number | null
}

/** Everything that the model read, from the cache or not. */
const inputTokens = (usage: ReportUsage): number =>
  usage.input_tokens + (usage.cache_read_tokens ?? 0) + (usage.cache_creation_tokens ?? 0)

export const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0)

export function meanTtft(turns: { ttft_ms: number | null }[]): number | null {
  const waits = turns.flatMap((turn) => turn.ttft_ms ?? [])
  return waits.length > 0 ? Math.round(sum(waits) / waits.length) : null
}

function totalsOf(reports: (Report | undefined)[]): Totals {
  const runs = reports.flatMap((report) => (report ? [report, ...(report.conversations ?? [])] : []))
  return {
    turns: sum(runs.map((run) => run.turns)),
    tool_calls: sum(runs.map((run) => run.tool_calls.length)),
    input_tokens: sum(runs.map((run) => inputTokens(run.usage))),
    output_tokens: sum(runs.map((run) => run.usage.output_tokens)),
    ttft_ms: meanTtft(runs.flatMap((run) => run.turn_details ?? [])),
  }
}

const MEASURES: [key: keyof Totals, label: string, unit: string][] = [
  ['turns', 'Turns', ''],
  ['tool_calls', 'Tool calls', ''],
  ['input_tokens', 'Input tokens', ''],
  ['output_tokens', 'Output tokens', ''],
  ['ttft_ms', 'Mean time to first token', ' ms'],
]

export interface TotalsRow {
  label: string
  before: string
  after: string
  /** Such as `+12%`. Empty when nothing moved, or one side is unknown. */
  change: string
}

export function totalsRows(before: Totals, after: Totals): TotalsRow[] {
  return MEASURES.map(([key, label, unit]) => {
    const format = (count: number | null) => (count === null ? 'n/a' : formatCount(count) + unit)
    return {
      label,
      before: format(before[key]),
      after: format(after[key]),
      change: movement(before[key], after[key], unit),
    }
  })
}

function movement(before: number | null, after: number | null, unit: string): string {
  if (before === null || after === null || before === after) return ''
  const [sign, distance] = [after > before ? '+' : '-', Math.abs(after - before)]
  const percent = Math.round((distance / before) * 100)
  // A percentage of a small count says less than the count does.
  return sign + (before < 100 || percent === 0 ? formatCount(distance) + unit : `${formatCount(percent)}%`)
}
