import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { LLMock } from '@copilotkit/aimock'

/** aimock stores a reply's text and makes up new events, so its replay can be checked for meaning only. */
export const exact = false

export async function record({ dir, origin }, run) {
  const mock = new LLMock({ port: 0, record: { providers: { openai: origin }, fixturePath: dir } })
  const url = await mock.start()
  // Otherwise it would answer a later turn from what it recorded for an earlier one.
  const result = await run(url, () => mock.clearFixtures())
  await mock.stop()
  // Without its recorded timings it never waits.
  for (const file of readdirSync(dir).map((name) => join(dir, name))) {
    const withoutTimings = (key, value) => (key === 'recordedTimings' ? undefined : value)
    writeFileSync(file, JSON.stringify(JSON.parse(readFileSync(file, 'utf8')), withoutTimings))
  }
  return result
}

let server

/** One server stays up for all replays. Its chunk size gives about as many events as were recorded. */
export async function replay({ dir }, run) {
  if (!server) {
    server = new LLMock({ port: 0, latency: 0, chunkSize: 5, journalMaxEntries: 1 })
    await server.start()
  }
  server.clearFixtures().loadFixtureDir(dir)
  return run(server.url)
}
