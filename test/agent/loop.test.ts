// How the loop takes replies that are more than text or calls. Each run is also read back from its traffic.
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { fallback } from '../../src/agent/providers/fallback.ts'
import { httpProvider } from '../../src/agent/providers/http-provider.ts'
import { runAgent } from '../../src/agent/run-agent.ts'
import { brokenInvariants } from '../../src/report/schema/invariants.ts'
import { stubbed } from '../support/stubbed.ts'
import { replying, served, tool } from './doubles.ts'

/** Runs the agent on these reply bodies, and checks that the cassette's Report tells the same. */
async function run(wire, bodies, options = {}) {
  const sent = []
  const replies = bodies.map((body) => Response.json(body))
  const [report, recorded] = await stubbed(wire).record(replies, async ({ cassette, fetch: stub }) => {
    const fetch = (url, init) => {
      sent.push(JSON.parse(init.body))
      return stub(url, init)
    }
    const provider = httpProvider({ wire, model: 'm', baseUrl: 'http://127.0.0.1/v1', stream: false, fetch })
    return [await runAgent({ provider, prompt: 'Go', ...options }), await cassette.report()]
  })
  const { status, final_message, structured_output, turns, error, usage, context_usage } = report
  expect(recorded).toMatchObject({ status, final_message, structured_output, turns, error, usage, context_usage })
  expect([...brokenInvariants(report), ...brokenInvariants(recorded)]).toEqual([])
  return { ...report, sent }
}

const message = (stop_reason, content, more = {}) => ({ type: 'message', stop_reason, content, ...more })
const done = message('end_turn', [{ type: 'text', text: 'Done.' }])
const response = (...output) => ({ status: 'completed', output })
const search = { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'tides' } }

describe('a paused turn', () => {
  test.each([
    ['pause_turn', search],
    ['compaction', { type: 'compaction', content: 'So far.' }],
  ])('goes back as it is after %s', async (stop, block) => {
    const { final_message, sent } = await run('anthropic', [message(stop, [block]), done])
    expect(final_message).toBe('Done.')
    expect(sent[1].messages.slice(1)).toEqual([{ role: 'assistant', content: [block] }])
  })

  test('is no answer', async () => {
    const paused = message('pause_turn', [{ type: 'text', text: 'Searching.' }, search])
    expect(await run('anthropic', [paused], { maxTurns: 1 })).toMatchObject({
      status: 'max_turns',
      final_message: null,
    })
  })
})

const use = [{ type: 'tool_use', id: 't', name: 'wipe', input: { disk: 1 } }]
const chat = (finish_reason) => ({
  choices: [
    { finish_reason, message: { tool_calls: [{ id: 't', function: { name: 'wipe', arguments: '{"disk":1}' } }] } },
  ],
})

test.each([
  ['anthropic', message('refusal', use)],
  ['anthropic', message('model_context_window_exceeded', use)],
  ['anthropic', message('schema_enforcement_failed', use)],
  ['openai-chat', chat('content_filter')],
  ['openai-chat', chat('model_length')],
  ...['SAFETY', 'ESCALATION'].map((finishReason) => [
    'gemini',
    { candidates: [{ finishReason, content: { parts: [{ functionCall: { name: 'wipe' } }] } }] },
  ]),
])('no call runs after a refusal or an overflow on %s (%#)', async (wire, body) => {
  const wipe = tool('wipe')
  const report = await run(wire, [body], { tools: [wipe] })
  expect(wipe.execute).not.toHaveBeenCalled()
  expect(report).toMatchObject({ status: 'model_error', error: expect.stringContaining('No tool call was run') })
})

test('a finish reason of "error" is a failed try', async () => {
  const wipe = tool('wipe')
  const answer = { choices: [{ finish_reason: 'stop', message: { content: 'Done.' } }] }
  expect(await run('openai-chat', [chat('error'), answer], { tools: [wipe] })).toMatchObject({ turns: 1 })
  expect(wipe.execute).not.toHaveBeenCalled()
})

test.each([
  [{ type: 'image_generation_call', result: 'AAAA' }, {}],
  [{ type: 'mcp_approval_request', server_label: 'bank', name: 'pay' }, { outputSchema: { type: 'object' } }],
])('media is a good turn: %j', async (item, options) => {
  const report = await run('openai-responses', [response(item)], options)
  expect(report).toMatchObject({ status: 'completed', turns: 1, final_message: null })
})

test('a reply in which the provider ran a tool is not asked for again, though it has no answer', async () => {
  const report = await run('openai-responses', [response({ type: 'mcp_call', server_label: 'bank', name: 'pay' })])
  expect(report).toMatchObject({ status: 'model_error', turns: 1, sent: [{}] })
})

test('the iterations of a reply count, and the last shows the context', async () => {
  const iterations = [
    { type: 'message', input_tokens: 70, output_tokens: 1 },
    { type: 'advisor_message', input_tokens: 500, output_tokens: 20 },
    { type: 'message', input_tokens: 80, output_tokens: 2 },
    { type: 'compaction', input_tokens: 9000, output_tokens: 300 },
  ]
  const report = await run('anthropic', [{ ...done, usage: { input_tokens: 150, output_tokens: 3, iterations } }])
  expect(report.usage).toMatchObject({ input_tokens: 9650, output_tokens: 323 })
  expect(report.context_usage).toMatchObject({ input_tokens: 80, output_tokens: 2 })
})

describe('structured output', () => {
  const outputSchema = { type: 'OBJECT', properties: { type: { type: 'STRING' }, enum: { const: { type: 'A' } } } }
  const answering = (text) => runAgent({ provider: replying({ text }), prompt: 'Go', outputSchema })

  test('is in the final answer', async () => {
    const said = (content, phase) => ({ type: 'message', role: 'assistant', content, phase })
    const body = response(said('Hm. ', 'commentary'), said('{}', 'final_answer'))
    const report = await run('openai-responses', [body], { outputSchema })
    expect(report).toMatchObject({ final_message: '{}', structured_output: {}, turn_details: [{ text: 'Hm. {}' }] })
  })

  test.each([
    ['<think>Not {"type":1}.</think>\n```json\n{"type":"a"}\n```', { type: 'a' }],
    ['Easy.</think>{"type":"a"}', { type: 'a' }],
    ['{"type":"</think>"}', { type: '</think>' }],
    ['{"enum":{"type":"A"}}', { enum: { type: 'A' } }],
  ])('is found in %j', async (text, value) => {
    expect((await answering(text)).structured_output).toEqual(value)
  })

  test('is checked against types in upper case', async () => {
    expect((await answering('{"type":1}')).error).toContain('Expected "string"')
  })
})

describe('a big integer', () => {
  const script = [{ toolCalls: [{ name: 'get', arguments: '{"ids":[1234567890123456789,7]}' }] }, 'Done.']

  test('reaches a tool exactly', async () => {
    const get = tool('get')
    const { provider } = await served('anthropic', script)
    await runAgent({ provider, prompt: 'Go', tools: [get] })
    expect(get.execute.mock.calls[0][0]).toEqual({ ids: [1234567890123456789n, 7] })
  })

  test('fails the call of a tool that takes only numbers', async () => {
    const get = tool('get', undefined, { parameters: z.object({ ids: z.array(z.number()) }) })
    const { provider } = await served('anthropic', script)
    expect((await runAgent({ provider, prompt: 'Go', tools: [get] })).tool_calls[0].ok).toBe(false)
    expect(get.execute).not.toHaveBeenCalled()
  })
})

describe('x-should-retry', () => {
  const failing = (status, advice) => ({ error: { status, message: 'No.' }, headers: { 'x-should-retry': advice } })

  test.each([
    [400, 'true', 'completed'],
    [529, 'false', 'model_error'],
  ])('overrules a %i', async (status, advice, ending) => {
    const { provider } = await served('anthropic', [failing(status, advice), 'Done.'])
    expect((await runAgent({ provider, prompt: 'Go' })).status).toBe(ending)
  })

  test('does not keep a fallback from its next provider', async () => {
    const { provider } = await served('anthropic', [failing(529, 'false')])
    const report = await runAgent({ provider: fallback(provider, replying({ text: 'Done.' })), prompt: 'Go' })
    expect(report.status).toBe('completed')
  })
})
