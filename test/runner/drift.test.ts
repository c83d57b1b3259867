import { rmSync } from 'node:fs'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { runAgent } from '../../src/index.ts'
import { goldenPath } from '../../src/report/golden.ts'
import { Golden } from '../../src/runner/golden.ts'
import { checkRunnerOptions } from '../../src/runner/settings.ts'
import { stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
})

const calling = (args, name = 'act') => ({ toolCalls: [{ name, arguments: args }] })
const onDay = (day) => vi.useFakeTimers({ toFake: ['Date'], now: new Date(`${day}T12:00:00`) })

describe.for(['traffic', 'own'])('with the Report "%s"', (kind) => {
  /** `live` gives why the run fails, and what was printed. */
  function goldenTest() {
    const { record, path } = stubbed()
    const run = (mode, replies, { failOn, declare, model = 'm', ...agent }) =>
      record(
        replies,
        async ({ cassette, provider }) => {
          const golden = new Golden(cassette)
          declare?.(cassette)
          const helper = async () => (await runAgent({ provider: provider(), prompt: 'Look it up.' })).final_message
          const tools = [
            { name: 'act', execute: () => 'done' },
            { name: 'delegate', execute: helper },
          ]
          const own = await runAgent({ provider: provider({ model }), prompt: 'Go', tools, ...agent })
          const settings = { update: 'none', recordCommand: () => 'record', failOn }
          return { golden, failure: golden.check(kind === 'own' ? own : await cassette.report(), settings) }
        },
        { mode },
      )
    return {
      path,
      record: async (replies, options = {}) => (await run('record', replies, options)).golden.save(),
      async live(replies, options = {}) {
        const error = vi.spyOn(console, 'error').mockImplementation(() => {})
        error.mockClear()
        const { failure, golden } = await run('live', replies, options)
        expect(golden.isDue).toBe(false)
        return { failure, printed: error.mock.calls.join('\n') }
      },
    }
  }

  test('status, tool calls and structured output fail, and wording and usage are printed', async () => {
    const { record, live } = goldenTest()
    await record([calling({ amount: 40 }), 'Done.'])
    expect(await live([calling({ amount: 40 }), 'Done.'])).toEqual({ failure: undefined, printed: '' })
    const wordy = { text: 'It is all done.', usage: { prompt_tokens: 900, completion_tokens: 900 } }
    const reworded = await live([calling({ amount: 40 }), wordy])
    expect(reworded).toEqual({ failure: undefined, printed: expect.stringMatching(/final message.*tokens/s) })
    expect((await live([calling({ amount: 400 }), 'Done.'])).failure).toContain('40 → 400')
    expect((await live(['Done.'])).failure).toContain('was removed')
    expect((await live([calling({ amount: 40 })], { maxTurns: 1, failOn: ['status'] })).failure).toContain('max_turns')

    const outputSchema = { type: 'object' }
    await record(['{"amount":40}'], { outputSchema })
    expect((await live(['{ "amount": 40 }'], { outputSchema })).failure).toBeUndefined()
    expect((await live(['{"amount":400}'], { outputSchema })).failure).toContain('structured output')
  })

  test('failOn picks the kinds', async () => {
    const { record, live } = goldenTest()
    await record([calling({ amount: 40 }), 'Done.'], { system: 'Be kind.' })
    const changed = (failOn) => live([calling({ amount: 400 }), 'Done.'], { system: 'Be firm.', model: 'n', failOn })
    const failing = async (failOn) => (await changed(failOn)).failure?.split('\n\n')[1]
    expect(await failing([])).toBeUndefined()
    expect(await failing(['model'])).toBe('~ The model changed: "m" → "n"')
    expect(await failing(['prompt'])).toContain('"Be kind." → "Be firm."')
    expect(await failing(undefined)).toMatch(/^[^\n]*40 → 400$/)
  })

  test('no golden fails in CI', async () => {
    const { record, live, path } = goldenTest()
    await record(['Done.'])
    rmSync(goldenPath(path))
    expect((await live(['Done.'])).failure).toContain('There is no golden')
  })

  test("this run's folder, date and variables are no drift, and a mix-up of them is", async () => {
    const { record, live } = goldenTest()
    const run = (go, day, ticket, swap = false) => {
      onDay(day)
      const [from, to] = [tempDir(), tempDir()]
      const args = { from: swap ? to : from, to: swap ? from : to, day, ticket }
      const declare = (cassette) => cassette.variable('ticket', ticket)
      return go([calling(args), 'Done.'], { system: `Copy ${from} to ${to} on ${day} for ${ticket}.`, declare })
    }
    await run(record, '2031-05-06', 'T-1717')
    expect(await run(live, '2031-07-08', 'T-9292')).toEqual({ failure: undefined, printed: '' })
    expect((await run(live, '2031-07-08', 'T-9292', true)).failure).toContain('{{tmp1}}')
  })

  test.for([
    ['recording', '2031-05-06', '2031-07-08'],
    ['the live run', '2031-04-01', '2031-05-06'],
  ])('a fixture that holds the day of %s is no drift', async ([, then, now]) => {
    const { record, live } = goldenTest()
    const run = (go, ordered) => go([calling({ ordered }), 'Done.'], { prompt: 'Refund the order of 2031-05-06.' })
    onDay(then)
    await run(record, '2031-05-06')
    onDay(now)
    expect((await run(live, '2031-05-06')).failure).toBeUndefined()
    expect((await run(live, '2031-07-08')).failure).toContain('ordered changed')
  })

  test('times, minted ids, patterns, masks and secrets are no drift', async () => {
    const { record, live } = goldenTest()
    const run = (go, n) => {
      onDay(`2031-0${n}-06`)
      const args = {
        id: crypto.randomUUID(),
        at: Date.now(),
        commit: `abc${n}def`,
        key: `Wn4hT7qLx2Zc9Rb${n}`,
        port: 41000 + n,
      }
      const declare = (cassette) => {
        cassette.mask('took', /\d+ms/)
        cassette.variable('commit', /(?<=\[main )[0-9a-f]{7}/)
        cassette.variable('port', args.port)
        cassette.secret(args.key)
      }
      const tools = [{ name: 'act', execute: () => `${crypto.randomUUID()} in ${n}ms` }]
      return go([calling(args), 'Done.'], { prompt: `[main ${args.commit}] ${JSON.stringify(args)}`, tools, declare })
    }
    await run(record, 1)
    expect(await run(live, 2)).toEqual({ failure: undefined, printed: '' })
  })

  test('a folder that has another number now is no drift', async () => {
    const { record, live } = goldenTest()
    const run = (go, system) => {
      const folder = tempDir()
      return go([calling({ folder }), 'Done.'], { system, prompt: `Clean ${folder}` })
    }
    await run(record, 'Help.')
    expect((await run(live, `Keep notes in ${tempDir()}.`)).failure).toBeUndefined()
  })

  test.runIf(kind === 'traffic')(
    "a sub-agent's answer is wording, though it comes back as a tool's result",
    async () => {
      const { record, live } = goldenTest()
      const replies = (answer) => [calling({ task: 'Look it up.' }, 'delegate'), answer, 'Done.']
      await record(replies('The order cost forty euros.'))
      const { failure, printed } = await live(replies('It came to forty euros in all.'))
      expect([failure, printed]).toEqual([undefined, expect.stringContaining('delegate: output')])
    },
  )
})

test('a mistyped kind is refused', () => {
  expect(() => checkRunnerOptions('respool', { failOn: ['tool'] })).toThrow(
    'a list of kinds from prompt, status, tools',
  )
})
