// How time grows is measured by the benchmark. This holds size and memory.
import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { check, fetchClient } from '../bench/clients.js'
import { upstream } from '../bench/measure.js'
import { conversation, eventsOf, WORKLOADS } from '../bench/workloads.js'
import { tempDir } from '../support/temp-dir.ts'

async function sizeOf(workload) {
  const talk = conversation(workload)
  const path = join(tempDir(), 'run.yaml')
  const server = await upstream(({ messages }) => eventsOf(talk.turns[(messages.length - 2) / 2]))
  const run = fetchClient(talk)
  await withCassette(path, { mode: 'record' }, () => run(server.origin))
  server.close()
  check(talk, await withCassette(path, {}, () => run(server.origin)))
  return statSync(path).size
}

test.for([
  ['500 turns', WORKLOADS.agent, { turns: 500 }],
  ['200,000 events', WORKLOADS.long, { events: 200_000 }],
])('%s replay exactly, from a cassette ten times the usual size', async ([, usual, larger]) => {
  expect((await sizeOf({ ...usual, ...larger })) / (await sizeOf(usual))).toBeLessThan(10.2)
})

test('memory is given back after each of 10,000 tests', () => {
  const left = JSON.parse(
    execFileSync(process.execPath, ['--expose-gc', join(import.meta.dirname, 'many-tests.js'), tempDir()]),
  )
  console.log('Bytes left by each test:', left)
  // The prompt alone is 5,500 bytes.
  expect(left.replay).toBeLessThan(200)
  expect(left.record).toBeLessThan(2000)
})
