import { buffer } from 'node:stream/consumers'
import { RespoolError } from '../../../core/errors.ts'
import { decodeFile, readText } from '../../../core/files.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { type Review, reviewOf, runReview } from '../../../report/render/review.ts'
import type { Report } from '../../../report/schema/report.ts'
import { madeComparable } from '../../../runner/own-report.ts'
import { pairIn } from '../../arguments.ts'
import { readRun, withoutSecrets } from '../../read-run.ts'

const nameOf = (path: string) => (path === '-' ? 'stdin' : path)

async function read(path: string): Promise<Report> {
  const text = path === '-' ? decodeFile(await buffer(process.stdin), 'stdin') : readText(path, 'file')
  return withoutSecrets(await readRun(text, nameOf(path)))
}

/** How behaviour differs between two Reports or cassettes. `-` is stdin, and each variable is `name=value`. */
export async function diffFiles(a: string, b: string, variables: string[] = []): Promise<Review> {
  if (a === '-' && b === '-') throw new RespoolError('usage', 'Only one side can be stdin. Give a file for the other.')
  const declared = variables.map((text) => pairIn(text, '--variable', 'value'))
  const [before, after] = madeComparable(await read(a), await read(b), declared)
  const changes = diffReports(before, after)
  const run = runReview(nameOf(b), changes.length > 0 ? 'changed' : 'unchanged', { before, after, changes })
  return reviewOf('Changes in behaviour', [nameOf(a), nameOf(b)], [run])
}
