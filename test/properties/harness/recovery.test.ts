// What a harness may do after a fault, what differs between its runs, and what is saved of them.
import { randomBytes, randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Anthropic from '@anthropic-ai/sdk'
import { describe, expect, test } from 'vitest'
import { readCassette, writeCassette } from '../../../src/cassette/file.ts'
import { retrofit } from '../../../src/cassette/retrofit.ts'
import { httpProvider, runAgent, withCassette } from '../../../src/index.ts'
import { checkHarness, injectFault } from '../../../src/properties/index.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { failureOf, record } from './harnesses.ts'

const faults = { seed: 1, variations: 'faults', runs: 25 }

/** Asks again unstreamed when a stream fails, with the changes to the request that `retry` gives. */
async function fallsBack(baseURL, retry = () => ({ max_tokens: 500 }), prompt = 'Write.') {
  const client = new Anthropic({ baseURL, apiKey: 'test', maxRetries: 0 })
  const body = { model: 'scripted', max_tokens: 999, messages: [{ role: 'user', content: prompt }] }
  for (;;) {
    const stream = client.messages.stream(body)
    const { content, usage } = await stream.finalMessage().catch(() => client.messages.create({ ...body, ...retry() }))
    const calls = content.filter(({ type }) => type === 'tool_use')
    if (calls.length === 0) return { text: content[0].text, usage }
    const results = calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'Done.' }))
    body.messages.push({ role: 'assistant', content }, { role: 'user', content: results })
  }
}

const recordFallback = () => record('anthropic', (url) => fallsBack(url))

describe('asking again unstreamed', () => {
  test('is followed to the end of the run', async () => {
    const { path, agent } = await recordFallback()
    expect(await checkHarness(path, agent, faults)).toEqual({ seed: 1, runs: 25, inconclusive: 0 })
  })

  test.each([
    [{ model: 'other' }, 'The model changed'],
    [{ max_tokens: 500, temperature: 0 }, 'The option temperature changed'],
    [{ max_tokens: 1 }, 'The option max_tokens changed'],
  ])('with %o is inconclusive, and each run is listed under its cause', async (changes, miss) => {
    const { path, baseUrl } = await recordFallback()
    const { inconclusive, causes } = await checkHarness(path, () => fallsBack(baseUrl, () => changes), faults)
    expect([inconclusive, causes.flatMap(({ variations }) => variations).length]).toEqual([25, 25])
    expect(causes).toEqual([{ miss, variations: expect.any(Array) }])
    expect(causes.flatMap(({ variations }) => variations)).toContainEqual(expect.stringMatching(/^call \d: .* 429$/))
  })

  test('can show a bug, which the saved cassette shows in a plain replay', async () => {
    const { path, baseUrl } = await recordFallback()
    const run = async () => {
      let times = 1
      const { text } = await fallsBack(baseUrl, () => void times++)
      return text.repeat(times)
    }
    const failure = await failureOf(checkHarness(path, run, faults))
    expect(failure.kind).toBe('result')
    expect(await withCassette(failure.save(join(tempDir(), 'saved.yaml')), {}, run)).toMatch(/^(Voilà.*){2}$/)
  })

  test('keeps the recorded order in what is saved', async () => {
    const quickDone = Promise.withResolvers()
    const script = ({ body }) =>
      body.messages[0].content === 'slow' ? quickDone.promise.then(() => 'Slow.') : 'Quick.'
    const run = async (baseUrl) => {
      const texts = []
      let retries = 0
      const ask = async (prompt) => texts.push((await fallsBack(baseUrl, () => void retries++, prompt)).text)
      await Promise.all([ask('slow'), ask('quick').then(quickDone.resolve)])
      return { texts, retries }
    }
    const { path, agent } = await record('anthropic', run, script)
    const saved = (await failureOf(checkHarness(path, agent, faults))).save(join(tempDir(), 'saved.yaml'))
    expect(await withCassette(saved, {}, agent)).toEqual({ texts: ['Quick.', 'Slow.'], retries: 1 })
  })

  test('meets a fault that goes on', async () => {
    const { path, agent } = await recordFallback()
    await withCassette(path, {}, async (cassette) => {
      const fault = injectFault(cassette, { kind: 'cut', after: 'arguments', times: 2 })
      await expect(agent()).rejects.toThrow(/JSON/)
      expect(fault.count).toBe(2)
    })
  })

  test.each(WIRES.map(({ name }) => name))(
    'on %s gives the same run after a fault, and misses without one',
    async (wire) => {
      const tools = [{ name: 'write_file', execute: () => 'Done.' }]
      const run = (baseUrl, stream, prompt = 'Go.') =>
        runAgent({ provider: httpProvider({ wire, baseUrl, model: 'm', stream }), prompt, tools })
      const { path, baseUrl, result } = await record(wire, (url) => run(url, true))
      const unstreamedAfter = (streams, prompt) =>
        withCassette(path, {}, async (cassette) => {
          injectFault(cassette, { kind: 400 })
          if (streams) await run(baseUrl, true)
          return run(baseUrl, false, prompt)
        })
      expect(await unstreamedAfter(true)).toMatchObject({ final_message: result.final_message, usage: result.usage })
      await expect(unstreamedAfter(false)).rejects.toMatchObject({ code: 'miss' })
      await expect(unstreamedAfter(true, 'Stop.')).rejects.toMatchObject({ reason: 'The user prompt changed' })
    },
  )
})

describe('a value that differs between runs', () => {
  const COMMIT = /(?<=commit )[\da-f]{16}/
  const quoting = ({ body }) => `I made ${COMMIT.exec(JSON.stringify(body))[0]} for you.`
  const run = async (baseUrl) => {
    const { text } = await fallsBack(
      baseUrl,
      undefined,
      `See commit ${randomBytes(8).toString('hex')} of ${randomUUID()}.`,
    )
    return `${text} ${new Date().toISOString()} ${Date.now()} ${randomUUID()}`
  }
  const options = { seed: 1, runs: 60 }
  const passed = { ...options, inconclusive: 0 }

  test('is no change if a pattern finds it, though the cassette was recorded without that', async () => {
    const { path, agent } = await record('anthropic', run, quoting)
    const withPid = async () => `${await agent()} pid ${randomBytes(4).readUInt32BE()}`
    const declared = { variables: { commit: COMMIT }, masks: { pid: /pid \d+/ } }
    expect(await checkHarness(path, withPid, { ...options, ...declared })).toEqual(passed)
  })

  test('is no change if a learnt rule finds it', async () => {
    const { path, agent } = await record('anthropic', run, quoting)
    const rules = { learnt: { commit: { pattern: '/commit ([0-9a-f]{16}) /', id: true } } }
    writeCassette(path, { ...retrofit(readCassette(path), rules).recording, rules })
    expect(await checkHarness(path, agent, options)).toEqual(passed)
  })
})

describe('a secret that the cassette holds', () => {
  const secret = 'correct-horse-battery'
  async function failureWith(prompt, answer, options = {}) {
    const { path, baseUrl } = await record('anthropic', (url) => fallsBack(url, undefined, prompt), [answer])
    const run = (cassette) => {
      cassette.secret(secret)
      return fallsBack(baseUrl, () => expect.unreachable(), prompt).catch(() => 'All is well.')
    }
    return failureOf(checkHarness(path, run, { ...faults, ...options }))
  }

  test('is hidden in a saved failure', async () => {
    const saved = (await failureWith(`Say ${secret} now.`, 'No.')).save(join(tempDir(), 'saved.yaml'))
    expect(readFileSync(saved, 'utf8')).toMatch(/Say \{\{secret[^}]*\}\} now/)
  })

  test('stops the save if a variation may have cut it, and the finding is still told', async () => {
    const saveTo = join(tempDir(), 'saved.yaml')
    expect(await failureWith('Say it.', `It is ${secret}.`, { saveTo })).toMatchObject({
      code: 'refused',
      message: expect.stringMatching(/secret in the reply of call 1.*as if it were a success/s),
    })
    expect(existsSync(saveTo)).toBe(false)
  })
})
