// Prints the table of speeds in docs/properties.md.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { httpProvider, runAgent, startScriptedServer, withCassette } from '../../../src/index.ts'
import { checkHarness } from '../../../src/properties/harness/index.ts'

const folder = mkdtempSync(join(tmpdir(), 'respool-measure-'))
console.log('| Calls | Words in a reply | 100 runs | Runs a second |\n|---|---|---|---|')
for (const [calls, words] of [
  [2, 24],
  [10, 200],
  [50, 600],
]) {
  const text = 'the café opens again '.repeat(words / 8)
  const toolCalls = [{ name: 'write', arguments: { text } }]
  const server = await startScriptedServer((_, index) => (index < calls - 1 ? { text, toolCalls } : text + text))
  const provider = httpProvider({ wire: 'openai-chat', baseUrl: server.baseUrl('openai-chat'), model: 'scripted' })
  const run = () => runAgent({ provider, prompt: 'Go.', tools: [{ name: 'write', execute: () => 'Done.' }] })
  const path = join(folder, `${calls}.yaml`)
  await withCassette(path, { mode: 'record' }, run).finally(server.close)
  const start = performance.now()
  const { runs } = await checkHarness(path, run, { seed: 1, runs: 100 })
  const seconds = (performance.now() - start) / 1000
  console.log(`| ${calls} | ${words} | ${seconds.toFixed(1)} s | ${Math.round(runs / seconds)} |`)
}
rmSync(folder, { recursive: true })
