import { expect, test } from 'vitest'
import { replayProvider, runAgent } from '../../src/index.ts'
import { failureOf, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

const URL = 'https://api.example/v1/chat/completions'

test("a recording and a replay each give their own run's values, whatever the cassette keeps", async () => {
  const { record, replay, text } = stubbed()
  const play =
    (order, took, seed) =>
    async ({ cassette, post }) => {
      const [folder, key] = [tempDir(), cassette.secret(`hunter2-${crypto.randomUUID()}`)]
      cassette.variable('order', order)
      cassette.mask('took', /\d+ms/)
      const content = `Ship ${order} from ${folder} with ${key}, {{root}} in ${took}`
      const messages = [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content },
      ]
      const body = { model: 'm', seed, user: `user-${seed}`, stream: true, messages }
      await (await post(body, URL)).text()
      const completion = expect.objectContaining({ text: `${order} has shipped.` })
      expect(await cassette.calls()).toEqual([
        {
          wire: 'openai-chat',
          model: 'm',
          system: 'Be brief.',
          messages: messages.slice(1),
          tools: [],
          body,
          completion,
        },
      ])
    }
  await record(['A-1001 has shipped.'], play('A-1001', '12ms', 1), { ignore: ['seed'] })
  expect(text()).not.toMatch(/A-1001|hunter2|12ms/)
  await replay(play('B-2002', '340ms', 2))
})

test('calls come in the order of this run, and changing them changes nothing else', async () => {
  const { record, replay } = stubbed()
  const play =
    (prompts) =>
    async ({ cassette, post }) => {
      for (const content of prompts)
        await (await post({ model: 'm', messages: [{ role: 'user', content }] }, URL)).text()
      for (const call of await cassette.calls()) call.body.messages.pop()
      return (await cassette.calls()).map(({ body, completion }) => [body.messages[0].content, completion?.text])
    }
  const [one, two] = [
    ['One', 'A'],
    ['Two', undefined],
  ]
  expect(await record(['A', { error: { status: 500, message: 'Down.' } }], play(['One', 'Two']))).toEqual([one, two])
  expect(await replay(play(['Two', 'One']))).toEqual([two, one])
})

test('the calls of replayProvider are there, and a miss rejects', async () => {
  const { record, replay } = stubbed()
  await record(['Hello.'], ({ provider }) => runAgent({ provider: provider(), prompt: 'Hi' }))
  const play =
    (prompt) =>
    async ({ cassette }) => {
      await runAgent({ provider: replayProvider(cassette), prompt })
      return cassette.calls()
    }
  expect(await replay(play('Hi'))).toMatchObject([{ messages: [{ content: 'Hi' }], completion: { text: 'Hello.' } }])
  expect(await failureOf(replay(play('Bye')))).toContain('Bye')
})
