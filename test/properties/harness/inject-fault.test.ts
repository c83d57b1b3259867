import { describe, expect, test } from 'vitest'
import { httpProvider, openCassette, runAgent, withCassette } from '../../../src/index.ts'
import { injectFault } from '../../../src/properties/index.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { agent } from './agent.ts'
import { record } from './harnesses.ts'

const tools = [{ name: 'write_file', execute: () => 'Done.' }]

describe.each(WIRES.map(({ name }) => name))('%s', (wire) => {
  const run = (baseUrl) => runAgent({ provider: httpProvider({ wire, baseUrl, model: 'm' }), prompt: 'Go.', tools })

  test.each([
    [429, /HTTP 429/],
    ['cut', /ended before/],
    ['reset', /connection was lost/],
    ['overload', /inside an HTTP 200.*overloaded/],
  ])('%s is retried once, or ends the run if it goes on', async (kind, error) => {
    const { path, agent, result } = await record(wire, run)
    const under = (times) =>
      withCassette(path, {}, async (cassette) => {
        const fault = injectFault(cassette, { call: 2, kind, times })
        return { ...(await agent()), count: fault.count }
      })
    expect(await under(1)).toMatchObject({ final_message: result.final_message, count: 1 })
    expect(await under(Infinity)).toMatchObject({
      status: 'model_error',
      turns: 1,
      error: expect.stringMatching(error),
      count: 3,
    })
  })
})

test('a place can be named, and two faults can be injected', async () => {
  const { path, baseUrl } = await record('openai-chat', (url) => agent(url))
  await withCassette(path, {}, async (cassette) => {
    const { description } = injectFault(cassette, { kind: 'cut', after: 'arguments' })
    injectFault(cassette, { call: 2, kind: 503 })
    expect(description).toMatch(/^call 1: the stream ends after event \d+, inside the arguments of write_file$/)
    await expect(agent(baseUrl)).rejects.toThrow('was cut')
    await expect(agent(baseUrl)).rejects.toThrow('HTTP 503')
  })
})

test('a fault that never happens excuses nothing', async () => {
  const { path } = await record('openai-chat', (url) => agent(url))
  await expect(withCassette(path, {}, (cassette) => injectFault(cassette, { kind: 500 }))).rejects.toMatchObject({
    code: 'unused',
  })
})

test('nothing is injected while recording', async () => {
  const run = (url, cassette) => agent(url).then(() => injectFault(cassette, { kind: 'cut' }).description)
  expect((await record('openai-chat', run)).result).toMatch('while recording')
})

test.each([
  [{ kind: 'slow' }, '"kind" must be'],
  [{ kind: 'cut', call: 3 }, 'The cassette has 2 calls'],
  [{ kind: 'cut', after: 999 }, 'at most'],
  [{ kind: 'cut', call: 2, after: 'arguments' }, 'cannot be broken at its arguments'],
  [{ kind: 429, after: 1 }, 'leave out'],
  [{ kind: 'cut', event: 1 }, 'unknown option "event"'],
])('%j is refused', async (choice, message) => {
  const cassette = await openCassette((await record('openai-chat', (url) => agent(url))).path)
  expect(() => injectFault(cassette, choice)).toThrow(message)
})
