import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openCassette, startScriptedServer, withCassette } from '../../../../src/index.ts'
import { LineTooLong, linesOf } from '../../../../src/transport/channel/mcp/link.ts'
import { MCP_SERVER, overStdio } from '../../../support/mcp-client.js'
import { isRunning } from '../../../support/processes.ts'
import { tempDir } from '../../../support/temp-dir.ts'

function setUp() {
  const folder = tempDir()
  const [path, log] = [join(folder, 'a.yaml'), join(folder, 'log')]
  const connect = async (cassette, args = [], env = {}) =>
    overStdio(await cassette.mcp({ command: 'node', args: [MCP_SERVER, ...args], env: { MCP_LOG: log, ...env } }))
  return {
    path,
    connect,
    text: () => readFileSync(path, 'utf8'),
    starts: () => (existsSync(log) ? readFileSync(log, 'utf8').match(/started/g).length : 0),
    run: (mode, fn, args, env) =>
      withCassette(path, { mode }, async (cassette) => {
        const client = await connect(cassette, args, env)
        return fn(client).finally(() => client.close())
      }),
  }
}

const where = (client) => client.call('where')

test('a temporary folder among the arguments is a variable, and a replay starts no server', async () => {
  const { run, starts } = setUp()
  await run('record', where, [tempDir()])
  const folder = tempDir()
  expect(await run('replay', where, [folder])).toBe(folder)
  expect(starts()).toBe(1)
})

test('another command line misses, and an update asks the new server for everything', async () => {
  const { run, text } = setUp()
  const agent = (client) => client.request('tools/list').then(() => where(client))
  await run('record', agent, ['--careful'])
  await expect(run('replay', agent, ['--bold'])).rejects.toThrow(
    /command line of an MCP server changed.*careful.*bold/s,
  )
  expect(await run('update', agent, ['--bold'])).toBe('--bold')
  expect(text()).not.toContain('careful')
  expect(text().match(/tools\/list/g)).toHaveLength(1)
  expect(await run('replay', agent, ['--bold'])).toBe('--bold')
})

test("an edit to the model's prompt is accepted or updated without the server", async () => {
  const { run, starts, path } = setUp()
  const model = await startScriptedServer(['First.', 'First.'])
  onTestFinished(() => model.close())
  const agent = (system) => async (client) => {
    await client.request('tools/list')
    const messages = [
      { role: 'system', content: system },
      { role: 'user', content: await client.call('ask') },
    ]
    await (
      await fetch(`${model.url}/v1/chat/completions`, {
        method: 'POST',
        body: JSON.stringify({ model: 'm', messages }),
      })
    ).text()
    return client.call('echo', { text: 'after' })
  }
  await run('record', agent('Be brief.'))
  const staged = tempDir()
  vi.stubEnv('RESPOOL_ACCEPT_DIR', staged)
  await run('replay', agent('Be kind.')).finally(vi.unstubAllEnvs)
  writeFileSync(path, JSON.parse(readFileSync(join(staged, readdirSync(staged)[0]), 'utf8')).text)
  await run('replay', agent('Be kind.'))
  await run('update', agent('Be bold.'))
  expect([await run('replay', agent('Be bold.')), starts()]).toEqual(['echo: after', 1])
})

test('two servers of one program never answer for each other', async () => {
  const { path, connect } = setUp()
  const run = (mode, names) =>
    withCassette(path, { mode }, async (cassette) => {
      for (const name of names) {
        const client = await connect(cassette, [name])
        expect(await where(client)).toBe(name)
        await client.close()
      }
    })
  await run('record', ['north', 'south'])
  await run('replay', ['south', 'north'])
})

test("secrets in the server's environment and arguments are not stored, and a replay needs neither", async () => {
  const { run, text } = setUp()
  const [token, key] = ['q8Zr2LmX0vTn4KdP7wYb', 'Hc5Jf9Ue3Ng6Sa1Wx8Rq']
  const agent = async (client) => [await client.call('env', { name: 'WIKI_TOKEN' }), await where(client)]
  expect(await run('record', agent, ['--api-key', key], { WIKI_TOKEN: token })).toEqual([token, `--api-key ${key}`])
  expect(text()).not.toMatch(new RegExp(`${token}|${key}`))
  expect(await run('replay', agent, ['--api-key', key], { WIKI_TOKEN: token })).toEqual([token, `--api-key ${key}`])
  expect(await run('replay', agent, ['--api-key', 'none'])).not.toContain(token)
})

test("the real server's own traffic is not the cassette's", async () => {
  const agent = (client) => Promise.all(['OPENAI_BASE_URL', 'NODE_OPTIONS'].map((name) => client.call('env', { name })))
  expect(await setUp().run('record', agent)).toEqual(['unset', 'unset'])
})

test('lines that are no JSON-RPC replay as they came', async () => {
  const { run } = setUp()
  const agent = async (client) => [await client.call('babble'), client.heard]
  const expected = ['done', ['Listening on port 80', '{"level":"info"}']]
  expect([await run('record', agent), await run('replay', agent)]).toEqual([expected, expected])
})

test('a crash replays as it happened, during a call and between calls', async () => {
  const during = async (client) => {
    const calls = await Promise.allSettled([client.call('never'), client.call('crash')])
    return [calls.map(({ status }) => status), (await client.exited).code]
  }
  const between = async (client) => [await client.call('quit'), (await client.exited).code]
  for (const [agent, expected] of [
    [during, [['rejected', 'rejected'], 3]],
    [between, ['bye', 4]],
  ]) {
    const { run, starts } = setUp()
    expect([await run('record', agent), await run('replay', agent), starts()]).toEqual([expected, expected, 1])
  }
})

test('a server that no longer starts does not replace a good cassette', async () => {
  const [path, script] = [join(tempDir(), 'a.yaml'), join(tempDir(), 'files.mjs')]
  const run = (command = 'node') =>
    withCassette(path, { mode: 'record' }, async (cassette) => {
      const server = await cassette.mcp({ command, args: [script] })
      await overStdio(server).then((client) => client.close(), String)
    })
  writeFileSync(script, readFileSync(MCP_SERVER))
  await run()
  const before = readFileSync(path, 'utf8')
  writeFileSync(script, 'process.exit(1)')
  await expect(run()).rejects.toThrow('The old cassette did not end that way')
  await expect(run('no-such-program')).rejects.toThrow('cannot run "no-such-program": there is no such command')
  expect(readFileSync(path, 'utf8')).toBe(before)
})

test('an update whose server has gone says so, and changes nothing', async () => {
  const { run, text } = setUp()
  await run('record', (client) => client.call('echo', { text: 'a' }))
  const before = text()
  const updating = run('update', (client) => client.call('echo', { text: 'b' }), [], { MCP_LOG: '/no/such/folder/log' })
  await expect(updating).rejects.toThrow(/the message initialize to the MCP server .* exited with code 1/)
  expect(text()).toBe(before)
})

test('calls that ran side by side replay one after another, in either order', async () => {
  const { run } = setUp()
  const calls = [(client) => client.call('ask'), (client) => client.call('count', { to: 2 })]
  await run('record', (client) => Promise.all(calls.map((call) => call(client))))
  for (const [first, second] of [calls, calls.toReversed()]) {
    const results = await run('replay', async (client) => [await first(client), await second(client)])
    expect(results.sort()).toEqual(['counted to 2', 'you said yes'])
  }
})

test.for([
  ['the cassette closes first', (_, cassette) => cassette.close()],
  ['the client closes', (client) => client.close()],
  ['the client kills the bridge', (client) => client.child.kill('SIGKILL')],
])('a stubborn server and its child are ended when %s', async ([, end]) => {
  const { path, connect } = setUp()
  const cassette = await openCassette(path, { mode: 'record' })
  const client = await connect(cassette)
  const pids = (await client.call('linger')).split(' ').map(Number)
  expect(pids.map(isRunning)).toEqual([true, true])
  await end(client, cassette)
  await client.exited
  await expect.poll(() => pids.some(isRunning), { timeout: 20_000 }).toBe(false)
  await cassette.close()
})

test('a notification that is sent as the test ends is seen, though the client never closes', async () => {
  const { path, connect, text } = setUp()
  for (const mode of ['record', 'replay']) await (await withCassette(path, { mode }, connect)).exited
  expect(text()).toContain('notifications/initialized')
})

test('a wrong argument is named, and other members are passed on', async () => {
  const cassette = await openCassette(setUp().path, { mode: 'live' })
  await expect(cassette.mcp({ url: 'http://localhost/mcp' })).rejects.toThrow('"command" must be a string')
  await expect(cassette.mcp({ command: 'a', args: 'b c' })).rejects.toThrow('"args" must be a list of strings')
  expect(await cassette.mcp({ command: 'a', cwd: '/b', env: { C: 'd' } })).toMatchObject({ cwd: '/b', env: { C: 'd' } })
  await cassette.close()
})

test('lines are whole however they were cut, and one past the limit is refused', async () => {
  const bytes = Buffer.from('å1\r\n\nlonger\nunfinished')
  const chunks = [...bytes].map((byte) => Buffer.from([byte]))
  for (const stream of [[bytes], chunks]) {
    expect(await Array.fromAsync(linesOf(stream))).toEqual(['å1', '', 'longer'])
    await expect(Array.fromAsync(linesOf(stream, 5))).rejects.toThrow(LineTooLong)
  }
})
