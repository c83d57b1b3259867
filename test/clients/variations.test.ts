// Each framing variation is one that the vendor's own SDK reads as it read the original.
import { expect, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { checkHarness, injectFault } from '../../src/properties/index.ts'
import { record } from '../properties/harness/harnesses.ts'
import { converse, SDKS, VARIANTS } from './official.ts'

const text = 'Zürich "☃"\n\ndata: 🌨 ok'
const call = (city) => ({ name: 'weather', arguments: { city } })

test.each(SDKS)('%s reads every framing of a reply alike', async (_, wire, open) => {
  const reply = { reasoning: 'Let me sée.', text, toolCalls: [call(text), call('Oslo')] }
  const { path, agent } = await record(wire, (baseUrl) => open({ baseUrl, prompt: 'Hi', stream: true }).ask(), [reply])
  expect(await checkHarness(path, agent, { variations: ['framing'], seed: 1 })).toMatchObject({ runs: 100 })
})

test.each([...SDKS, ...VARIANTS].flatMap((sdk) => [true, false].map((stream) => [sdk[0], stream, ...sdk.slice(1)])))(
  'a loop on %s passes framing (stream: %s)',
  async (_, stream, wire, open) => {
    const script = [{ text: 'Voilà, I will look.', toolCalls: [call('Zürich')] }, text]
    const { path, agent } = await record(wire, (baseUrl) => converse(open({ baseUrl, prompt: 'Hi', stream })), script)
    expect(await checkHarness(path, agent, { variations: ['framing'], seed: 2, runs: 30 })).toMatchObject({ runs: 30 })
  },
)

test.each([...SDKS, ...VARIANTS])('%s is given the reply unstreamed after a fault', async (_, wire, open) => {
  const reply = { reasoning: 'Let me sée.', text, toolCalls: [call(text), call('Oslo')] }
  const ask = (baseUrl, stream) => open({ baseUrl, prompt: 'Hi', stream }).ask()
  const { path, baseUrl, result } = await record(wire, (url) => ask(url, true), [reply])
  const unstreamed = await withCassette(path, {}, async (cassette) => {
    injectFault(cassette, { kind: 400 })
    await expect(ask(baseUrl, true)).rejects.toThrow()
    return ask(baseUrl, false)
  })
  expect(unstreamed).toEqual(result)
})
