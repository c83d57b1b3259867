import { existsSync, readFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { ScriptScope } from '../../src/api/script-scope.ts'
import { httpProvider, runAgent, startScriptedServer, withCassette, withScript } from '../../src/index.ts'
import { Guard } from '../../src/runner/guard.ts'
import { intercept } from '../../src/transport/intercept.ts'
import { WIRES } from '../../src/wire/registry.ts'
import { ScriptPlayer } from '../../src/wire/scripted/script.ts'
import { DUMMY_KEY } from '../../src/wire/vendors.ts'
import { run as runProgram } from '../support/respool.ts'
import { failureOf } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'
import { trap } from '../support/trap.ts'

afterEach(() => void vi.unstubAllEnvs())

const chatBody = (content) => JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })

async function ask(url, content = 'Hi', init = {}) {
  const response = await fetch(`${url}/v1/chat/completions`, { method: 'POST', body: chatBody(content), ...init })
  const { choices, error } = await response.json()
  if (error) throw new Error(error.message)
  return choices[0].message.content
}

describe.for(WIRES.map(({ name }) => name))('on %s', (wire) => {
  test.for([true, false])('an agent runs on a script, with stream: %s', async (stream) => {
    const { url, reached } = await trap()
    const baseUrl = url + new URL(WIRES.find(({ name }) => name === wire).client.baseUrl).pathname
    const provider = httpProvider({ wire, baseUrl, model: 'anthropic.claude', apiKey: 'dummy', stream })
    const tools = [{ name: 'add', description: 'Adds.', parameters: { type: 'object' }, execute: ({ a }) => a + 1 }]
    const run = await withScript([{ toolCalls: [{ name: 'add', arguments: { a: 2 } }] }, 'It is 3.'], async (run) => {
      expect(await runAgent({ provider, tools, prompt: 'Add.' })).toMatchObject({ final_message: 'It is 3.' })
      return run
    })
    expect(await run.report()).toMatchObject({ api_schema: wire, turns: 2, tool_calls: [{ name: 'add', ok: true }] })
    expect((await run.calls()).map((call) => [call.wire, call.messages.length])).toEqual([
      [wire, 1],
      [wire, 3],
    ])
    expect(reached).toEqual([])
  })
})

test.for(['replay', 'record', 'live', 'nonsense'])(
  'SDKs start with no key and send nothing, under %s',
  async (mode) => {
    const { url, reached } = await trap()
    vi.stubEnv('RESPOOL_MODE', mode)
    vi.stubEnv('ANTHROPIC_API_KEY', '')
    const messages = [{ role: 'user', content: 'Hi' }]
    const overloaded = { error: { status: 529, message: 'Overloaded' }, headers: { 'retry-after-ms': '1' } }
    await withScript(['One.', overloaded, 'Two.'], async (run) => {
      const response = await new OpenAI({ baseURL: `${url}/v1` }).responses.create({ model: 'm', input: 'Hi' })
      const stream = new Anthropic({ baseURL: url }).messages.stream({ model: 'm', max_tokens: 9, messages })
      expect([response.output_text, await stream.finalText()]).toEqual(['One.', 'Two.'])
      expect((await run.calls()).map(({ completion }) => completion?.text)).toEqual(['One.', undefined, 'Two.'])
    })
    expect([reached, process.env.OPENAI_API_KEY, process.env.ANTHROPIC_API_KEY]).toEqual([[], undefined, ''])
  },
)

test('scripts that overlap keep their own replies, and their keys until the last has ended', async () => {
  const { url } = await trap()
  const [started, gate] = [Promise.withResolvers(), Promise.withResolvers()]
  const first = withScript(['A'], () => started.promise.then(() => ask(url)))
  const second = withScript(['B'], async () => {
    started.resolve()
    await gate.promise
    return [await ask(url), process.env.OPENAI_API_KEY]
  })
  expect(await first).toBe('A')
  gate.resolve()
  expect([await second, process.env.OPENAI_API_KEY]).toEqual([['B', DUMMY_KEY], undefined])
})

test('a function answers each request, over node:http too', async () => {
  const { url } = await trap()
  const script = async ({ messages, wire }, index) => `${index} ${wire} ${messages[0].content}`
  const reply = await withScript(script, () => {
    return new Promise((resolve) =>
      request(`${url}/v1/chat/completions`, { method: 'POST' }, resolve).end(chatBody('Yo')),
    ).then(text)
  })
  expect(JSON.parse(reply).choices[0].message.content).toBe('0 openai-chat Yo')
})

test('a scripted 401 is only a reply', async () => {
  const { url } = await trap()
  const init = { headers: { authorization: `Bearer ${DUMMY_KEY}` } }
  expect(await withScript([{ error: { status: 401, message: 'Who?' } }], () => failureOf(ask(url, 'Hi', init)))).toBe(
    'Who?',
  )
})

test('a function that never answers can be timed out', async () => {
  const { url } = await trap()
  const timeout = new AbortController()
  const script = () => new Promise(() => timeout.abort())
  const error = await withScript(script, () => ask(url, 'Hi', { signal: timeout.signal }).catch((thrown) => thrown))
  expect(error.name).toBe('AbortError')
})

describe('a failure, even if the app swallows it', () => {
  test('names the call that had no reply, and hides secrets', async () => {
    const { url } = await trap()
    const failure = withScript(['One.'], async (run) => {
      await ask(url, 'First')
      await ask(url, `${'x'.repeat(140)} ${run.secret('hunter2-Zq8xLm3Vt7Kp')}`).catch(() => {})
    })
    const message = await failureOf(failure)
    expect(message).toMatch(/^withScript: this is call 2, and the script covers 1 call\.\n\n.*\n {2}1\. user: First\n/)
    expect(message).not.toContain('hunter2')
  })

  test('lists the replies that were left', async () => {
    const { url } = await trap()
    const failure = withScript(['One.', 'Two.'], () => ask(url))
    await expect(failure).rejects.toMatchObject({ code: 'unused', message: expect.stringContaining('2. "Two."') })
  })

  test("has the script's own error as its cause", async () => {
    const { url } = await trap()
    const cause = new Error('Wrong prompt.')
    const failure = withScript(
      () => Promise.reject(cause),
      () => ask(url).catch(() => {}),
    )
    await expect(failure).rejects.toMatchObject({ cause, message: expect.stringContaining('call 1: Wrong prompt.') })
  })

  test('is what an embedding gets', async () => {
    const { url, reached } = await trap()
    const embed = () => new OpenAI({ baseURL: `${url}/v1` }).embeddings.create({ model: 'm', input: 'a' })
    expect(await failureOf(withScript([], () => embed().catch(() => {})))).toContain('/v1/embeddings is none')
    expect(reached).toEqual([])
  })
})

test("the app's own error comes before unused replies, and bad input before the app", async () => {
  const fail = () => Promise.reject(new Error('Mine.'))
  expect(await failureOf(withScript(['One.'], fail))).toBe('Mine.')
  expect(await failureOf(withScript('One.', fail))).toContain('the script must be a list of replies')
  expect(await failureOf(withScript([{ txt: 'One.' }], fail))).toContain('unknown option "txt"')
  expect(await failureOf(withScript([]))).toContain('fn must be a function')
})

test('a call that comes after the end is not sent', async () => {
  const { url, reached } = await trap()
  const gate = Promise.withResolvers()
  const [late] = await withScript([], () => [gate.promise.then(() => ask(url))])
  gate.resolve()
  expect([await failureOf(late), reached]).toEqual([expect.stringContaining('The script is closed'), []])
})

test.for([
  ['POST', 'https://api.openai.com/v1/chat/completions', 'Scripted.', false],
  ['POST', `https://llm.example/gateway/v1/messages?key=${DUMMY_KEY}`, 'Scripted.', false],
  ['POST', 'https://llm.example/ask', 'only chat calls', true],
  ['POST', 'https://api.openai.com/v1/images/generations', 'only chat calls', true],
  ['POST', 'https://api.anthropic.com/v1/messages/count_tokens', 'only chat calls', false],
  ['GET', 'https://api.openai.com/v1/models', 'only chat calls', false],
  ['POST', 'https://api.openai.com/v1/traces/ingest', '{}', false],
  ['GET', 'https://weather.example/today', 'sent', false],
])('%s %s, with a stub for the network, gets: %s', async ([method, address, expected, fails]) => {
  const scope = new ScriptScope(new ScriptPlayer('test', ['Scripted.'], {}), {})
  const headers = () => new Headers({ authorization: `Bearer ${DUMMY_KEY}` })
  const call = { method, url: new URL(address), headers, body: method === 'GET' ? null : chatBody('Hi'), signal: null }
  expect(scope.captures(call.url)).toBe(true)
  expect(await (await scope.handle(call, async () => new Response('sent'))).text()).toContain(expected)
  expect(scope.session.failure !== undefined).toBe(fails)
})

test('children are answered, in Node or not, and have keys', async () => {
  const { url, reached } = await trap()
  const env = { OPENAI_BASE_URL: `${url}/v1` }
  const code = `import OpenAI from 'openai'
    console.log((await new OpenAI().responses.create({ model: 'm', input: 'Hi' })).output_text)`
  const curl = `curl -s -H "authorization: Bearer \${OPENAI_API_KEY:?}" -d '${chatBody('Hi')}' $OPENAI_BASE_URL/chat/completions`
  await withScript(['Node.', 'Curl.'], async (run) => {
    expect((await runProgram(process.execPath, ['--input-type=module', '-e', code], { env })).stdout).toBe('Node.\n')
    expect((await runProgram('sh', ['-c', curl], { env })).stdout).toContain('"Curl."')
    expect(await run.calls()).toMatchObject([{ wire: 'openai-responses' }, { wire: 'openai-chat' }])
  })
  const swallowed = withScript([], () => runProgram('sh', ['-c', curl], { env }))
  expect([await failureOf(swallowed), reached]).toEqual([expect.stringContaining('this is call 1'), []])
})

test('inside a cassette, the script has the model calls and the cassette has the rest', async () => {
  const [{ url, reached }, path] = [await trap(), join(tempDir(), 'run.yaml')]
  const play = (mode) =>
    withCassette(path, { mode, capture: () => true }, () =>
      withScript(['Scripted.'], async () => [await ask(url), await (await fetch(`${url}/weather`)).text()]),
    )
  for (const mode of ['record', 'replay']) expect(await play(mode)).toEqual(['Scripted.', 'real'])
  expect(reached).toEqual(['GET /weather'])
  expect(existsSync(path) && readFileSync(path, 'utf8')).not.toContain('Scripted.')
})

test("under the guard it answers, even for a scripted server, and leaves the app's own routes alone", async () => {
  const [{ url, reached }, server] = [await trap(), await startScriptedServer([])]
  onTestFinished(server.close)
  const guard = new Guard({ passThrough: [/\/api\/chat$/] }, 'here', '')
  const own = async () => (await fetch(`${url}/api/chat`, { method: 'POST', body: chatBody('Hi') })).text()
  const said = await intercept(guard, () => withScript(['A'], async () => [await ask(server.url), await own()]))
  expect([said, guard.failure, server.requests]).toEqual([['A', 'real'], undefined, []])
  expect(await withScript([], own, { capture: () => false })).toBe('real')
  expect(reached).toHaveLength(2)
})
