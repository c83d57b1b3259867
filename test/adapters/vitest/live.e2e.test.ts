import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../../../src/index.ts'
import { configWith, RECORD, workspace } from './project.ts'

const project = workspace()

const TESTS = `
import { httpProvider, runAgent } from 'respool'
import { expect, test } from 'respool/vitest'
const refunds = (prompt) => async ({ cassette }) => {
  const provider = httpProvider({ wire: 'openai-chat', baseUrl: process.env.MODEL_URL + '/v1', model: process.env.MODEL })
  await runAgent({ provider, prompt, tools: [{ name: 'refund', execute: () => 'done' }] })
  expect(await cassette.report()).toMatchGolden()
}
test('amount', refunds('drifts'))
test('wording', refunds('stays'))
test.extend({ cassetteOptions: { failOn: ['text'] } })('strict', refunds('stays'))
test.runIf(process.env.MODEL === 'new')('unrecorded', refunds('stays'))`

test('a drifted refund fails, other wording and another model pass, and no file changes', {
  timeout: 240_000,
}, async () => {
  const server = await startScriptedServer(({ messages, model }) => {
    if (messages.length > 1) return model === 'old' ? 'Refunded.' : 'The money is on its way back to you.'
    const amount = model === 'new' && messages[0].content === 'drifts' ? 400 : 40
    return { toolCalls: [{ name: 'refund', arguments: { amount } }] }
  })
  onTestFinished(() => server.close())
  const app = project('live', { 'vitest.config.js': configWith(), 'a.test.js': TESTS })
  app.env.MODEL_URL = server.url
  expect((await app.vitest([], { ...RECORD, MODEL: 'old' })).code).toBe(0)
  const recorded = app.files('.')

  const { tests, output } = await app.vitest(['-u'], { RESPOOL_MODE: 'live', MODEL: 'new' })
  expect(tests['a.test.js > amount'].message).toMatch(
    /has drifted.*\n\n.*amount changed: 40 → 400\n\nThese differences would not/,
  )
  expect(tests['a.test.js > wording'].status).toBe('passed')
  expect(output).toMatch(
    /passes, and differs from .*wording.report.json:\n~ The model changed: "old" → "new"\n.*final message/,
  )
  expect(tests['a.test.js > strict'].message).toMatch(/has drifted.*\n\n.*final message/)
  expect(output).toMatch(/no golden to compare the live run with.*unrecorded/)
  expect(output).toContain('0 calls replayed, 8 live\n')
  const ours = (files) => Object.entries(files).filter(([name]) => !name.startsWith('node_modules'))
  expect(ours(app.files('.'))).toEqual(ours(recorded))
})
