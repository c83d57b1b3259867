import { runInNewContext } from 'node:vm'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { toolKindOf } from '../../src/agent/loop/build-report.ts'
import { FatalToolError } from '../../src/agent/loop/tool.ts'
import { fallback } from '../../src/agent/providers/fallback.ts'
import { runAgent } from '../../src/agent/run-agent.ts'
import { sleep } from '../../src/core/clock.ts'
import { RespoolError } from '../../src/core/errors.ts'
import { brokenInvariants } from '../../src/report/schema/invariants.ts'
import { formatReport } from '../../src/report/schema/parse-report.ts'
import { ProviderError } from '../../src/wire/reply/provider-error.ts'
import { replying, tool } from './doubles.ts'

vi.mock('../../src/core/clock.ts', { spy: true })

const calls = (...names) => ({ tool_calls: names.map((name) => ({ name })) })
const done = { text: 'Done.' }
const busy = (retryAfterMs = 1) => new ProviderError('overloaded', 'Busy.', { retryAfterMs })
const throwing = (error) => () => Promise.reject(error)
const resultsSent = (provider) => provider.complete.mock.lastCall[0].messages.at(-1).results

async function run(provider, options = {}) {
  const report = await runAgent({ provider, prompt: 'Go.', ...options })
  expect(brokenInvariants(report)).toEqual([])
  return report
}

test('the envelope is pinned', async () => {
  const turn = (finish_reason, usage) => ({ model: 'm-1', finish_reason, usage })
  const provider = replying(
    {
      ...turn('tool_calls', { prompt_tokens: 100, completion_tokens: 10, cache_write_tokens: 60 }),
      text: 'Looking.',
      tool_calls: [{ id: 'call_a', name: 'bash', arguments: { command: 'ls' } }, { name: 'missing' }],
      ttft_ms: 250,
    },
    { ...turn('stop', { prompt_tokens: 150, completion_tokens: 5, cache_read_tokens: 60 }), ...done },
  )
  const report = await run(provider, { tools: [tool('bash', () => ({ exit_code: 0 }))] })
  await expect(formatReport(report)).toMatchFileSnapshot('envelope.report.json')
  expect(JSON.stringify(report)).toBe(JSON.stringify(JSON.parse(formatReport(report))))
})

describe('sampling', () => {
  test('a retryable failure or an empty reply is tried twice more, and adds no turn or usage', async () => {
    const empty = { usage: { prompt_tokens: 9 } }
    expect(await run(replying(busy(), empty, done))).toMatchObject({
      status: 'completed',
      turns: 1,
      usage: { input_tokens: 0 },
    })
    expect(await run(replying(empty, busy(), busy(), done))).toMatchObject({
      status: 'model_error',
      error: 'Busy.',
      turns: 0,
    })
    expect((await run(replying({}, {}, { refusal: 'No.' }, done))).error).toBe('The model refused: No.')
  })

  test('each turn has its own tries', async () => {
    expect((await run(replying({}, {}, calls('f'), {}, {}, done))).status).toBe('completed')
  })

  test('Retry-After is honoured', async () => {
    vi.mocked(sleep).mockResolvedValueOnce()
    await run(replying(busy(7000), done))
    expect(sleep).toHaveBeenLastCalledWith(7000, undefined)
  })

  test.each([
    new ProviderError('auth', 'Bad key.'),
    new ProviderError('miss', 'respool: no match'),
    new RespoolError('miss', 'no match'),
    new ProviderError('transport', 'wrapped', { cause: new RespoolError('miss', 'no match') }),
    new TypeError('a bug'),
  ])('%s is final, for retries and for fallback', async (error) => {
    const [first, backup] = [replying(error, done), replying(done)]
    expect(await run(fallback(first, backup))).toMatchObject({ status: 'model_error', error: error.message })
    expect([first.complete.mock.calls.length, backup.complete.mock.calls.length]).toEqual([1, 0])
  })

  test('fallback chains nest, and each turn shows who served it', async () => {
    const first = replying(busy(), { ...done, model: 'first' })
    const chain = fallback(fallback(first, replying(busy())), replying({ ...calls('f'), model: 'third' }))
    expect((await run(chain)).turn_details.map((turn) => turn.model)).toEqual(['third', 'first'])
    await expect(fallback(replying(busy())).complete({ messages: [] })).rejects.toMatchObject({ retryable: true })
  })
})

describe('tools', () => {
  test('calls come before text whatever the finish reason, and run one by one in order', async () => {
    const log = []
    const slow = (name) =>
      tool(name, async () => {
        log.push(name)
        await sleep(1)
        log.push(`/${name}`)
      })
    const provider = replying({ ...calls('b', 'a'), text: 'Not yet.', finish_reason: 'stop' }, done)
    expect(await run(provider, { tools: [slow('a'), slow('b')] })).toMatchObject({ final_message: 'Done.', turns: 2 })
    expect(log).toEqual(['b', '/b', 'a', '/a'])
    expect(resultsSent(provider).map(({ id }) => id)).toEqual(['call_1_1', 'call_1_2'])
  })

  test('an unknown tool, bad arguments and a thrown error each get a result, and the run goes on', async () => {
    const strict = tool('strict', undefined, { parameters: { type: 'object', required: ['path'] } })
    const tool_calls = [{ name: 'gone' }, { name: 'strict', arguments: '{"p":' }, { name: 'strict' }, { name: 'boom' }]
    const provider = replying({ tool_calls }, done)
    const report = await run(provider, { tools: [strict, tool('boom', throwing(new Error('Bang')))] })
    expect(report).toMatchObject({ status: 'completed', tool_calls: Array(4).fill({ ok: false, output: null }) })
    const said = ['no tool named', 'not a valid JSON', '"path"', 'Bang'].map((text) => expect.stringContaining(text))
    expect(resultsSent(provider).map(({ content }) => content)).toEqual(said)
    expect(strict.execute).not.toHaveBeenCalled()
  })

  test.each(['{"p":', {}])('a call cut off at %j by the token limit is not run', async (cut) => {
    const f = tool('f')
    const provider = replying(
      { tool_calls: [{ name: 'f' }, { name: 'f', arguments: cut }], finish_reason: 'length' },
      done,
    )
    await run(provider, { tools: [f] })
    expect(f.execute).toHaveBeenCalledOnce()
    expect(resultsSent(provider)[1].content).toContain('token limit')
  })

  test.each([
    ['anthropic', 'max_tokens', false],
    ['bedrock-converse', 'max_tokens', false],
    ['openai-chat', 'length', true],
  ])('valid arguments at the limit of %s (%s) are known to be whole: %s', async (apiSchema, finish_reason, ok) => {
    const provider = replying({ tool_calls: [{ name: 'f', arguments: { path: 'a' } }], finish_reason }, done)
    expect((await run({ ...provider, apiSchema }, { tools: [tool('f')] })).tool_calls).toMatchObject([{ ok }])
  })

  const renamed = Object.assign(new FatalToolError('Gone'), { name: 'SandboxError' })
  const replayedInSandbox = runInNewContext(`Object.assign(new Error('Gone'), { name: 'FatalToolError' })`)
  test.each([new FatalToolError('Disk full'), renamed, replayedInSandbox, new RespoolError('miss', 'not recorded')])(
    '%s ends the run',
    async (error) => {
      const tools = [tool('a', throwing(error)), tool('b')]
      const report = await run(replying(calls('a', 'b'), done), { tools })
      expect(report).toMatchObject({ status: 'error', error: `The tool a failed: ${error.message}`, turns: 1 })
      expect(report.tool_calls).toHaveLength(2)
      expect(tools[1].execute).not.toHaveBeenCalled()
    },
  )

  test('a tool cannot change what was recorded, and its output becomes JSON data', async () => {
    const f = tool('f', (args) => Object.assign(args, { at: new Date(0), n: 2n, skip: undefined }))
    const [made] = (await run(replying(calls('f'), done), { tools: [f] })).tool_calls
    expect([made.args, made.output]).toStrictEqual([{}, { at: '1970-01-01T00:00:00.000Z', n: 2 }])
  })

  test("the vendor's message goes back intact", async () => {
    const native = { wire: 'gemini', message: { signature: 'abc' } }
    const provider = replying({ ...calls('f'), native }, done)
    await run(provider)
    expect(provider.complete.mock.lastCall[0].messages[1].native).toBe(native)
  })

  test('kinds are declared, or inferred from the name', async () => {
    const report = await run(replying(calls('bash'), done), { tools: [tool('bash', undefined, { kind: 'read' })] })
    expect(report.tool_calls[0].kind).toBe('read')
    const names = 'run_terminal_command readFile mcp__fs__write_file apply_patch Glob grep_search read_email web_search'
    expect(names.split(' ').map(toolKindOf).join(' ')).toBe('shell read write edit glob grep other other')
  })
})

test('the cap stops the run after dispatch, and there is none by default', async () => {
  const script = () => replying(...Array(120).fill(calls('f')), done)
  const capped = await run(script(), { tools: [tool('f')], maxTurns: 2 })
  expect(capped).toMatchObject({ status: 'max_turns', turns: 2, final_message: null, tool_calls: [{}, { ok: true }] })
  expect((await run(script(), { tools: [tool('f')] })).turns).toBe(121)
  expect((await run(replying(done), { maxTurns: 1 })).status).toBe('completed')
})

describe('cancelling', () => {
  test('before the start samples nothing', async () => {
    const provider = replying(done)
    expect(await run(provider, { signal: AbortSignal.abort() })).toMatchObject({ status: 'cancelled', turns: 0 })
    expect(provider.complete).not.toHaveBeenCalled()
  })

  test.each([{ complete: () => new Promise(() => {}) }, replying(busy(3_600_000))])(
    'ends a wait %#',
    async (provider) => {
      expect((await run(provider, { signal: AbortSignal.timeout(5) })).status).toBe('cancelled')
    },
  )

  test('during a tool leaves the rest unrun', async () => {
    const control = new AbortController()
    const tools = [tool('a', () => control.abort()), tool('b')]
    const report = await run(replying(calls('a', 'b')), { tools, signal: control.signal })
    expect(report).toMatchObject({ status: 'cancelled', tool_calls: [{ ok: true }, { ok: false }] })
  })
})

describe.each([
  ['JSON Schema', Object.freeze({ type: 'object', properties: { n: { type: 'number' } } })],
  ['Standard Schema', z.object({ n: z.number() })],
])('structured output by %s', (_name, outputSchema) => {
  test('is asked for and validated', async () => {
    const provider = replying({ text: '```json\n{"n":1}\n```' })
    expect((await run(provider, { outputSchema })).structured_output).toEqual({ n: 1 })
    expect(provider.complete.mock.lastCall[0].outputSchema).toMatchObject({ properties: { n: { type: 'number' } } })
  })

  test.each([
    ['{"n":"x"}', 'output schema: n: '],
    ['One.', 'not JSON'],
  ])('%s is an error', async (text, problem) => {
    const report = await run(replying({ text }), { outputSchema })
    expect(report).toMatchObject({ status: 'error', structured_output: null, error: expect.stringContaining(problem) })
  })
})

test.each([
  { provider: {} },
  { prompt: 1 },
  { maxTurns: 0 },
  { maxturns: 3 },
  { tools: [tool('f'), tool('f')] },
  { tools: [{ name: 'f' }] },
])('refuses the option %j', (options) => expect(run(replying(done), options)).rejects.toMatchObject({ code: 'usage' }))
