// node --expose-gc many-tests.js <folder>: prints the bytes that each of 10,000 replays, and 3,000 recordings, leaves behind.
import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { httpProvider, runAgent, startScriptedServer, withCassette } from '../../dist/index.js'

const [folder] = process.argv.slice(2)
const server = await startScriptedServer(({ messages }) =>
  messages.length > 1 ? 'Done.' : { toolCalls: [{ name: 'ls' }] },
)
const provider = httpProvider({ wire: 'anthropic', baseUrl: server.baseUrl('anthropic'), model: 'm' })

async function heldBytes() {
  server.requests.length = 0
  for (let i = 0; i < 3; i++) await setImmediate(globalThis.gc())
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

async function runTests(mode, count) {
  for (let i = 0; i < count; i++) {
    const dir = mkdtempSync(join(folder, 'test-1'))
    await withCassette(join(folder, 'run.yaml'), { mode }, async (cassette) => {
      await runAgent({
        provider,
        prompt: `List ${dir}. ${'Take care. '.repeat(500)}`,
        tools: [{ name: 'ls', execute: () => 'a.js' }],
      })
      await cassette.report()
    })
    rmSync(dir, { recursive: true })
  }
}

async function leftByEach(mode, count) {
  await runTests(mode, 500)
  const before = await heldBytes()
  await runTests(mode, count)
  return ((await heldBytes()) - before) / count
}

console.log(JSON.stringify({ record: await leftByEach('record', 3000), replay: await leftByEach('replay', 10_000) }))
await server.close()
