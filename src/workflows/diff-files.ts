import { buffer } from 'node:stream/consumers'
import { RespoolError } from '../core/errors.ts'
import { decodeFile, readText } from '../core/files.ts'
import { diffReports } from '../report/diff-reports.ts'
import { type Review, reviewOf, runReview } from '../report/render/review.ts'
import type { Report } from '../report/report.ts'
import { readRun, reportScrubber } from './read-run.ts'

const nameOf = (path: string) => (path === '-' ? 'stdin' : path)

async function read(path: string): Promise<Report> {
  const text = path === '-' ? decodeFile(await buffer(process.stdin), 'stdin') : readText(path, 'file')
  return readRun(text, nameOf(path))
}

/** How behaviour differs between two Reports or cassettes. `-` is stdin. */
export async function diffFiles(a: string, b: string): Promise<Review> {
  if (a === '-' && b === '-') throw new RespoolError('usage', 'Only one side can be stdin. Give a file for the other.')
  const scrub = reportScrubber()
  const [before, after] = [scrub(await read(a)), scrub(await read(b))]
  const changes = diffReports(before, after)
  const run = runReview(nameOf(b), changes.length > 0 ? 'changed' : 'unchanged', { before, after, changes })
  return reviewOf('Changes in behaviour', [nameOf(a), nameOf(b)], [run])
}
