import { paint, type Style } from '../../core/text/paint.ts'
import { formatChanges } from '../diff/change.ts'
import { indent, oneLine } from './format.ts'
import { headline, notable, outline, type Review, type RunReview, type RunState, totalsRows } from './review.ts'

const HUES: Record<RunState, Style> = {
  unreadable: 'red',
  failed: 'red',
  changed: 'yellow',
  removed: 'red',
  added: 'green',
  updated: 'green',
  unchanged: 'dim',
}

/** A block for each run that could be read, then the count. */
export function reviewText(review: Review, colour: boolean): string {
  const runs = notable(review).filter((run) => run.state !== 'unreadable')
  return [...runs.map((run) => runText(run, colour)), paint(colour, ['bold'], headline(review))].join('\n\n')
}

function runText(run: RunReview, colour: boolean): string {
  const head = `${paint(colour, [HUES[run.state], 'bold'], run.state)} ${paint(colour, ['bold'], oneLine(run.name))}`
  const remarks = [outline(run) ?? [], run.problems, run.notes].flat().map(oneLine)
  const body = [...remarks, formatChanges(run.changes, { colour })].filter(Boolean)
  return [head, ...body.map((text) => indent(text))].join('\n')
}

export function totalsText({ totals }: Review, colour: boolean): string {
  const rows = totalsRows(totals.before, totals.after)
  const width = (key: 'label' | 'before' | 'after') => Math.max(...rows.map((row) => row[key].length))
  const lines = rows.map(({ label, before, after, change }) => {
    const figures = `${before.padStart(width('before'))} → ${after.padStart(width('after'))}  ${change}`
    return `${paint(colour, ['dim'], label.padEnd(width('label')))}  ${figures}`.trimEnd()
  })
  return lines.join('\n')
}
