import { inspect } from 'node:util'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { fallback } from '../../../src/agent/providers/fallback.ts'
import { httpProvider } from '../../../src/agent/providers/http-provider.ts'
import { replayProvider } from '../../../src/agent/providers/replay-provider.ts'
import { reportOf } from '../../../src/agent/report-of.ts'
import { runAgent } from '../../../src/agent/run-agent.ts'
import { RespoolError } from '../../../src/core/errors.ts'
import { diffReports } from '../../../src/report/diff/diff-reports.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { stubbed } from '../../support/stubbed.ts'
import { served, tool } from '../doubles.ts'

const request = { messages: [{ role: 'user', content: 'Hi' }] }
const key = `sk-${'x7'.repeat(12)}`
const local = { wire: 'openai-chat', baseUrl: 'http://127.0.0.1:9/v1', model: 'm' }

describe.each(WIRES.map(({ name }) => name))('on %s', (wire) => {
  test.each([true, false])('a recorded run gives the Report that runAgent gave (stream: %s)', async (stream) => {
    const outputs = ['text', '', ' ', '{"a": 1}', { a: [1] }, { error: 'x' }, [1, 2], [], 0, false, null, undefined]
    const { provider, exchanges } = await served(
      wire,
      [
        { error: { status: 429, message: 'Slow down' }, headers: { 'retry-after-ms': '1' } },
        {
          text: 'Looking.',
          reasoning: 'Hm.',
          toolCalls: outputs.map((_, i) => ({ name: 'read_file', arguments: { i } })),
        },
        {},
        { toolCalls: [{ name: 'boom' }, { name: 'gone' }] },
        '{"n":1}',
      ],
      { stream },
    )
    const tools = [tool('read_file', ({ i }) => outputs[i]), tool('boom', () => Promise.reject(new Error('Bang')))]
    const live = await runAgent({
      provider,
      prompt: 'Go.',
      system: 'Be brief.',
      tools,
      outputSchema: { type: 'object' },
    })
    expect(live).toMatchObject({ status: 'completed', api_schema: wire, turns: 3, structured_output: { n: 1 } })
    expect(live.turn_details.map(({ ttft_ms }) => ttft_ms >= 1)).toEqual(Array(3).fill(stream))

    const recorded = await reportOf(exchanges)
    expect(diffReports(live, recorded, { usageTolerance: 0 })).toEqual([])
    expect(recorded).toMatchObject({ session_id: live.session_id, stop_reason: 'end_turn', conversations: [] })
    expect(recorded.tool_calls.map(({ id, kind }) => [id, kind])).toEqual(
      live.tool_calls.map(({ id, kind }) => [id, kind]),
    )
  })

  test('a failed run gives the same Report too', async () => {
    const { provider, exchanges } = await served(wire, [{ error: { status: 400, message: 'Bad request' } }])
    const live = await runAgent({ provider, prompt: 'Go.' })
    expect(live).toMatchObject({ status: 'model_error', error: expect.stringContaining('Bad request') })
    expect(await reportOf(exchanges)).toEqual({ ...live, role: 'main' })
  })

  test('the key is sent, and is in no error', async () => {
    const refusal = { error: { status: 401, message: `Wrong key ${key}` } }
    const { provider, server } = await served(wire, [refusal], { apiKey: `${key}\n` })
    const error = await provider.complete(request).catch((thrown) => thrown)
    expect(JSON.stringify(server.requests[0].headers)).toContain(key)
    expect(error).toMatchObject({ kind: 'auth', status: 401, message: expect.stringContaining('Wrong key [key]') })
    expect(inspect(error, { depth: null })).not.toContain(key)
  })
})

test('a run that falls back to another wire is one conversation', async () => {
  const down = { error: { status: 503, message: 'Down' } }
  const first = await served('gemini', [{ toolCalls: [{ name: 'f' }] }, down])
  const second = await served('anthropic', ['Done.'])
  const tools = [tool('f', () => ({ b: 1, a: 2 }))]
  const live = await runAgent({ provider: fallback(first.provider, second.provider), prompt: 'Go.', tools })
  expect(live.turns).toBe(2)
  expect(diffReports(live, await reportOf([...first.exchanges, ...second.exchanges]))).toEqual([])
})

test('looks the global fetch up at each call, and classifies its failures without the key', async () => {
  const provider = httpProvider({ ...local, apiKey: key })
  onTestFinished(() => void vi.unstubAllGlobals())
  vi.stubGlobal('fetch', () => Promise.reject(new TypeError('fetch failed', { cause: new Error(`reset ${key}`) })))
  const error = await provider.complete(request).catch((thrown) => thrown)
  expect(error).toMatchObject({ kind: 'transport', retryable: true, message: expect.stringContaining('127.0.0.1:9') })
  expect(inspect(error, { depth: null })).not.toContain(key)
})

test('a cassette miss is final, whether it is thrown or is a reply', async () => {
  const thrown = httpProvider({ ...local, fetch: () => Promise.reject(new RespoolError('miss', 'no match')) })
  const { provider } = await served('anthropic', [{ error: { status: 400, message: 'respool: no match' } }])
  for (const missing of [thrown, provider]) {
    await expect(missing.complete(request)).rejects.toMatchObject({ code: 'miss', retryable: false })
  }
})

test('an abort rejects with its reason', async () => {
  const control = new AbortController()
  const { provider } = await served('openai-chat', () => new Promise(() => control.abort('enough')))
  await expect(provider.complete({ ...request, signal: control.signal })).rejects.toBe('enough')
})

test('sends extra headers and options', async () => {
  const { provider, server } = await served('openai-chat', ['Hi'], { headers: { 'X-Team': 'a' }, options: { seed: 1 } })
  await provider.complete(request)
  expect(server.requests[0]).toMatchObject({ headers: { 'x-team': 'a' }, body: { seed: 1 } })
})

test.each([{ wire: 'nope' }, { baseUrl: 'localhost:1' }, { model: '' }, { apiKey: 'a\nb' }])('refuses %j', (bad) => {
  expect(() => httpProvider({ ...local, ...bad })).toThrow(expect.objectContaining({ code: 'usage' }))
})

test('leading system messages become the system prompt, and parts of text become text', async () => {
  const { provider, server } = await served('bedrock-converse', ['Hi'])
  const messages = [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: [{ type: 'text', text: 'Hi' }] },
  ]
  await provider.complete({ messages, tools: null })
  expect(server.requests[0].body).toEqual({
    system: [{ text: 'Be brief.' }],
    messages: [{ role: 'user', content: [{ text: 'Hi' }] }],
  })
})

test.each([
  [undefined, '`messages` must be a list'],
  [['Hi'], 'message 1 must be an object'],
  [[{ role: 'tool', tool_call_id: 'a', content: 'x' }], "{ role: 'tool', results"],
  [[{ role: 'assistant', tool_calls: [{ function: { name: 'f' } }] }], '{ id, name, arguments }'],
])('the messages %j are refused', async (messages, advice) => {
  const failure = await httpProvider(local)
    .complete({ messages })
    .catch((error) => error)
  expect(failure).toMatchObject({ code: 'usage', message: expect.stringContaining(advice) })
})

const PARTS = {
  gemini: (text, continuationToken) => ({
    candidates: [
      { content: { parts: [{ text }] }, finishReason: continuationToken ? 'CONTINUATION' : 'STOP', continuationToken },
    ],
  }),
  'gemini-interactions': (text, continuation_token) => ({
    id: `v1_${text}`,
    status: continuation_token ? 'requires_continuation' : 'completed',
    steps: [{ type: 'model_output', content: [{ type: 'text', text }] }],
    continuation_token,
  }),
}

test.each(Object.keys(PARTS))('a paused reply on %s is followed to its end, live and on replay', async (wire) => {
  const [{ record, replay }, tokens] = [stubbed(wire), []]
  const replies = [['One, ', 'first'], ['two, ', 'second'], ['three.']].map((part) => (call) => {
    const body = JSON.parse(call.body)
    tokens.push(body.continuationToken ?? body.continuation_token)
    return Response.json(PARTS[wire](...part))
  })
  const request = { messages: [{ role: 'user', content: 'Count.' }] }
  const live = await record(replies, ({ provider }) => provider({ stream: false }).complete(request))
  expect(tokens).toEqual([undefined, 'first', 'second'])
  expect(live.text).toBe('One, two, three.')
  expect(live).not.toHaveProperty('continuation_token')
  expect(JSON.stringify(live.native)).toMatch(/One, .*two, .*three/)
  expect(await replay(({ cassette }) => replayProvider(cassette).complete(request))).toMatchObject({ text: live.text })
})

test('a server that repeats its continuation token is not asked for ever', async () => {
  const fetch = async () => Response.json(PARTS.gemini('Again. ', 'same'))
  const provider = httpProvider({ wire: 'gemini', model: 'm', baseUrl: 'http://127.0.0.1', stream: false, fetch })
  expect(await provider.complete({ messages: [{ role: 'user', content: 'Go' }] })).toMatchObject({
    text: 'Again. Again. ',
    finish_reason: 'CONTINUATION',
  })
})
