import OpenAI from 'openai'
import { expect, onTestFinished, test, vi } from 'vitest'
import { runAgent } from '../../../src/index.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { agent, calling, scripted } from './agent.ts'

const TURNS = [calling('find_order'), calling('think'), calling('refund'), 'Done.']
const editing = (edit, script = TURNS) =>
  scripted(script, (url, run) => agent(url, { edit: (...all) => edit(...all, run) }))
const breakIn = async (run) => failureOf(expect(await run).toKeepCachePrefix())
const at =
  (when, edit) =>
  (request, turn, ...rest) =>
    turn === when && edit(request, ...rest)

test('a time in the system prompt is named, with what it costs', async () => {
  const run = editing((request, turn) => Object.assign(request, { system: `It is 10:0${turn}. ${request.system}` }))
  expect(await breakIn(run)).toMatchInlineSnapshot(`
    "Model call 2 stops extending call 1: the system prompt changed.

      - It is 10:01. You work at a shop.
      + It is 10:02. You work at a shop.

    That takes about 14% of the prompt of call 1 out of the cache: 37 of 257 characters.

    The prefix also breaks at 2 later calls."
  `)
  await expect(await run).not.toKeepCachePrefix()
})

test.for([
  ['the tools were reordered, from tools[0] on', ({ tools }) => tools.reverse()],
  ['the tools changed, from tools[1] on', ({ tools }) => tools.pop()],
  ['the tools changed, from tools[2] on', ({ tools }) => tools.push({ ...tools[0], name: 'email' })],
  ['the tool refund changed', ({ tools }) => Object.assign(tools[1], { description: 'Pays.' })],
  [
    'keys of its schema in another order',
    ({ tools }) => Object.assign(tools[1], { input_schema: { properties: {}, type: 'object' } }),
  ],
  ['the system prompt changed', (request) => Object.assign(request, { system: `${request.system} Hurry.` })],
  ['the option tool_choice changed', (request) => Object.assign(request, { tool_choice: { type: 'any' } })],
  ['about 100%', (request) => Object.assign(request, { model: 'claude-other' })],
  [
    'messages[2], the result of find_order, was rewritten',
    ({ messages }) => Object.assign(messages[2].content[0], { content: '[cut]' }),
  ],
  [
    'messages[0], the user message, was rewritten',
    ({ messages }) => Object.assign(messages[0], { content: 'Refund it.' }),
  ],
  ['messages[1], the assistant message, was rewritten', ({ messages }) => messages.splice(1, 2)],
])('call 3 breaks it: %s', async ([words, edit]) => {
  const message = await breakIn(editing(at(3, edit)))
  expect(message).toMatch(/^Model call 3 stops extending call 2/)
  expect(message).toContain(words)
})

test('a cache marker may move, and a call may be tried again', async () => {
  const script = [TURNS[0], { error: { status: 529, message: 'Overloaded' } }, ...TURNS.slice(1)]
  const run = await editing(async (request, turn, client) => {
    const [{ content, role }] = request.messages.slice(-1)
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content
    const marked = blocks.map((block) => ({ ...block, cache_control: { type: 'ephemeral' } }))
    request.messages = [...request.messages.slice(0, -1), { role, content: marked }]
    if (turn === 2) await client.messages.create(request).catch(() => {})
  }, script)
  await expect(run).toKeepCachePrefix()
})

test.for([0, 2])('compaction is fine, with %i messages kept', async (kept) => {
  const script = [...TURNS.slice(0, 2), 'The order was found, and is due a refund.', ...TURNS.slice(2)]
  const compact = async ({ messages, model }, client) => {
    const content = `Summarize this conversation: ${JSON.stringify(messages)}`
    const summary = await client.messages.create({ model, max_tokens: 99, messages: [{ role: 'user', content }] })
    messages.splice(0, messages.length - kept, { role: 'user', content: `So far: ${summary.content[0].text}` })
  }
  await expect(await editing(at(3, compact), script)).toKeepCachePrefix()
})

test('a history that is cut short once is fine, and so is a handoff', async () => {
  await expect(await editing(at(4, ({ messages }) => messages.splice(1, 4)))).toKeepCachePrefix()
  const handOver = (request, turn) => turn > 1 && Object.assign(request, { system: 'You do the billing.' })
  await expect(
    await editing(handOver, [calling('transfer_to_billing'), calling('refund'), 'Done.']),
  ).toKeepCachePrefix()
})

test('conversations that take turns are each compared with themselves', async () => {
  const script = ({ messages }) => (messages.length < 5 ? calling('think') : 'Done.')
  const as = (url, system) => agent(url, { prompt: system, edit: (request) => Object.assign(request, { system }) })
  await expect(await scripted(script, (url) => Promise.all([as(url, 'Sell.'), as(url, 'Buy.')]))).toKeepCachePrefix()
})

test('a chat whose window slides is still one conversation', async () => {
  const run = scripted(['Reply one.', 'Reply two.', 'Reply three.'], async (url) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'dummy' })
    const history = []
    for (const content of ['One', 'Two', 'Three']) {
      history.push({ role: 'user', content })
      history.push(
        (await client.chat.completions.create({ model: 'm', messages: history.slice(-3) })).choices[0].message,
      )
    }
  })
  expect(await breakIn(run)).toContain('call 3 stops extending call 2: messages[0], the user message, was rewritten')
})

test('with previous_response_id the server has the history, and only what is sent again can break it', async () => {
  const chained = (instructionsAt) =>
    scripted(['A', 'B', 'C'], async (url) => {
      const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'dummy' })
      let [input, previous_response_id] = [[{ role: 'developer', content: 'Be kind.' }], undefined]
      for (const turn of [1, 2, 3]) {
        input.push({ role: 'user', content: `Turn ${turn}` })
        const { id } = await client.responses.create({
          model: 'm',
          instructions: instructionsAt(turn),
          input,
          previous_response_id,
        })
        ;[input, previous_response_id] = [[], id]
      }
    })
  await expect(await chained(() => 'Be brief.')).toKeepCachePrefix()
  expect(await breakIn(chained((turn) => (turn < 3 ? 'Be brief.' : undefined)))).toContain(
    'call 2: the system prompt changed',
  )
})

test.for(WIRES.map(({ name }) => name))(
  'on %s a plain agent keeps it, and one with a changing tool does not',
  async (wire) => {
    const play =
      (changes) =>
      async ({ cassette, provider }) => {
        const parameters = { type: 'object' }
        const tools = [
          {
            name: 'think',
            description: '',
            parameters,
            execute: () => changes && Object.assign(parameters, { title: 'x' }),
          },
        ]
        await runAgent({ provider: provider({ model: 'anthropic.claude' }), system: 'Be brief.', tools, prompt: 'Hi' })
        await (changes ? expect(cassette).not : expect(cassette)).toKeepCachePrefix()
      }
    for (const changes of [false, true]) {
      const { record, replay } = stubbed(wire)
      await record([calling('think', {}, { reasoning: 'Hm.' }), calling('think'), 'Done.'], play(changes))
      await replay(play(changes))
    }
  },
)

test('a clock that ticked in the recording fails a replay that is too quick for it', async () => {
  const { record, replay } = stubbed()
  onTestFinished(() => void vi.useRealTimers())
  const play =
    (tickMs) =>
    async ({ cassette, post }) => {
      const messages = []
      for (const content of ['One', 'Two']) {
        const system = { role: 'system', content: `It is ${new Date().toISOString()}.` }
        messages.push({ role: 'user', content })
        await (
          await post({ model: 'm', messages: [system, ...messages] }, 'https://api.example/v1/chat/completions')
        ).text()
        messages.push({ role: 'assistant', content: 'OK.' })
        vi.setSystemTime(Date.now() + tickMs)
      }
      return breakIn(cassette)
    }
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2027-03-04T10:00:00Z') })
  expect(await record(['OK.', 'OK.'], play(2000))).toContain('call 1: the system prompt changed')
  expect(await replay(play(0))).toContain('call 1 in the recording: the system prompt changed')
})

test('values that are fixed for a run keep it, also when an update has recorded some of the calls', async () => {
  const { record, replay } = stubbed()
  const play =
    (prompts) =>
    async ({ cassette, post }) => {
      const started = `It is ${new Date().toISOString()}, in ${tempDir()}, for ${crypto.randomUUID()}.`
      const messages = [{ role: 'system', content: started }]
      for (const content of prompts) {
        messages.push({ role: 'user', content })
        await (await post({ model: 'm', messages }, 'https://api.example/v1/chat/completions')).text()
        messages.push({ role: 'assistant', content: 'OK.' })
      }
      expect((await cassette.calls()).map(({ system }) => system)).toEqual(prompts.map(() => started))
      await expect(cassette).toKeepCachePrefix()
    }
  await record(['OK.', 'OK.'], play(['One', 'Two']))
  await record(['OK.', 'OK.'], play(['One', 'Three', 'Four']), { mode: 'update' })
  await replay(play(['One', 'Three', 'Four']))
})

test('a secret that only a replay sends, in text that is masked, is not shown', async () => {
  const { record, replay } = stubbed()
  const play =
    (password) =>
    async ({ cassette, post }) => {
      cassette.mask('login', /(?<=Log in: ).*/)
      const messages = []
      for (const content of ['One', 'Two']) {
        const system = { role: 'system', content: `Log in: ${content} postgres://app${password}@db/shop` }
        messages.push({ role: 'user', content })
        await (
          await post({ model: 'm', messages: [system, ...messages] }, 'https://api.example/v1/chat/completions')
        ).text()
        messages.push({ role: 'assistant', content: 'OK.' })
      }
      return breakIn(cassette)
    }
  await record(['OK.', 'OK.'], play(''))
  expect(await replay(play(':Zq8xLm3Vt7Kp'))).toMatch(/Log in: Two postgres:\/\/app:\{\{secret/)
})

test('a secret that differs is not shown, and a run with no call is no proof', async () => {
  const run = editing((request, turn, _, { secret }) =>
    Object.assign(request, { system: `Use ${secret(`hunter2-Zq8xLm3V-${turn}`)}.` }),
  )
  expect(await breakIn(run)).not.toContain('hunter2')
  expect(await breakIn(scripted([], () => {}))).toContain('no model call')
})
