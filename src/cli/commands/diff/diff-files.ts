import { buffer } from 'node:stream/consumers'
import { RespoolError } from '../../../core/errors.ts'
import { decodeFile, readText } from '../../../core/files.ts'
import { diffPrompts } from '../../../report/diff/diff-prompts.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { type Review, reviewOf, runReview } from '../../../report/render/review.ts'
import { madeComparable } from '../../../runner/own-report.ts'
import { pairIn } from '../../arguments.ts'
import { type Run, readRun, secretsHere, withoutSecrets } from '../../read-run.ts'

const nameOf = (path: string) => (path === '-' ? 'stdin' : path)

async function read(path: string): Promise<Run> {
  const text = path === '-' ? decodeFile(await buffer(process.stdin), 'stdin') : readText(path, 'file')
  return readRun(text, nameOf(path))
}

/** How prompts and behaviour differ between two Reports or cassettes. `-` is stdin, and each variable is `name=value`. */
export async function diffFiles(a: string, b: string, variables: string[] = []): Promise<Review> {
  if (a === '-' && b === '-') throw new RespoolError('usage', 'Only one side can be stdin. Give a file for the other.')
  const declared = variables.map((text) => pairIn(text, '--variable', 'value'))
  const [old, now, secrets] = [await read(a), await read(b), secretsHere()]
  const [before, after] = madeComparable(
    withoutSecrets(old.report, secrets),
    withoutSecrets(now.report, secrets),
    declared,
  )
  const edits =
    old.recording && now.recording ? diffPrompts(old.recording, now.recording, (text) => secrets.scrub(text)) : []
  const changes = diffReports(before, after)
  const run = runReview(nameOf(b), changes.length > 0 ? 'changed' : 'unchanged', { before, after, edits, changes })
  return reviewOf('Changes in behaviour', [nameOf(a), nameOf(b)], [run])
}
