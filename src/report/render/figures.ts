// The figures at the top of a review or a transcript: turns, tokens, cost and time.
import { costsOf } from '../cost.ts'
import { type Report, runsOf } from '../schema/report.ts'
import { inputTokens, totalsOf } from '../schema/usage.ts'
import { formatCount, formatDollars, sum } from './format.ts'

/** Sums over some Reports, sub-agents included. */
export interface Figures {
  turns: number
  /** The turns, and calls such as embeddings. */
  model_calls: number
  /** With the tools that the provider ran. */
  tool_calls: number
  /** With cached tokens. */
  input_tokens: number
  output_tokens: number
  /** The cost at list prices. `null` if that of any model call is unknown. */
  usd: number | null
  /** The cost of the model calls whose cost is known. `null` if there are only others. */
  known_usd: number | null
  /** The mean over the turns that measured it. `null` if none did. */
  ttft_ms: number | null
}

function meanTtft(turns: { ttft_ms: number | null }[]): number | null {
  const waits = turns.flatMap((turn) => turn.ttft_ms ?? [])
  return waits.length > 0 ? Math.round(sum(waits) / waits.length) : null
}

export async function figuresOf(reports: Report[]): Promise<Figures> {
  const runs = reports.flatMap(runsOf)
  const totals = reports.map(totalsOf)
  const usages = totals.map(({ usage }) => usage)
  const costs = await costsOf(reports)
  const known = costs.filter((cost) => cost !== null)
  // Rounded, so that the order of the runs cannot show in the last digits.
  const dollars = Number(sum(known).toFixed(9))
  return {
    turns: sum(runs.map((run) => run.turns)),
    model_calls: sum(totals.map((it) => it.model_calls)),
    tool_calls: sum(totals.map((it) => it.tool_calls)),
    input_tokens: sum(usages.map(inputTokens)),
    output_tokens: sum(usages.map((usage) => usage.output_tokens)),
    usd: known.length === costs.length ? dollars : null,
    known_usd: known.length === 0 && costs.length > 0 ? null : dollars,
    ttft_ms: meanTtft(runs.flatMap((run) => run.turn_details ?? [])),
  }
}

export interface FigureRow {
  label: string
  before: string
  after: string
  /** Such as `+12%`. Empty when nothing moved, or one side is unknown. */
  change: string
}

export function figureRows(before: Figures, after: Figures): FigureRow[] {
  const row = (key: keyof Figures, label: string, { unit = '', noise = 0 } = {}): FigureRow => {
    const [a, b] = [before[key], after[key]]
    const format = (count: number | null) => (count === null ? 'unknown' : formatCount(count) + unit)
    const hasMoved = a !== null && b !== null && Math.abs(b - a) > noise
    return { label, before: format(a), after: format(b), change: hasMoved ? movement(a, b, unit) : '' }
  }
  return [
    row('turns', 'Turns'),
    ...([before, after].some((side) => side.model_calls !== side.turns) ? [row('model_calls', 'Model calls')] : []),
    row('tool_calls', 'Tool calls'),
    row('input_tokens', 'Input tokens', { noise: 1 }),
    row('output_tokens', 'Output tokens', { noise: 1 }),
    costRow(before, after),
    row('ttft_ms', 'Mean time to first token', { unit: ' ms' }),
  ]
}

function movement(before: number, after: number, unit: string): string {
  const [sign, distance] = [after > before ? '+' : '-', Math.abs(after - before)]
  const percent = Math.round((distance / before) * 100)
  // A percentage of a small count says less than the count does.
  return sign + (before < 100 || percent === 0 ? formatCount(distance) + unit : `${formatCount(percent)}%`)
}

function costRow(before: Figures, after: Figures): FigureRow {
  const format = ({ usd, known_usd }: Figures) =>
    known_usd === null ? 'unknown' : `${usd === null ? 'at least ' : ''}${formatDollars(known_usd)}`
  const percent = before.usd && after.usd !== null ? Math.round((after.usd / before.usd - 1) * 100) : 0
  const change = percent === 0 ? '' : `${percent > 0 ? '+' : '-'}${formatCount(Math.abs(percent))}%`
  return { label: 'Cost', before: format(before), after: format(after), change }
}
