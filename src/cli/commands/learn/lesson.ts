// What several runs teach about one cassette, and what that makes of its files.
import { checkedText, readCassette } from '../../../cassette/file.ts'
import type { Recording } from '../../../cassette/log.ts'
import { retrofit, tokensOf } from '../../../cassette/retrofit.ts'
import { goldenPath, isGolden, readGolden } from '../../../report/golden.ts'
import { formatReport } from '../../../report/schema/parse-report.ts'
import { retrofittedGolden } from '../../../runner/golden.ts'
import { type Findings, findingsOf, type RunEvidence } from '../../../values/learn/evidence.ts'
import type { FileEdit } from '../../write-all.ts'

export interface Lesson extends Findings {
  path: string
  recording: Recording
}

export function lessonFor(path: string, runs: RunEvidence[], unchanged: boolean): Lesson {
  const recording = readCassette(path)
  const existing = recording.rules?.learnt ?? {}
  return {
    path,
    recording,
    ...findingsOf(runs, { existing, unchanged, tokensOf: (rule) => tokensOf(recording, rule) }),
  }
}

/** The cassette with its new rules and placeholders, and its golden with the same placeholders. */
export async function editsFor({ path, recording, learnt, steady }: Lesson): Promise<FileEdit[]> {
  const added = Object.fromEntries(learnt.map(({ name, rule }) => [name, rule]))
  const fitted = retrofit(recording, { learnt: added }, steady)
  const rules = { ...recording.rules, learnt: { ...recording.rules?.learnt, ...added } }
  const edits = [{ path, text: checkedText(path, { ...fitted.recording, rules }) }]

  const golden = isGolden(goldenPath(path)) && readGolden(goldenPath(path))
  if (!golden) return edits
  const text = formatReport(await retrofittedGolden(golden, recording, fitted))
  return text === formatReport(golden) ? edits : [...edits, { path: goldenPath(path), text }]
}
