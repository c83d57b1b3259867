// Anything that came from a file goes inside a code span or a fence, where markup, mentions and links are inert.

import { plural } from '../../core/text/printable.ts'
import { type Change, formatChanges } from '../diff/change.ts'
import { figureRows } from './figures.ts'
import { oneLine } from './format.ts'
import {
  type ChangeGroup,
  headline,
  isAllGrouped,
  notable,
  ownChanges,
  type Review,
  type ReviewTotals,
  type RunReview,
  type SharedEdit,
} from './review.ts'
import { EDITS_TITLE, formatEdit, remarksOn, runNames } from './review-text.ts'

/** GitHub takes a comment of 65,536 characters. Details stop early enough to leave room for the names of other runs. */
const MOST_BYTES = 60_000
const MOST_DETAIL_BYTES = 45_000
const MOST_EDIT_BYTES = 25_000
const MOST_RUN_BYTES = 8000
const LONGEST_LINE = 400

const clipped = (line: string) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).toWellFormed()}…` : line)

/** More backticks than the text has in a row, so that it cannot close what they open. */
function backticks(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))
}

function code(text: string): string {
  const line = clipped(oneLine(text))
  const ticks = backticks(line, 1)
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``
}

/** The pieces from the start that fit in `bytes`. */
function fitting(pieces: Iterable<string>, bytes: number): string[] {
  const kept: string[] = []
  let room = bytes
  for (const piece of pieces) {
    room -= Buffer.byteLength(piece) + 2
    if (room < 0) break
    kept.push(piece)
  }
  return kept
}

export function reviewMarkdown(review: Review, totals: ReviewTotals): string {
  const edits = fitting(review.edits.values().map(editMarkdown), MOST_EDIT_BYTES)
  const unshown = review.edits.length - edits.length
  if (unshown > 0) edits.push(`… and ${plural(unshown, 'more edit')}. \`--format html\` has everything.`)
  const lead = [
    `## ${review.title}`,
    `**${headline(review)}**`,
    ...(edits.length > 0 ? [`### ${EDITS_TITLE}`, ...edits] : []),
  ]
  const room = MOST_DETAIL_BYTES - Buffer.byteLength(lead.join(''))
  // Half of the room is kept for the runs, one of which may be worse than any group.
  const groups = fitting(review.groups.values().map(groupMarkdown), room / 2)
  const shown = groups.length === review.groups.length ? review : { ...review, grouped: new Set<Change>() }
  const runs = notable(shown).filter((run) => !isAllGrouped(shown, run))
  const details = fitting(
    runs.values().map((run) => runMarkdown(shown, run)),
    room - Buffer.byteLength(groups.join('')),
  )
  const top = [...lead, totalsMarkdown(review, totals), ...groups, ...details].join('\n\n')
  const rest = runs.slice(details.length).map((run) => `- ${run.state} ${code(run.name)}`)
  if (rest.length === 0) return top
  const named = fitting(rest, MOST_BYTES - Buffer.byteLength(top))
  const closing = `No room for the details of these. \`--format html\` has everything.`
  const unnamed = rest.length > named.length ? [`- … and ${rest.length - named.length} more`] : []
  return [top, `### ${plural(rest.length, 'more run')}`, closing, [...named, ...unnamed].join('\n')].join('\n\n')
}

function totalsMarkdown({ sides }: Review, totals: ReviewTotals): string {
  const rows = figureRows(totals.before, totals.after).map((row) => [row.label, row.before, row.after, row.change])
  const table = [['', 'Before', 'After', 'Change'], ['---', '--:', '--:', '--:'], ...rows]
  return `### Totals\n\nBefore is ${code(sides[0])}, and after is ${code(sides[1])}.\n\n${table.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`
}

const namesMarkdown = (runs: string[]) => runNames(runs, code).join(', ')

function editMarkdown(edit: SharedEdit): string {
  return `${fenced([], formatEdit(edit, false))}\n\nIn ${plural(edit.runs.length, 'run')}: ${namesMarkdown(edit.runs)}`
}

function groupMarkdown({ runs, changes }: ChangeGroup): string {
  return `### ${plural(runs.length, 'run')} changed alike\n\n${namesMarkdown(runs)}\n\n${fenced([], formatChanges(changes))}`
}

function runMarkdown(review: Review, run: RunReview): string {
  const body = fenced(remarksOn(review, run), formatChanges(ownChanges(review, run)))
  const head = `### ${code(run.name)} ${run.state}`
  return body ? `${head}\n\n${body}` : head
}

/** A `diff` fence, which colours the lines that start with a sign. Empty if there is nothing to put in it. */
function fenced(remarks: string[], terminalText: string): string {
  const signed = terminalText ? terminalText.replace(/^ {2}(?=[-+] )/gm, '').split('\n') : []
  const lines = [...remarks.map((text) => `# ${oneLine(text)}`), ...signed].map(clipped)
  const shown = fitting(lines, MOST_RUN_BYTES)
  if (shown.length < lines.length) shown.push(`… and ${plural(lines.length - shown.length, 'more line')}`)
  const body = shown.join('\n')
  const fence = backticks(body, 3)
  return body && `${fence}diff\n${body}\n${fence}`
}
