import { lstatSync, mkdirSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openFor, runWith } from '../../../api/open-cassette.ts'
import { now } from '../../../core/clock.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { plural, shellWord } from '../../../core/text/printable.ts'
import { adviceFor } from '../../../engine/explain/advice.ts'
import { formatChanges } from '../../../report/diff/change.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { goldenPath } from '../../../report/golden.ts'
import { oneLine } from '../../../report/render/format.ts'
import type { Report } from '../../../report/schema/report.ts'
import { Golden } from '../../../runner/golden.ts'
import { startScriptedServer } from '../../../wire/scripted/server.ts'
import { CAREFUL, demoScript, HASTY, runDemoAgent } from './demo-agent.ts'

export interface DemoStep {
  title: string
  /** Safe for a terminal. */
  text: string
}

/** Records, replays, misses and diffs, for real, and tells each step as it ends. */
export async function* runDemo(folder: string | undefined, colour: boolean): AsyncGenerator<DemoStep> {
  const dir = folder === undefined ? mkdtempSync(join(tmpdir(), 'respool-demo-')) : madeFolder(folder)
  const [cassette, edited] = freePaths(dir)

  const { report: golden, baseUrl } = await record(cassette, CAREFUL)
  const calls = golden.tool_calls.map((call) => call.name).join(', ')
  yield {
    title: 'Record a coding agent, against a scripted model server',
    text: `${plural(golden.turns, 'turn')}, calling ${calls}\n"${golden.final_message}"\nCassette: ${oneLine(cassette)}\nGolden:   ${oneLine(goldenPath(cassette))}`,
  }

  const started = now()
  const drift = diffReports(golden, await runDemoWith(cassette, 'replay', baseUrl, CAREFUL))
  if (drift.length > 0) throw new RespoolError('check-failed', `The replay differs:\n${formatChanges(drift)}`)
  yield {
    title: 'Stop the server, and replay in another project folder',
    text: `The same ${plural(golden.turns, 'turn')} in ${Math.round(now() - started)} ms, with no network. The Report matches the golden.`,
  }

  yield { title: 'Edit the prompt: the replay fails, and says why', text: await explainedMiss(cassette, baseUrl) }

  const { report } = await record(edited, HASTY)
  yield {
    title: 'Record the edited prompt, and diff with the golden',
    text: formatChanges(diffReports(golden, report), { colour }),
  }

  const [a, b] = [shellWord(cassette), shellWord(edited)]
  const commands = [`show ${a}`, `verify ${shellWord(dir)}`, `diff ${a} ${b} --format html > diff.html`]
  yield { title: 'Try it yourself', text: commands.map((command) => `npx respool ${command}`).join('\n') }
}

function madeFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true })
    return folder
  } catch (error) {
    throw new RespoolError('write-failed', `${folder}: the demo needs a folder to write in: ${messageOf(error)}`)
  }
}

/** Names for the two cassettes, such that neither they nor their goldens replace anything. */
function freePaths(dir: string): [string, string] {
  const isFree = (path: string) => !lstatSync(path, { throwIfNoEntry: false })
  for (let n = 1; ; n++) {
    const stem = join(dir, n === 1 ? 'fix-sum' : `fix-sum-${n}`)
    const paths: [string, string] = [`${stem}.yaml`, `${stem}-edited.yaml`]
    if ([...paths, ...paths.map(goldenPath)].every(isFree)) return paths
  }
}

async function runDemoWith(path: string, mode: 'record' | 'replay', baseUrl: string, rule: string): Promise<Report> {
  const cassette = await openFor({ advice: adviceFor('npx vitest run') }, path, { mode })
  const golden = new Golden(cassette)
  await runWith(cassette, () => runDemoAgent(baseUrl, rule))
  if (mode === 'record') await golden.save()
  return cassette.report()
}

async function record(path: string, rule: string): Promise<{ report: Report; baseUrl: string }> {
  const server = await startScriptedServer(demoScript, { delayMs: 2 })
  try {
    const baseUrl = server.baseUrl('openai-chat')
    return { report: await runDemoWith(path, 'record', baseUrl, rule), baseUrl }
  } finally {
    await server.close()
  }
}

async function explainedMiss(path: string, baseUrl: string): Promise<string> {
  try {
    await runDemoWith(path, 'replay', baseUrl, HASTY)
  } catch (error) {
    if (error instanceof RespoolError && error.code === 'miss') return error.message
    throw error
  }
  throw new RespoolError('check-failed', 'The edited prompt replayed. This is a bug in respool.')
}
