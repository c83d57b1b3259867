import { paint, type Style } from '../../core/text/paint.ts'
import { plural } from '../../core/text/printable.ts'
import { formatWordDiff, lineDiff, type Segment, visible } from '../../core/text/word-diff.ts'
import { formatChanges } from '../diff/change.ts'
import type { PromptEdit } from '../diff/diff-prompts.ts'
import { figureRows } from './figures.ts'
import { indent, oneLine } from './format.ts'
import {
  headline,
  isAllGrouped,
  notable,
  outline,
  ownChanges,
  type Review,
  type ReviewTotals,
  type RunReview,
  type RunState,
} from './review.ts'

const HUES: Record<RunState, Style> = {
  unreadable: 'red',
  failed: 'red',
  changed: 'yellow',
  removed: 'red',
  added: 'green',
  updated: 'green',
  unchanged: 'dim',
}

export const EDITS_TITLE = 'What the model is now told'

const MOST_NAMES = 10
const MOST_EDIT_LINES = 40
/** Longer lines are shown only around their differences. */
const LONGEST_LINE = 380

/** The edits, the changes that runs share, a block for each other run that could be read, and then the count. */
export function reviewText(review: Review, colour: boolean): string {
  const bold = (text: string) => paint(colour, ['bold'], text)
  const names = (runs: string[]) => paint(colour, ['dim'], indent(runNames(runs, oneLine).join('\n'), '    '))
  const edits = review.edits.map((edit) =>
    [formatEdit(edit, colour), `  in ${plural(edit.runs.length, 'run')}:`, names(edit.runs)].join('\n'),
  )
  const groups = review.groups.map(({ runs, changes }) => {
    const head = `${paint(colour, [HUES.changed, 'bold'], 'changed')} ${bold(`alike in ${plural(runs.length, 'run')}`)}`
    return [head, names(runs), indent(formatChanges(changes, { colour }))].join('\n')
  })
  const runs = notable(review).filter((run) => run.state !== 'unreadable' && !isAllGrouped(review, run))
  return [
    ...(edits.length > 0 ? [`${bold(EDITS_TITLE)}\n${indent(edits.join('\n\n'))}`] : []),
    ...groups,
    ...runs.map((run) => runText(review, run, colour)),
    bold(headline(review)),
  ].join('\n\n')
}

/** For the one run of `respool diff a b`. Empty if nothing differs. */
export function comparisonText({ edits, runs }: Review, colour: boolean): string {
  const changes = formatChanges(
    runs.flatMap((run) => run.changes),
    { colour },
  )
  if (edits.length === 0) return changes
  const section = (title: string, body: string) => `${paint(colour, ['bold'], title)}\n${indent(body)}`
  const told = section(
    `${EDITS_TITLE}: ${plural(edits.length, 'edit')}`,
    edits.map((edit) => formatEdit(edit, colour)).join('\n'),
  )
  return changes ? `${told}\n\n${section('What the agent now does', changes)}` : told
}

/** The first few names, and a count of the rest. */
export function runNames(runs: string[], format: (name: string) => string): string[] {
  const more = runs.length - MOST_NAMES
  return [...runs.slice(0, MOST_NAMES).map(format), ...(more > 0 ? [`… and ${more} more`] : [])]
}

/** The summary, then `  - old` and `  + new` lines. The edit is what a reviewer came for, so it is seldom cut. */
export function formatEdit({ summary, before, after }: PromptEdit, colour: boolean): string {
  const head = `${paint(colour, ['yellow', 'bold'], '~')} ${oneLine(summary)}`
  const hasLongLine = `${before}\n${after}`.split('\n').some((line) => line.length > LONGEST_LINE)
  if (hasLongLine && before && after) return `${head}\n${formatWordDiff(before, after, { colour })}`
  const pairs = lineDiff(before, after)
  const side = (key: 'before' | 'after', sign: string, hue: Style) => {
    const lines = pairs.flatMap((pair): Segment[][] => {
      if ('common' in pair) return pair.common.map((text) => [{ text, changed: false }])
      return pair[key] ? [pair[key]] : []
    })
    const shown = lines.slice(0, MOST_EDIT_LINES).map((line) => {
      const words = line.map((it, i) =>
        paint(colour, it.changed ? [hue, 'inverse'] : [hue], visible(it, i === line.length - 1, false)),
      )
      return `  ${paint(colour, [hue], sign)} ${words.join('')}`
    })
    const more = lines.length - shown.length
    return more > 0 ? [...shown, `    … and ${plural(more, 'more line')}`] : shown
  }
  return [head, ...side('before', '-', 'red'), ...side('after', '+', 'green')].join('\n')
}

function runText(review: Review, run: RunReview, colour: boolean): string {
  const head = `${paint(colour, [HUES[run.state], 'bold'], run.state)} ${paint(colour, ['bold'], oneLine(run.name))}`
  const remarks = remarksOn(review, run).map(oneLine)
  const body = [...remarks, formatChanges(ownChanges(review, run), { colour })].filter(Boolean)
  return [head, ...body.map((text) => indent(text))].join('\n')
}

/** What there is to say about a run besides its own changes. */
export function remarksOn(review: Review, run: RunReview): string[] {
  const shared = run.changes.length - ownChanges(review, run).length
  const above = shared > 0 ? `It shares ${plural(shared, 'change')} with other runs, above.` : []
  return [outline(run) ?? [], run.problems, run.notes, above].flat()
}

export function totalsText(totals: ReviewTotals, colour: boolean): string {
  const rows = figureRows(totals.before, totals.after)
  const width = (key: 'label' | 'before' | 'after') => Math.max(...rows.map((row) => row[key].length))
  const lines = rows.map(({ label, before, after, change }) => {
    const figures = `${before.padStart(width('before'))} → ${after.padStart(width('after'))}  ${change}`
    return `${paint(colour, ['dim'], label.padEnd(width('label')))}  ${figures}`.trimEnd()
  })
  return lines.join('\n')
}
