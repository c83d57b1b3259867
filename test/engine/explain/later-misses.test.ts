import { expect, test } from 'vitest'
import { replayProvider, runAgent } from '../../../src/index.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'

test('every miss after the first repeats its cause, however the call is made', async () => {
  const it = stubbed()
  await it.record(['Hi.'], ({ provider }) => runAgent({ provider: provider(), system: 'Be brief.', prompt: 'Hello' }))
  const seen = []
  const agent = async ({ cassette, provider, post }) => {
    const complete = (it, content) =>
      failureOf(it.complete({ system: 'Be kind.', messages: [{ role: 'user', content }], tools: [] }))
    seen.push(await complete(provider(), 'Hello'))
    seen.push(await complete(provider({ model: 'fallback' }), 'Again'))
    seen.push(await complete(replayProvider(cassette), 'Once more'))
    seen.push(await failureOf(cassette.tool('report', () => {})()))
    seen.push(await (await post({})).text())
  }
  seen.push(await failureOf(it.replay(agent)))
  expect(seen).toEqual(Array(6).fill(expect.stringContaining('The system prompt changed (call 1 of 1)')))
})
