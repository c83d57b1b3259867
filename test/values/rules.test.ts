import { afterEach, describe, expect, test, vi } from 'vitest'
import { STAGE_VARIABLES } from '../../src/engine/stage.ts'
import { runAgent } from '../../src/index.ts'
import { WIRES } from '../../src/wire/registry.ts'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'
import { echo, passes, say, saying } from './say.ts'

afterEach(() => {
  vi.unstubAllEnvs()
  vi.useRealTimers()
})

const masked =
  (text, ...masks) =>
  (parts) => {
    for (const [name, pattern] of masks) parts.cassette.mask(name, pattern)
    return say(text)(parts)
  }

describe('masks', () => {
  test('are stored, so a replay and a new recording need not declare them', async () => {
    const { record, replay, text } = stubbed()
    await record(ok, masked('took 12ms', ['time', /\d+MS/i]))
    await replay(say('took 340ms'))
    await record(ok, say('it took 7ms'))
    expect(text()).toContain('it took {{mask:time}}')
  })

  test('two with one name both apply, and replace the stored one', async () => {
    const { record, replay } = stubbed()
    const both = [
      ['n', /\d+ms/],
      ['n', /pid \d+/],
    ]
    await record(ok, masked('12ms in pid 7', ...both))
    await replay(masked('5ms in pid 81', ...both))
    expect(await passes(replay(masked('5ms in pid 81', both[0])))).toBe(false)
  })

  test('one that is added later hides its text on both sides of a miss', async () => {
    const { record, replay } = stubbed()
    await record(ok, say('Mail ada@example.com today'))
    const message = await failureOf(replay(masked('Mail bo@example.com now', ['email', /\S+@\S+/])))
    expect(message).toContain('- Mail {{mask:email}} today')
    expect(message).not.toContain('@example')
  })

  test.for(['ada@example.com', /ada@example\.com|bo@example\.com/])(
    '%s does not store what it hides',
    async (pattern) => {
      const { record, replay, text } = stubbed()
      await record(ok, masked('Mail ada@example.com', ['email', pattern]))
      expect(text()).not.toMatch(/ada@|bo@/)
      await replay(say('Mail ada@example.com'))
      expect(await passes(replay(say('Mail eve@example.com')))).toBe(false)
    },
  )
})

test('an ignored value is not stored, and the rule is', async () => {
  const { record, replay, text } = stubbed()
  const run =
    (id) =>
    ({ post }) =>
      post({ metadata: { user: id }, list: [id, 'kept'] }, `https://api.example/x?ts=${id}`)
  await record(ok, run('first-id'), { ignore: ['metadata.user', 'list[0]', '?ts'] })
  expect(text()).not.toContain('first-id')
  await replay(run('second-id'))
})

describe('a header that steers the model', () => {
  const run =
    (beta) =>
    ({ provider }) =>
      provider({ headers: beta ? { 'Anthropic-Beta': beta } : {} }).complete({
        messages: [{ role: 'user', content: 'Hi' }],
      })

  test.for([
    ['a,b', 'b, a, oauth-2025-04-20', true],
    ['a,b', 'a', false],
    ['a', undefined, false],
    [undefined, 'a', false],
  ])('%s matches %s: %s', async ([recorded, live, expected]) => {
    const { record, replay } = stubbed('anthropic')
    await record(['Hello'], run(recorded))
    expect(await passes(replay(run(live)))).toBe(expected)
  })

  test('is named in the miss, and can be accepted or ignored', async () => {
    const { record, replay } = stubbed('anthropic')
    await record(['Hello'], run('a'))
    expect(await failureOf(replay(run(undefined)))).toMatch(/^The header anthropic-beta changed.*respool accept/s)
    await replay(run('b'), { ignore: ['header:anthropic-beta'] })
    vi.stubEnv(STAGE_VARIABLES.accept, tempDir())
    await replay(run(undefined))
  })
})

describe('variables', () => {
  test.for(['today', 'root', 'customer'])('a template that still says {{%s}} is a miss', async (name) => {
    const { record, replay } = stubbed()
    const value = { today: new Date().toISOString().slice(0, 10), root: process.cwd(), customer: 'C-1042' }[name]
    const run = (text) => (parts) => parts.cassette.variable('customer', 'C-1042') && say(text)(parts)
    await record(ok, run(`It is ${value}.`))
    expect(await passes(replay(run(`It is {{${name}}}.`)))).toBe(false)
  })

  test('a name that only the replay declares leaves a template of that name alone', async () => {
    const { record, replay } = stubbed()
    await record(echo, say('{{customer}} {{secret}} {{secret.1}}'))
    const run = (parts) =>
      parts.cassette.variable('customer', 'C-1') && say('{{customer}} {{secret}} {{secret.1}}')(parts)
    expect(await replay(run)).toBe('{{customer}} {{secret}} {{secret.1}}')
  })

  test.for(WIRES.map(({ name }) => name))(
    "on %s, one whose value is the protocol's word leaves that alone",
    async (wire) => {
      const words = [
        'user',
        'content',
        'assistant',
        'text',
        'model',
        'message',
        'data',
        'function',
        'delta',
        'chat',
        'stop',
      ]
      const { record, replay } = stubbed(wire)
      const run =
        (values) =>
        ({ cassette, provider }) => {
          for (const [i, value] of values.entries()) cassette.variable(`word${i}`, value)
          const tools = [{ name: 'save', execute: (args) => args.content }]
          return runAgent({ provider: provider(), prompt: values.join(' '), tools })
        }
      await record([{ toolCalls: [{ name: 'save', arguments: { content: 'for user' } }] }, 'Done.'], run(words))
      const report = await replay(run(words.map((word) => `${word.toUpperCase()}_X`)))
      expect(report).toMatchObject({ final_message: 'Done.', tool_calls: [{ args: { content: 'for USER_X' } }] })
    },
  )

  test('each value of a name that is declared again follows its own declaration', async () => {
    const { record, replay } = stubbed()
    const run = (ids, sent) => async (parts) => {
      const answers = []
      for (const [i, id] of ids.entries())
        answers.push(parts.cassette.variable('id', id) && (await say(`${i}: ${sent[i]}`)(parts)))
      return answers
    }
    await record([saying('A-1'), saying('A-2 after A-1')], run(['A-1', 'A-2'], ['A-1', 'A-2']))
    expect(await replay(run(['B-1', 'B-2'], ['B-1', 'B-2']))).toEqual(['B-1', 'B-2 after B-1'])
    expect(await passes(replay(run(['B-1', 'B-2'], ['B-1', 'B-1'])))).toBe(false)
  })

  test('a number follows the run under a key that only contains the name of a counter', async () => {
    const { record, replay } = stubbed()
    const run = (id) => async (parts) => (await parts.post({ account: parts.cassette.variable('id', id) })).json()
    await record(echo, run(48213))
    expect(await replay(run(90001))).toEqual({ account: 90001 })
  })
})

test.for(['recording', 'replay'])(
  'midnight may pass between building a prompt and sending it, in the %s',
  async (which) => {
    const { record, replay } = stubbed()
    const run = (open, start) => {
      vi.useFakeTimers({ now: new Date(start), toFake: ['Date'] })
      return open(async (parts) => {
        const prompt = `Today is ${new Date().toDateString()}.`
        vi.setSystemTime(Date.now() + 3000)
        expect(await say(prompt)(parts)).toBe(prompt)
      })
    }
    await run((use) => record(echo, use), `2031-03-04T${which === 'recording' ? '23:59:58' : '12:00:00'}`)
    await run(replay, `2032-02-07T${which === 'replay' ? '23:59:58' : '12:00:00'}`)
  },
)
