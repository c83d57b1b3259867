import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { MCP_SERVER, overStdio } from '../../support/mcp-client.js'
import { MAIN, sampleProject } from '../../support/respool.ts'

const AGENT = `
import { overStdio } from ${JSON.stringify(join(MCP_SERVER, '../mcp-client.js'))}
const args = [${JSON.stringify(MAIN)}, 'mcp', '--', 'node', ${JSON.stringify(MCP_SERVER)}]
const env = { MCP_LOG: 'log', MCP_DESCRIPTION: process.env.DESCRIPTION, ...(process.env.ALL && process.env) }
const client = await overStdio({ command: process.execPath, args, env })
await client.request('tools/list')
const [name, json] = process.argv.slice(2)
console.log(await client.call(name, JSON.parse(json.replace('PID', process.pid))).catch(() => 'swallowed'))
await client.close()
`

function project() {
  const it = sampleProject()
  it.write('agent.mjs', AGENT)
  const words = (mode, args, { path = 'a.yaml', tool = 'echo' } = {}) => [
    mode,
    path,
    '--',
    process.execPath,
    'agent.mjs',
    tool,
    JSON.stringify(args),
  ]
  return { ...it, words, agent: (mode, args, options = {}) => it.respool(words(mode, args, options), options) }
}

test("joins the cassette of `respool record`, `replay` and `update`, through a client's bare environment", async () => {
  const { agent, read } = project()
  expect(await agent('record', { text: 'a' })).toMatchObject({ code: 0, stdout: 'echo: a\n' })
  const log = read('log')
  expect(await agent('replay', { text: 'a' })).toMatchObject({ code: 0, stdout: 'echo: a\n' })
  const missed = await agent('replay', { text: 'b' })
  expect(missed).toMatchObject({ code: 1, stdout: 'swallowed\n' })
  expect(missed.stderr).toMatch(/The argument text changed in the call of echo.*respool update a.yaml/s)
  expect(read('log')).toBe(log)
  expect(await agent('update', { text: 'b' })).toMatchObject({ code: 0, stdout: 'echo: b\n' })
})

test("a client that passes on all of its environment does not send the server to the cassette's proxy", async () => {
  const env = { ALL: '1', OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' }
  const { stdout } = await project().agent('record', { name: 'OPENAI_BASE_URL' }, { tool: 'env', env })
  expect(stdout).toBe('http://127.0.0.1:9/v1\n')
})

test('`show` tells calls as tools, and `diff` a changed list as a changed definition', async () => {
  const { agent, respool } = project()
  await agent('record', { text: 'a' })
  await agent('record', { text: 'b' }, { path: 'b.yaml', env: { DESCRIPTION: 'Says it twice.' } })
  expect((await respool(['show', 'a.yaml'])).stdout).toMatch(
    /^# MCP server mcp-server\n\n\[command\]\n.*\n\[tools\]\n {2}echo\n {4}Says it again.\n.*\n\[call echo\]\n {2}text: "a"\n\[result\]\n {2}echo: a\n$/,
  )
  const { code, stdout } = await respool(['diff', 'a.yaml', 'b.yaml'])
  expect(code).toBe(1)
  expect(stdout).toContain('The MCP tool echo of mcp-server: description changed')
  expect(stdout).toMatch(/The MCP tool echo of mcp-server: argument.*text/)
})

test('`learn` finds what varies in an argument, and `accept` takes no changed call', async () => {
  const { agent, respool, words } = project()
  const replay = (args) => ['--', process.execPath, MAIN, ...words('replay', args)]
  await agent('record', { text: 'process PID is ready' })
  const refused = await respool(['accept', ...replay({ text: 'something else' })])
  expect(refused.code).toBe(1)
  expect(refused.stderr).toContain('The argument text changed')
  const learnt = await respool(['learn', ...replay({ text: 'process PID is ready' })])
  expect(learnt.code, learnt.stderr).toBe(0)
  expect((await agent('replay', { text: 'process PID is ready' })).code).toBe(0)
})

test('stands alone with a cassette of its own, and exits with 1 after a miss', async () => {
  const { path, read } = sampleProject()
  const run = async (flags, text) => {
    const args = [MAIN, 'mcp', path('own.yaml'), ...flags, '--', 'node', MCP_SERVER]
    const client = await overStdio({ command: process.execPath, args, env: { MCP_LOG: path('log') } })
    return { said: await client.call('echo', { text }).catch(String), ...(await client.close()) }
  }
  expect(await run(['--record'], 'a')).toMatchObject({ said: 'echo: a', code: 0 })
  expect(existsSync(path('own.report.json'))).toBe(true)
  const log = read('log')
  expect(await run([], 'a')).toEqual({ said: 'echo: a', code: 0, stderr: '' })
  const explained = expect.stringContaining('The argument text changed')
  expect(await run([], 'b')).toEqual({ said: explained, code: 1, stderr: explained })
  expect(read('log')).toBe(log)
  expect(await run(['--update'], 'b')).toMatchObject({ said: 'echo: b', code: 0 })
})

test('answers requests that are piped in', async () => {
  const { respool } = sampleProject()
  const input = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"1"}}\r\n'
  const run = (...flags) => respool(['mcp', 'own.yaml', ...flags, '--', 'node', MCP_SERVER], { input })
  const expected = { code: 0, stdout: '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"1"}}\n' }
  expect([await run('--record'), await run()]).toMatchObject([expected, expected])
})

test.for([
  [['--', 'node', MCP_SERVER], 'found no cassette, so the server was not started'],
  [['--record', '--', 'node', MCP_SERVER], 'for a cassette of its own'],
  [['own.yaml'], 'Name the server after "--"'],
  [['none.yaml', '--', 'node', MCP_SERVER], 'there is no such cassette'],
])('refuses %j', async ([words, message]) => {
  const { code, stderr, stdout } = await sampleProject().respool(['mcp', ...words])
  expect([code, stdout, stderr]).toEqual([2, '', expect.stringContaining(message)])
})
