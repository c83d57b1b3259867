import type { Report, ReportUsage } from '../schema/report.ts'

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
export const inputOf = (usage: ReportUsage): number =>
  usage.input_tokens + (usage.cache_read_tokens ?? 0) + (usage.cache_creation_tokens ?? 0)

export const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0)

export function meanWait(turns: { ttft_ms: number | null }[]): number | null {
  const waits = turns.flatMap((turn) => turn.ttft_ms ?? [])
  return waits.length > 0 ? Math.round(sum(waits) / waits.length) : null
}

export function totalsOf(reports: (Report | undefined)[]): Totals {
  const runs = reports.flatMap((report) => (report ? [report, ...(report.conversations ?? [])] : []))
  return {
    turns: sum(runs.map((run) => run.turns)),
    tool_calls: sum(runs.map((run) => run.tool_calls.length)),
    input_tokens: sum(runs.map((run) => inputOf(run.usage))),
    output_tokens: sum(runs.map((run) => run.usage.output_tokens)),
    ttft_ms: meanWait(runs.flatMap((run) => run.turn_details ?? [])),
  }
}

/** 12,345, whatever the locale. `Intl` would take longer to load than most commands take to run. */
export const figure = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')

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
    const spell = (count: number | null) => (count === null ? 'n/a' : figure(count) + unit)
    return {
      label,
      before: spell(before[key]),
      after: spell(after[key]),
      change: movement(before[key], after[key], unit),
    }
  })
}

function movement(before: number | null, after: number | null, unit: string): string {
  if (before === null || after === null || before === after) return ''
  const [sign, distance] = [after > before ? '+' : '-', Math.abs(after - before)]
  const percent = Math.round((distance / before) * 100)
  // A percentage of a small count says less than the count does.
  return sign + (before < 100 || percent === 0 ? figure(distance) + unit : `${figure(percent)}%`)
}
