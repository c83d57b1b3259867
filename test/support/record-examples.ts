// Records the cassettes of docs/examples afresh from the scripted server, after a build: node test/support/record-examples.ts
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { startScriptedServer } from '../../src/index.ts'

const ROOT = join(import.meta.dirname, '../..')

async function record(example, [script, ...args], variables) {
  const cwd = join(ROOT, 'docs/examples', example)
  rmSync(join(cwd, 'cassettes'), { recursive: true, force: true })
  const env = { PATH: process.env.PATH, ...variables }
  const [code] = await once(
    spawn(process.execPath, [join(ROOT, script), ...args], { cwd, env, stdio: 'inherit' }),
    'exit',
  )
  if (code !== 0) throw new Error(`${example} exited with ${code}`)
}

function listReader({ body: { messages } }) {
  if (messages.length > 2) return 'Two things: water the plants, and renew the passport.'
  const path = `${/files in (.*)\. Be/.exec(messages[0].content)[1]}/todo.txt`
  return { text: 'I will read the list.', toolCalls: [{ name: 'read_file', arguments: { path } }] }
}

await record('coding-agent', ['node_modules/vitest/vitest.mjs', 'run', '--no-cache'], { RESPOOL_MODE: 'record' })

const server = await startScriptedServer(listReader, { delayMs: 5, ids: 'deterministic' })
await record(
  'python-agent',
  ['bin/respool.js', 'record', 'cassettes/test_reads_the_list.yaml', '--', 'python3', 'agent.py'],
  { OPENAI_BASE_URL: server.baseUrl('openai-chat'), OPENAI_API_KEY: 'scripted' },
).finally(server.close)
