import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { runAgent } from '../../../src/index.ts'
import { watchMinting } from '../../../src/values/kinds/minted.ts'
import { stubbed } from '../../support/stubbed.ts'
import { echo, passes, say } from '../say.ts'

// As importing respool/vitest does.
watchMinting()

const FIXED = ['7c9e6679-7425-40de-944b-e07fc1f90ae7', '16fd2706-8baf-433b-82eb-8c7fada847da']

test("one tool's new UUID goes through the model to the next tool, with both really running", async () => {
  const { record, replay } = stubbed()
  const run = async ({ provider, cassette }) => {
    const open = new Set()
    const tools = [
      { name: 'open', execute: () => [...open.add(randomUUID())].at(-1) },
      { name: 'close', execute: ({ id }) => open.delete(id) },
    ]
    const report = await runAgent({ provider: provider(), prompt: 'Open a ticket and close it.', tools })
    expect([open.size, report.tool_calls[1].output]).toEqual([0, true])
    return cassette.report()
  }
  const close = ({ body }) => ({
    toolCalls: [{ name: 'close', arguments: { id: /[\da-f-]{36}/.exec(Buffer.from(body))[0] } }],
  })
  const recorded = await record([{ toolCalls: [{ name: 'open' }] }, close, 'Done.'], run)
  expect(recorded.tool_calls[1].args).toEqual({ id: '{{uuid1}}' })
  expect(await replay(run)).toEqual(recorded)
})

test.for([
  ['whole', (id) => `job ${id}`],
  ['without dashes', (id) => `job_${id.replaceAll('-', '')}`],
  ['cut short', (id) => `job-${id.slice(0, 8)}.log`],
])('a UUID follows the run %s', async ([, spell]) => {
  const { record, replay } = stubbed()
  await record(echo, say(spell(randomUUID())))
  const text = spell(crypto.randomUUID())
  expect(await replay(say(text))).toBe(text)
})

test('UUIDs map one to one', async () => {
  const { record, replay } = stubbed()
  const [a, b] = [randomUUID(), randomUUID()]
  await record(echo, say(`${a} ${b} ${a}`))
  expect(await passes(replay(say(`${b} ${a} ${b}`)))).toBe(true)
  expect(await passes(replay(say(`${a} ${b} ${b}`)))).toBe(false)
  expect(await passes(replay(say(`${a} ${a} ${a}`)))).toBe(false)
})

test('a UUID that was not minted here is compared exactly', async () => {
  const { record, replay } = stubbed()
  await record(echo, say(FIXED[0]))
  for (const other of [FIXED[1], randomUUID()]) expect(await passes(replay(say(other)))).toBe(false)
  await record(echo, say(randomUUID()))
  expect(await passes(replay(say(FIXED[0])))).toBe(false)
})

test('a UUID that a server in this process made is replayed as it was', async () => {
  const { record, replay } = stubbed()
  const run = async (parts) => say(await say('new')(parts))(parts)
  const id = await record([() => Response.json({ text: randomUUID() }), echo], run)
  expect(await replay(run)).toBe(id)
})
