import { printable } from '../core/text/printable.ts'
import { type FailKind, kindOfChange, kindsOfEdit } from '../report/diff/fail-kinds.ts'
import { safeJson } from '../report/render/format.ts'
import { type Review, type RunReview, type RunState, reviewData, reviewTotals } from '../report/render/review.ts'
import { reviewMarkdown } from '../report/render/review-markdown.ts'
import type { Format } from './arguments.ts'
import { hasColour } from './terminal.ts'

const EXIT_CODES: Record<RunState, number> = {
  unreadable: 2,
  failed: 1,
  changed: 1,
  removed: 1,
  added: 1,
  updated: 0,
  unchanged: 0,
}

/** A file that is unreadable or fails a check is no difference, so `failOn` has no say in it. */
function exitCodeOf({ state, edits, changes }: RunReview, failOn: FailKind[] | undefined): number {
  if (!failOn || state === 'unreadable' || state === 'failed') return EXIT_CODES[state]
  const found = [...edits.flatMap(kindsOfEdit), ...changes.map(kindOfChange)]
  return Number(failOn.some((kind) => found.includes(kind)))
}

/** Where one command's output differs from another's. */
interface Layout {
  text(colour: boolean): string | Promise<string>
  data?: unknown
}

/** Prints a review, names its unreadable files on stderr, and sets the exit code. */
export async function printReview(
  review: Review,
  format: Format,
  { text, data }: Layout,
  failOn?: FailKind[],
): Promise<void> {
  const formats = {
    text: () => text(hasColour(process.stdout)),
    json: async () => safeJson(data ?? reviewData(review, await reviewTotals(review))),
    markdown: async () => reviewMarkdown(review, await reviewTotals(review)),
    async html() {
      const { reviewPage } = await import('../report/render/html/review-page.ts')
      return reviewPage(review, await reviewTotals(review))
    },
  }
  for (const { state, problems } of review.runs)
    if (state === 'unreadable') console.error(printable(problems.join('\n')))
  const output = await formats[format]()
  if (output) process.stdout.write(`${output}\n`)
  process.exitCode = review.runs.reduce((worst, run) => Math.max(worst, exitCodeOf(run, failOn)), 0)
}
