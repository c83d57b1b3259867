import { readFileSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { setTimeout as wait } from 'node:timers/promises'
import { describe, expect, test, vi } from 'vitest'
import { httpProvider, replayProvider, runAgent, withCassette } from '../../../src/index.ts'
import { checkHarness } from '../../../src/properties/index.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { agent } from './agent.ts'
import { testBugs } from './bugs.ts'
import { failureOf, record, reference, SCRIPT, tools } from './harnesses.ts'

const recordSound = () => record('openai-chat', (url) => agent(url))

/** Checks a harness that runs cut calls through a wrapped tool. */
async function cutCallFailure() {
  const run = (bugs) => (url, cassette) =>
    agent(
      url,
      bugs,
      cassette.tool('write', ({ path }) => `Wrote ${path}`),
    )
  const { path, baseUrl } = await record('openai-chat', run({}))
  const failure = await failureOf(checkHarness(path, (cassette) => run({ runsCutCalls: true })(baseUrl, cassette)))
  return { failure, run, path, baseUrl }
}

describe('buggy harnesses', () => testBugs([1, 2]))

describe('sound harnesses', () => {
  test('the hand-written one passes', async () => {
    const { path, agent } = await recordSound()
    expect(await checkHarness(path, agent, { seed: 1 })).toEqual({ seed: 1, runs: 100, inconclusive: 0 })
  })

  test.for([
    ['{{today:YYYY-MM-DD (dddd)}}', '2027-01-02 (Saturday)'],
    ['{{today:YYYY年M月D日}}', '2027年1月2日'],
  ])('a reply that holds %s passes', async ([placeholder, date], { onTestFinished }) => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(2027, 0, 2, 12) })
    onTestFinished(() => vi.useRealTimers())
    const run = (baseUrl) =>
      runAgent({ provider: httpProvider({ wire: 'openai-chat', baseUrl, model: 'm' }), prompt: `Today is ${date}.` })
    // It is said often, so that some cut is sure to be aimed inside it.
    const answer = (text) => `Voilà: ${text}.`.repeat(12)
    const { path, agent } = await record('openai-chat', run, [answer(date)])
    expect(await withCassette(path, {}, (cassette) => agent().then(() => cassette.report()))).toMatchObject({
      final_message: answer(placeholder),
    })
    expect(await checkHarness(path, agent, { seed: 1, variations: 'framing', runs: 30 })).toMatchObject({ runs: 30 })
  })

  test('replayProvider and cassette.report() work in a run', async () => {
    const { path } = await record('anthropic', reference('anthropic'))
    const run = async (cassette) => [
      await runAgent({ provider: replayProvider(cassette), prompt: 'Go.', tools }),
      await cassette.report(),
    ]
    expect(await checkHarness(path, run, { seed: 1, runs: 30 })).toMatchObject({ runs: 30 })
  })

  test.each([
    ['setTimeout', (ms) => new Promise((resolve) => setTimeout(resolve, ms))],
    ['timers/promises', wait],
  ])('a long back-off on %s is no hang', async (_, pause) => {
    const run = async (url) => agent(url).catch(() => pause(3000).then(() => agent(url)))
    const { path, agent: patient } = await record('openai-chat', run, ['Just an answer, in several words.'])
    expect(await checkHarness(path, patient, { seed: 1, variations: ['faults'], runs: 15 })).toMatchObject({ runs: 15 })
  })

  test('it works under fake timers', async ({ onTestFinished }) => {
    const { path, baseUrl } = await recordSound()
    vi.useFakeTimers()
    onTestFinished(vi.useRealTimers)
    const failure = await failureOf(checkHarness(path, () => agent(baseUrl, { hangsOnReset: true }), { timeout: 300 }))
    expect(failure.kind).toBe('hang')
  })
})

describe('faults', () => {
  test('a failure that is returned needs isFailure', async () => {
    const { path, agent } = await recordSound()
    const run = () => agent().catch(() => ({ ok: false }))
    const options = { seed: 1, variations: ['faults'] }
    expect((await failureOf(checkHarness(path, run, options))).message).toMatch(/as if it were a success.*isFailure/s)
    await checkHarness(path, run, { ...options, isFailure: (result) => result.ok === false })
  })

  test('a new request that breaks no rule is inconclusive', async () => {
    const { path, baseUrl } = await recordSound()
    const elsewhere = () => fetch(`${baseUrl}/chat/completions`, { method: 'POST', body: '{"model":"other"}' })
    const run = () => agent(baseUrl).catch(() => elsewhere().then(() => 'Something else.'))
    expect(await checkHarness(path, run, { seed: 1, variations: 'faults', runs: 20 })).toMatchObject({
      inconclusive: 20,
    })
  })

  test('a harness that retries for ever is stopped', async () => {
    const { path, baseUrl } = await recordSound()
    const run = async () => {
      for (;;) {
        const answer = await agent(baseUrl).catch(() => {})
        if (answer) return answer
      }
    }
    const { inconclusive } = await checkHarness(path, run, { seed: 1, variations: 'faults', runs: 9 })
    expect(inconclusive).toBeGreaterThan(0)
  })

  test('a partial call is seen through cassette.tool, though the harness then throws', async () => {
    const { failure } = await cutCallFailure()
    expect(failure.problem).toMatch(/^The harness acted on a partial tool call: it ran write\(/)
  })

  test('a partial call is seen in a result that reports a failure', async () => {
    const { path, baseUrl } = await recordSound()
    const run = async () => {
      const runs = []
      const write = async (args) => {
        runs.push({ name: 'write_file', args, ok: true })
        if (!/(🍮|nine)$/u.test(args.content)) throw new Error('The linter found it incomplete.')
        return `Wrote ${args.content}`
      }
      return { runs, answer: await agent(baseUrl, { runsCutCalls: true }, write).catch(() => null) }
    }
    const failure = await failureOf(checkHarness(path, run, { isFailure: ({ answer }) => answer === null }))
    expect(failure.problem).toMatch(/partial tool call: its result lists a run of write_file/)
  })

  test('a call that was recorded whole is still cut inside', async () => {
    const { path, baseUrl } = await record('openai-chat', (url) => agent(url), SCRIPT, { split: (text) => [text] })
    const failure = await failureOf(checkHarness(path, () => agent(baseUrl, { runsCutCalls: true })))
    expect(failure.variations).toEqual([expect.stringMatching(/deltas split, .* inside the arguments of write_file/)])
  })

  test('a harness on node:http that never hears of a reset is caught', async () => {
    const run = (baseUrl) =>
      new Promise((resolve, reject) => {
        const sent = request(`${baseUrl}/chat/completions`, { method: 'POST' }, (response) => {
          let text = ''
          response.setEncoding('utf8').on('data', (chunk) => {
            text += chunk
          })
          response.on('end', () => (/"finish_reason":"/.test(text) ? resolve('Done.') : reject(new Error('Cut.'))))
        })
        sent.on('error', reject).end('{"stream":true}')
      })
    const { path, agent } = await record('openai-chat', run, ['A short answer.'])
    const failure = await failureOf(checkHarness(path, agent, { timeout: 500 }))
    expect(failure).toMatchObject({
      kind: 'hang',
      variations: [expect.stringMatching('the connection is reset after')],
    })
  })

  test('a hang leaves no timer running, and aborts the signal', async () => {
    const { path, baseUrl } = await recordSound()
    const seen = { ticks: 0, aborted: 0 }
    const run = (_, { signal }) => {
      signal.addEventListener('abort', () => seen.aborted++)
      return agent(baseUrl).catch(() => new Promise(() => setInterval(() => seen.ticks++, 2)))
    }
    expect((await failureOf(checkHarness(path, run, { timeout: 300 }))).problem).toMatch(/hung: .* 300 ms/)
    const { ticks } = seen
    await wait(30)
    expect(seen).toEqual({ ticks, aborted: 1 })
    expect(ticks).toBeGreaterThan(0)
  })

  test('a failure saved with retry: false ends at the fault', async () => {
    const { failure, run, path, baseUrl } = await cutCallFailure()
    const saved = failure.save(join(tempDir(), 'cut.yaml'), { retry: false })
    await withCassette(saved, {}, (cassette) => expect(run({})(baseUrl, cassette)).rejects.toThrow('was cut'))
    expect(() => failure.save(path)).toThrow('under another name')
    writeFileSync(saved, 'print(1)\n')
    expect(() => failure.save(saved)).toThrow('is no cassette')
  })
})

describe('concurrent calls', () => {
  const script = ({ messages }) => `About ${messages[0].content}.`
  const ask = (baseUrl, prompt) =>
    runAgent({ provider: httpProvider({ wire: 'anthropic', baseUrl, model: 'scripted' }), prompt }).then(
      (it) => it.final_message,
    )
  const options = { seed: 1, variations: ['framing'], runs: 20 }

  test('results that are kept in order of completion are caught, and saved with their pace', async () => {
    const run = async (url) => {
      const answers = []
      const add = async (topic) => answers.push(await ask(url, topic))
      await Promise.all([add('cats'), wait(1).then(() => add('dogs'))])
      return answers
    }
    const { path, baseUrl } = await record(
      'anthropic',
      async (url) => [await ask(url, 'cats'), await ask(url, 'dogs')],
      script,
    )
    const saveTo = join(tempDir(), 'late.yaml')
    const failure = await failureOf(checkHarness(path, () => run(baseUrl), { ...options, saveTo }))
    expect(failure).toMatchObject({ variations: [expect.stringMatching(/^call 1: the reply comes late/)], timed: true })
    const replayed = await withCassette(saveTo, { speed: 1 }, () => run(baseUrl))
    expect(replayed).toEqual(['About dogs.', 'About cats.'])
  })

  test.each([
    ['at once', (url) => Promise.all([ask(url, 'cats'), ask(url, 'dogs')])],
    ['one after the other', async (url) => [await ask(url, 'cats'), await ask(url, 'dogs')]],
  ])('a harness that asks %s passes', async (_, run) => {
    const { path, agent } = await record('anthropic', run, script)
    expect(await checkHarness(path, agent, options)).toMatchObject({ runs: 20 })
  })
})

describe('quirks', () => {
  test('are off by default, and find what a move to a provider would break', async () => {
    const { path, agent } = await recordSound()
    await checkHarness(path, agent, { variations: ['groq'] })
    const failure = await failureOf(checkHarness(path, agent, { variations: ['quirks'], quirks: 'Ollama' }))
    expect(failure.variations).toEqual([expect.stringMatching(/^call 1: every tool call has the index 0 .*ollama/)])
  })

  test('a provider that does not speak the wire is refused', async () => {
    const { path, agent } = await record('anthropic', reference('anthropic'))
    await expect(checkHarness(path, agent, { variations: ['mistral'] })).rejects.toThrow(
      'None of the chosen variations',
    )
  })
})

describe('the baseline', () => {
  test('is replayed whatever RESPOOL_MODE says, and the file stays as it is', async ({ onTestFinished }) => {
    const { path, agent } = await recordSound()
    const before = readFileSync(path, 'utf8')
    vi.stubEnv('RESPOOL_MODE', 'record')
    onTestFinished(vi.unstubAllEnvs)
    await checkHarness(path, (cassette) => agent(expect(cassette.mode).toBe('replay')), {
      runs: 5,
      variations: 'framing',
    })
    expect(readFileSync(path, 'utf8')).toBe(before)
  })

  test.each([1, 4])('that changes every %i runs is called unrepeatable', async (period) => {
    const { path, agent } = await recordSound()
    let count = 0
    const failure = await failureOf(checkHarness(path, async () => [await agent(), Math.floor(count++ / period)]))
    expect(failure).toMatchObject({ code: 'usage', message: expect.stringMatching(/not repeatable.*at: +1/s) })
  })

  test('that misses, stops early or throws fails as a plain replay would', async () => {
    const { path, baseUrl } = await recordSound()
    await expect(checkHarness(path, () => agent(baseUrl, {}, () => 'Other.'))).rejects.toMatchObject({ code: 'miss' })
    await expect(checkHarness(path, () => 'Nothing.')).rejects.toMatchObject({ code: 'unused' })
    await expect(checkHarness(path, () => JSON.parse('{'))).rejects.toThrow(
      /nothing varied, the harness threw SyntaxError/,
    )
    await expect(checkHarness(`${path}.gone`, () => 1)).rejects.toMatchObject({ code: 'missing-file' })
  })

  test('that drops a parallel call breaks a rule, whoever recorded it', async () => {
    const buggy = (url) => agent(url, { dropsLaterCalls: true })
    const [own, other] = [await record('openai-chat', buggy), await recordSound()]
    for (const { path, baseUrl } of [own, other]) {
      const failure = await failureOf(checkHarness(path, () => buggy(baseUrl)))
      expect(failure).toMatchObject({
        variations: [],
        problem: expect.stringMatching(/^Request 2 .* write_file .* was dropped/),
      })
    }
    await checkHarness(own.path, own.agent, { rules: false, runs: 5 })
  })
})

describe('a failure', () => {
  test('is the same for the same seed', async () => {
    const { path, baseUrl } = await recordSound()
    const run = () => agent(baseUrl, { takesCutForSuccess: true })
    const first = await failureOf(checkHarness(path, run))
    expect(first.message).toContain(`{ seed: ${first.seed} }`)
    expect((await failureOf(checkHarness(path, run, { seed: first.seed }))).message).toBe(first.message)
  })

  test('holds no secret, and nor does its cassette', async () => {
    const apiKey = ['local', 'key', '93f7c2a1b8'].join('-')
    const leaky = async (baseUrl) => {
      const init = { method: 'POST', headers: { authorization: `Bearer ${apiKey}` }, body: '{"stream":true}' }
      const text = await (await fetch(`${baseUrl}/chat/completions`, init)).text()
      if (text.includes('keep-alive')) throw new Error(`Bad reply for ${apiKey}`)
    }
    const { path, agent } = await record('openai-chat', leaky, [`Your key is ${apiKey}.`])
    const saveTo = join(tempDir(), 'saved.yaml')
    const { message } = await failureOf(checkHarness(path, agent, { saveTo }))
    expect(message).toContain('Bad reply for {{secret}}')
    expect(message + readFileSync(saveTo, 'utf8')).not.toContain('93f7c2a1b8')
  })
})
