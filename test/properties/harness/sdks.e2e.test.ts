import { describe, expect, test } from 'vitest'
import { checkHarness } from '../../../src/properties/index.ts'
import { failureOf, record } from './harnesses.ts'
import { AI_SDK_MODELS, aiSdk, anthropicRunner, chatLoop, messagesLoop, openaiRunner, responsesLoop } from './sdks.ts'

// Enough for every aimed variation.
const options = { seed: 1, runs: 55 }

test.each([
  ['openai, chat', 'openai-chat', chatLoop],
  ['openai, Responses', 'openai-responses', responsesLoop],
  ['@anthropic-ai/sdk', 'anthropic', messagesLoop],
])('a correct loop on %s passes framing', async (_, wire, run) => {
  const { path, agent } = await record(wire, run)
  expect(await checkHarness(path, agent, { seed: 1, runs: 20, variations: ['framing'] })).toMatchObject({ runs: 20 })
})

test.each([
  ['openai', 'openai-chat', openaiRunner],
  ['@anthropic-ai/sdk', 'anthropic', anthropicRunner],
])('the tool runner of %s passes framing and faults', async (_, wire, run) => {
  const { path, agent } = await record(wire, run)
  expect(await checkHarness(path, agent, options)).toEqual({ ...options, inconclusive: 0 })
})

// The findings that docs/properties.md shows. When an update of an SDK fails one of these, take it out of the page.
describe('findings', () => {
  test.each(Object.keys(AI_SDK_MODELS))('the AI SDK reports no error for a cut stream on %s', async (wire) => {
    const { path, agent } = await record(wire, aiSdk(wire))
    expect(await failureOf(checkHarness(path, agent, options))).toMatchObject({
      variations: [
        expect.stringMatching(/^call 1: the stream ends after event \d+, inside the arguments of write_file$/),
      ],
      problem: expect.stringMatching(/as if it were a success.*this run: +"Écrivons-les\."/s),
    })
    await checkHarness(path, agent, { ...options, isFailure: ({ finishReason }) => finishReason === 'interrupted' })
  })

  test("openai's finalResponse() resolves on a cut stream", async () => {
    const { path, agent } = await record('openai-responses', responsesLoop)
    const { problem } = await failureOf(checkHarness(path, agent, options))
    expect(problem).toMatch(/at: +status.*this run: +"in_progress"/s)
  })

  test.each([
    ['mistral', /no-type/, /missing choices\[0\].tool_calls\[0\].type/],
    ['groq', /no-role/, /missing role for choice 0/],
    ['gemini', /no-index/, /invalid tool call index/],
    ['ollama', /index-always-0/, /write_file .* was dropped/],
  ])("openai's runTools does not survive the dialect of %s", async (provider, quirk, problem) => {
    const { path, agent } = await record('openai-chat', openaiRunner)
    expect(await failureOf(checkHarness(path, agent, { seed: 1, variations: [provider] }))).toMatchObject({
      variations: [expect.stringMatching(quirk)],
      problem: expect.stringMatching(problem),
    })
  })
})
