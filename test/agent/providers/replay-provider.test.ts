import { expect, test } from 'vitest'
import { replayProvider } from '../../../src/agent/providers/replay-provider.ts'
import { runAgent } from '../../../src/agent/run-agent.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'

const parameters = { type: 'object' }
const tools = [{ name: 'f', description: 'F', parameters, execute: ({ n }) => `got ${n}` }]
const go = { role: 'user', content: 'Go' }
const toolCalls = [1, 2].map((n) => ({ name: 'f', arguments: { n } }))
const script = [{ id: 'reply_1', reasoning: 'Hm.', toolCalls }, 'Done.']
const agent = ({ cassette }, more = {}) =>
  runAgent({ provider: replayProvider(cassette), prompt: 'Go', tools, ...more })
const resultsOf = (calls) =>
  calls.map(({ id, name, arguments: { n } }) => ({ id, name, ok: true, content: `got ${n}` }))

/** Drops the reasoning, pads the text, makes up its own ids, and answers in the order that its tools finished. */
async function carelessHarness({ provider }) {
  await provider().complete({ messages: [go], tools })
  const calls = toolCalls.map((call, i) => ({ ...call, id: `mine_${i}` }))
  const turn = { role: 'assistant', content: ' ', tool_calls: calls }
  await provider().complete({ messages: [go, turn, { role: 'tool', results: resultsOf(calls).reverse() }], tools })
}

test.each(WIRES.map(({ name }) => name))('replays what another harness recorded, on %s', async (wire) => {
  const { record, replay } = stubbed(wire)
  await record(script, carelessHarness)
  expect(await replay(agent)).toMatchObject({ status: 'completed', turns: 2, final_message: 'Done.' })
  const changed = { tools: [{ ...tools[0], execute: ({ n }) => `got ${3 - n}` }] }
  expect(await failureOf(replay((parts) => agent(parts, changed)))).toMatch(/^The result of f\(\{"n":1\}\) changed/)
})

test('a turn that does not come back intact is a miss', async () => {
  const { record, replay } = stubbed('anthropic')
  await record(script, ({ provider }) => runAgent({ provider: provider(), prompt: 'Go', tools }))
  const withoutSignature = ({ cassette }) => {
    const { complete } = replayProvider(cassette)
    const provider = { complete: async (request) => ({ ...(await complete(request)), native: null }) }
    return runAgent({ provider, prompt: 'Go', tools })
  }
  expect(await failureOf(replay(withoutSignature))).toMatch(/^The model's own turn was sent back changed/)
})

test('replays a conversation that was chained by previous_response_id', async () => {
  const { record, replay } = stubbed('openai-responses')
  await record(script, async ({ provider }) => {
    const { id, tool_calls } = await provider().complete({ messages: [go], tools })
    const chained = provider({ options: { previous_response_id: id } })
    await chained.complete({ messages: [{ role: 'tool', results: resultsOf(tool_calls) }], tools })
  })
  expect(await replay(agent)).toMatchObject({ status: 'completed', turns: 2 })
})
