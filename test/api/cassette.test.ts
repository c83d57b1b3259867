import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { readCassette } from '../../src/cassette/file.ts'
import {
  formatReport,
  httpProvider,
  openCassette,
  replayProvider,
  runAgent,
  startScriptedServer,
  withCassette,
} from '../../src/index.ts'
import { WIRES } from '../../src/wire/registry.ts'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

const quiet = () => vi.spyOn(console, 'error').mockImplementation(() => {})
const tools = [{ name: 'ls', description: 'Lists.', parameters: { type: 'object' }, execute: () => 'a.js' }]
const script = (answer = 'One file.') => [
  { reasoning: 'Look.', toolCalls: [{ name: 'ls', arguments: { id: 1 } }] },
  answer,
]
const agent = ({ provider }) => runAgent({ provider: provider(), system: `In ${tempDir()}`, prompt: 'Go', tools })
const denied = { error: { status: 401, message: 'Bad key' } }

describe('modes', () => {
  test('replay is the default, and a missing cassette says how to record it', async () => {
    expect(await failureOf(stubbed().replay(() => {}))).toMatch(
      /run.yaml: there is no such cassette.*RESPOOL_MODE=update/s,
    )
  })

  test('the option wins over the environment, and `missing` records once', async () => {
    const { path, record } = stubbed()
    vi.stubEnv('RESPOOL_MODE', 'missing')
    expect((await openCassette(path)).mode).toBe('record')
    await record(ok, ({ post }) => post({}))
    expect((await openCassette(path)).mode).toBe('replay')
    vi.stubEnv('RESPOOL_MODE', 'record')
    expect((await openCassette(path, { mode: 'replay' })).mode).toBe('replay')
  })

  test.for([
    [{ mode: 'once' }, '"mode" must be one of: replay, record'],
    [{ speed: 0 }, '"speed" must be a number above 0'],
    [{ ignore: 'a.b' }, '"ignore" must be a list'],
    [{ ignored: [] }, 'unknown option "ignored"'],
  ])('%o is refused', ([options, message]) => expect(openCassette('x.yaml', options)).rejects.toThrow(message))
})

describe.for(WIRES.map(({ name }) => name))('on %s', (wire) => {
  test('recording the same behaviour again touches nothing, and other behaviour does', async () => {
    const { record, path, text } = stubbed(wire)
    await record(script(), agent)
    const { ino } = statSync(path)
    await record(script(), agent)
    expect(statSync(path).ino).toBe(ino)
    await record(script('Two files.'), agent)
    expect(text()).toContain('Two files.')
  })

  test('replayProvider and httpProvider replay to the same bytes, with the recorded time to first token', async () => {
    const server = await startScriptedServer([{ error: { status: 429, message: 'Slow down' } }, ...script()], {
      delayMs: 2,
    })
    const { path } = stubbed()
    const live = () => httpProvider({ wire, baseUrl: server.baseUrl(wire), model: 'm', apiKey: 'test' })
    const recorded = await withCassette(path, { mode: 'record' }, (cassette) =>
      agent({ provider: live }).then(() => cassette.report()),
    )
    await server.close()
    const run = (provider) => runAgent({ provider, system: `In ${dirname(path)}`, prompt: 'Go', tools })
    const viaHttp = await withCassette(path, {}, () => run(live()))
    const viaProvider = await withCassette(path, {}, (cassette) => run(replayProvider(cassette)))
    expect(formatReport(viaProvider)).toBe(formatReport(viaHttp))
    // Only the traffic shows which model was asked for.
    expect(viaProvider.turn_details).toEqual(recorded.turn_details.map(({ billed_as, ...turn }) => turn))
    expect(recorded.turn_details[0].ttft_ms).toBeGreaterThanOrEqual(1)
  })

  test('replayProvider matches by content, and its miss is final', async () => {
    const { record, replay } = stubbed(wire)
    const ask = (provider, content) => provider.complete({ messages: [{ role: 'user', content }] })
    await record(['First', 'Second'], async ({ provider }) => [await ask(provider(), 'a'), await ask(provider(), 'b')])
    const failure = replay(async ({ cassette }) => {
      expect((await ask(replayProvider(cassette), 'b')).text).toBe('Second')
      await expect(ask(replayProvider(cassette), 'c')).rejects.toMatchObject({ kind: 'miss', retryable: false })
    })
    expect(await failureOf(failure)).toMatch(/^The user prompt changed \(call 1 of 2\)/)
  })
})

describe('a good cassette is never lost', () => {
  test.for([
    ['the test fails', script('Other'), (parts) => agent(parts).then(() => Promise.reject(new Error('Boom'))), 'Boom'],
    ['the key is wrong', [denied], agent, /HTTP 401.*Check the API key/],
    ['the network is down', () => Promise.reject(new TypeError('fetch failed')), agent, 'Check the network'],
    ['nothing is recorded', [], () => {}, 'no request was recorded'],
  ])('when %s', async ([, replies, run, message]) => {
    quiet()
    const { record, text, path } = stubbed()
    await record(script(), agent)
    const before = text()
    await expect(record(replies, run)).rejects.toThrow(message)
    expect([text(), readdirSync(dirname(path))]).toEqual([before, ['run.yaml']])
  })

  test("a failed run's recording is kept elsewhere", async () => {
    const notice = quiet()
    const { record, path } = stubbed()
    vi.stubEnv('TMPDIR', tempDir())
    await failureOf(record(script(), (parts) => agent(parts).then(() => Promise.reject(new Error('Boom')))))
    expect(existsSync(path)).toBe(false)
    expect(readCassette(/ is in (.*)/.exec(notice.mock.calls[0][0])[1]).entries).toHaveLength(2)
  })

  test('a 401 can be recorded on purpose, and a damaged file replaced', async () => {
    const { record, replay, path } = stubbed()
    writeFileSync(path, '<<<<<<< HEAD\nrespool: 1\n')
    await record([denied], agent)
    expect((await replay(agent)).error).toContain('Bad key')
  })

  test('a secret that is newly known rewrites the file', async () => {
    const { record, text } = stubbed()
    await record(script('It is swordfish.'), agent)
    await record(script('It is swordfish.'), (parts) => parts.cassette.secret('swordfish') && agent(parts))
    expect(text()).toContain('It is {{secret.declared1}}.')
  })

  test('a changed id among the arguments is other behaviour', async () => {
    const { record, text } = stubbed('anthropic')
    await record(script(), agent)
    await record([{ ...script()[0], toolCalls: [{ name: 'ls', arguments: { id: 2 } }] }, 'One file.'], agent)
    expect(text()).toContain('ls({"id":2})')
  })
})

test('after close, a call is neither replayed nor sent', async () => {
  const { record } = stubbed()
  const late = await record(ok, ({ post }) => post({}).then(() => post))
  await expect(late({})).rejects.toThrow('is closed')
})

test('a retryable status tells the client to retry at once, unless a pace is asked for', async () => {
  const { record, replay } = stubbed()
  const wait = async ({ post }) => (await post({})).headers.get('retry-after')
  await record(() => new Response('', { status: 429, headers: { 'retry-after': '30' } }), wait)
  expect([await replay(wait), await replay(wait, { speed: 1 })]).toEqual(['0', '30'])
})

test('speed delivers events one at a time at the recorded pace', async () => {
  const { record, replay, path, text } = stubbed()
  await record(['Hello there'], agent)
  writeFileSync(path, text().replace(/\d+(?= (?:\S+ )?"lo ")/, '3600000'))
  await replay(
    async ({ provider }) => {
      const call = provider().complete({
        system: `In ${tempDir()}`,
        messages: [{ role: 'user', content: 'Go' }],
        tools,
        signal: AbortSignal.timeout(30),
      })
      await expect(call).rejects.toMatchObject({ name: 'TimeoutError' })
    },
    { speed: 1 },
  )
  expect((await replay(agent, { speed: 1e6 })).final_message).toBe('Hello there')
})

describe('cassette.tool', () => {
  test('replays results and errors without running the tool, in the folder of this run', async () => {
    const { record, replay, text } = stubbed()
    const read = vi.fn((path) => (path.endsWith('a') ? { path } : readFileSync(path)))
    const run = async ({ cassette }) => {
      const [dir, tool] = [tempDir(), cassette.tool('read', read)]
      expect(await tool(`${dir}/a`, { toolCallId: crypto.randomUUID() })).toEqual({ path: `${dir}/a` })
      await expect(tool(`${dir}/b`)).rejects.toMatchObject({
        code: 'ENOENT',
        message: expect.stringContaining(`${dir}/b`),
      })
    }
    await record([], run)
    await replay(run)
    expect(read).toHaveBeenCalledTimes(2)
    expect(text()).not.toContain('respool-test')
  })

  test('other arguments are a miss even if swallowed, and a call left out fails too', async () => {
    const { record, replay } = stubbed()
    const run =
      (command) =>
      ({ cassette }) =>
        cassette
          .tool(
            'bash',
            () => undefined,
          )({ command })
          .catch(() => {})
    await record([], run('npm test'))
    expect(await failureOf(replay(run('npm publish')))).toMatch(
      /^The tool bash was called with other arguments.*\+ npm publish/s,
    )
    expect(await failureOf(replay(() => {}))).toContain('bash({"command":"npm test"})')
  })

  test('what a wrapped tool does inside is not recorded', async () => {
    const server = await startScriptedServer(() => 'Inner')
    const { path } = stubbed()
    const run = (cassette) => {
      const ask = (fetch) =>
        httpProvider({ wire: 'ollama', baseUrl: server.url, model: 'm', fetch }).complete({ messages: [] })
      const inner = cassette.tool('inner', async () => (await ask()).text + (await ask(cassette.fetch)).text)
      return cassette.tool('outer', inner)()
    }
    await withCassette(path, { mode: 'record' }, run)
    await server.close()
    expect(await withCassette(path, {}, run)).toBe('InnerInner')
    expect(readCassette(path)).toMatchObject({ entries: [{ name: 'outer' }] })
  })

  test('a result that cannot be stored is refused', async () => {
    quiet()
    vi.stubEnv('TMPDIR', tempDir())
    const run = ({ cassette }) =>
      cassette
        .tool('stat', () => ({ next() {} }))()
        .catch(() => {})
    await expect(stubbed().record([], run)).rejects.toThrow(
      'The result of the tool stat cannot be recorded: it holds a function',
    )
  })
})
