import { copyFileSync, lstatSync, mkdirSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openFor, runWith } from '../../../api/open-cassette.ts'
import { callsOf, countCalls } from '../../../api/tally.ts'
import { now } from '../../../core/clock.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { shellWord } from '../../../core/text/printable.ts'
import { adviceFor } from '../../../engine/explain/advice.ts'
import { sessionOf } from '../../../engine/session-of.ts'
import { formatChanges } from '../../../report/diff/change.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { goldenPath } from '../../../report/golden.ts'
import { oneLine } from '../../../report/render/format.ts'
import { comparisonText } from '../../../report/render/review-text.ts'
import type { Report } from '../../../report/schema/report.ts'
import { Golden } from '../../../runner/golden.ts'
import { startScriptedServer } from '../../../wire/scripted/server.ts'
import { diffFiles } from '../diff/diff-files.ts'
import { CAREFUL, demoScript, HASTY, runDemoAgent } from './demo-agent.ts'

export interface DemoStep {
  title: string
  /** Safe for a terminal. */
  text: string
}

interface DemoRun {
  report: Report
  /** Such as "3 calls replayed, 1 live". */
  calls: string
  /** How long the agent took. */
  ms: number
  baseUrl: string
}

/** Records, replays, misses, updates and reviews, for real, and tells each step as it ends. */
export async function* runDemo(folder: string | undefined, colour: boolean): AsyncGenerator<DemoStep> {
  const dir = folder === undefined ? mkdtempSync(join(tmpdir(), 'respool-demo-')) : madeFolder(folder)
  const [cassette, before] = freePaths(dir)

  const { report: golden, baseUrl, calls } = await update(cassette, CAREFUL)
  yield {
    title: 'Record an agent. Its model is a scripted server on loopback, so this needs no key.',
    text: [
      `A coder fixes a bug, and a reviewer runs the tests: ${calls}.`,
      `The cassette has the traffic:       ${oneLine(cassette)}`,
      `The golden has what the agent did:  ${oneLine(goldenPath(cassette))}`,
    ].join('\n'),
  }

  const replay = await run(cassette, 'replay', baseUrl, CAREFUL)
  const changes = diffReports(golden, replay.report)
  if (changes.length > 0) throw new RespoolError('check-failed', `The replay differs:\n${formatChanges(changes)}`)
  yield {
    title: 'Stop the server, and replay. The tools really run, in a new folder.',
    text: `${replay.calls}, in ${replay.ms} ms. The run matches the golden.`,
  }

  yield {
    title: "Edit the reviewer's prompt. The replay fails, and says why.",
    text: await explainedMiss(cassette, baseUrl),
  }

  // In a project, git holds the old version.
  copyFileSync(cassette, before)
  copyFileSync(goldenPath(cassette), goldenPath(before))
  const updated = await update(cassette, HASTY)
  yield { title: 'Update. Only what changed goes to the model.', text: `${updated.calls}.` }

  yield {
    title: 'Review the change, as `respool diff --base main` does for a branch.',
    text: comparisonText(await diffFiles(before, cassette), colour),
  }

  const [a, b] = [shellWord(before), shellWord(cassette)]
  yield { title: 'Look closer.', text: `npx respool show ${b}\nnpx respool diff ${a} ${b} --format html > diff.html` }
}

function madeFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true })
    return folder
  } catch (error) {
    throw new RespoolError('write-failed', `${folder}: the demo needs a folder to write in: ${messageOf(error)}`)
  }
}

/** Names for the cassette and its old version, such that neither they nor their goldens replace anything. */
function freePaths(dir: string): [string, string] {
  const isFree = (path: string) => !lstatSync(path, { throwIfNoEntry: false })
  for (let n = 1; ; n++) {
    const stem = join(dir, n === 1 ? 'fix-sum' : `fix-sum-${n}`)
    const paths: [string, string] = [`${stem}.yaml`, `${stem}-before.yaml`]
    if ([...paths, ...paths.map(goldenPath)].every(isFree)) return paths
  }
}

/** Runs the agent as a test would. */
async function run(path: string, mode: 'update' | 'replay', baseUrl: string, rule: string): Promise<DemoRun> {
  const started = now()
  const cassette = await openFor({ advice: adviceFor('npx vitest run') }, path, { mode })
  const golden = new Golden(cassette)
  await runWith(cassette, () => runDemoAgent(baseUrl, rule))
  const ms = Math.round(now() - started)
  if (golden.isDue) await golden.save()
  const tally = { replayed: 0, live: 0 }
  await countCalls(tally, sessionOf(cassette))
  return { report: await cassette.report(), calls: callsOf([tally]), ms, baseUrl }
}

/** The model is up only for this. */
async function update(path: string, rule: string): Promise<DemoRun> {
  const server = await startScriptedServer(demoScript, { delayMs: 2 })
  try {
    return await run(path, 'update', server.baseUrl('openai-chat'), rule)
  } finally {
    await server.close()
  }
}

async function explainedMiss(path: string, baseUrl: string): Promise<string> {
  try {
    await run(path, 'replay', baseUrl, HASTY)
  } catch (error) {
    if (error instanceof RespoolError && error.code === 'miss') return error.message
    throw error
  }
  throw new RespoolError('check-failed', 'The edited prompt replayed. This is a bug in respool.')
}
