// Anything that came from a file goes inside a code span or a fence, where markup, mentions and links are inert.
import { plural } from '../../core/text/printable.ts'
import { formatChanges } from '../diff/change.ts'
import { oneLine } from './format.ts'
import { headline, notable, outline, type Review, type RunReview, totalsRows } from './review.ts'

/** GitHub takes a comment of 65,536 characters. Details stop early enough to leave room for the names of other runs. */
const MOST_BYTES = 60_000
const MOST_DETAIL_BYTES = 45_000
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

export function reviewMarkdown(review: Review): string {
  const runs = notable(review)
  const details = fitting(runs.values().map(runMarkdown), MOST_DETAIL_BYTES)
  const top = [`## ${review.title}`, `**${headline(review)}**`, totalsMarkdown(review), ...details].join('\n\n')
  const rest = runs.slice(details.length).map((run) => `- ${run.state} ${code(run.name)}`)
  if (rest.length === 0) return top
  const named = fitting(rest, MOST_BYTES - Buffer.byteLength(top))
  const closing = `No room for the details of these. \`--format html\` has everything.`
  const unnamed = rest.length > named.length ? [`- … and ${rest.length - named.length} more`] : []
  return [top, `### ${plural(rest.length, 'more run')}`, closing, [...named, ...unnamed].join('\n')].join('\n\n')
}

function totalsMarkdown({ sides, totals }: Review): string {
  const rows = totalsRows(totals.before, totals.after).map((row) => [row.label, row.before, row.after, row.change])
  const table = [['', 'Before', 'After', 'Change'], ['---', '--:', '--:', '--:'], ...rows]
  return `Before is ${code(sides[0])}, and after is ${code(sides[1])}.\n\n${table.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`
}

function runMarkdown(run: RunReview): string {
  const remarks = [outline(run) ?? [], run.problems, run.notes].flat().map((text) => `# ${oneLine(text)}`)
  // A `diff` fence colours the lines that start with a sign.
  const changes = formatChanges(run.changes).replace(/^ {2}(?=[-+] )/gm, '')
  const lines = [...remarks, ...(changes ? changes.split('\n') : [])].map(clipped)
  const shown = fitting(lines, MOST_RUN_BYTES)
  if (shown.length < lines.length) shown.push(`… and ${plural(lines.length - shown.length, 'more line')}`)
  const body = shown.join('\n')
  const fence = backticks(body, 3)
  const head = `### ${code(run.name)} ${run.state}`
  return body ? `${head}\n\n${fence}diff\n${body}\n${fence}` : head
}
