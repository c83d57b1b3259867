// Once through each feature that starts other programs, and each runner but Vitest.
// The `.e2e` files and test/runners go into their details.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { type ScriptedServer, startScriptedServer } from '../../src/index.ts'
import { ASK, echo, RECORD, workspace } from '../adapters/vitest/project.ts'
import { jest, nodeTest, projectOf } from '../runners/runners.ts'
import { MCP_SERVER } from '../support/mcp-client.js'
import { ask, BODY, CURL, model, NODE, printing, recordAndReplay, run } from '../transport/child/programs.ts'

const project = workspace()
let projects = 0
let server: ScriptedServer
beforeAll(async () => {
  server = await startScriptedServer(echo)
})
afterAll(() => server.close())

async function passing(running) {
  const result = await running
  expect(result.code, result.output).toBe(0)
  return result
}

/** Fails if the work reaches the model. */
async function offline(work) {
  const before = server.requests.length
  await work()
  expect(server.requests).toHaveLength(before)
}

async function recorded(runner, args) {
  const app = projectOf(project, runner, String(++projects), {
    'ask.js': ASK,
    'a.test.js': `import { test } from 'RUNNER'\nimport { ask } from './ask.js'
      test('asks', async ({ cassette }) => void (await ask(${args})))`,
  })
  app.env.MODEL_URL = server.url
  expect(await passing(app.test([], RECORD))).toMatchObject({ replayed: 0, live: 1 })
  return app
}

test('a Jest test records and replays', async () => {
  const app = await recorded(jest, "'Hello.'")
  await offline(async () => expect(await passing(app.test())).toMatchObject({ replayed: 1, live: 0 }))
})

test('under node:test, `learn` finds what varies, `relink` follows a new name, and `prune` clears up', async () => {
  const app = await recorded(nodeTest, "'build ' + crypto.getRandomValues(Buffer.alloc(8)).toString('hex') + 'a1'")
  const respool = (...args) => passing(app.respool([...args, '--', ...app.command()]))
  await offline(async () => {
    await respool('learn', '--runs', '2')
    expect(app.read('cassettes/a/asks.yaml')).toContain('build {{learnt.')

    app.edit('a.test.js', "'asks'", "'builds'")
    await respool('relink')
    expect(Object.keys(app.files())).toEqual(['a/builds.report.json', 'a/builds.yaml'])

    app.edit('a.test.js', "'builds'", "'is another test'")
    await respool('prune', '--delete')
    expect(app.files()).toEqual({})
  })
})

test('`accept` takes an edit to a prompt, and the test then replays', async () => {
  const app = await recorded(nodeTest, "'Hello.', { system: 'Be brief.' }")
  app.edit('a.test.js', 'Be brief.', 'Be kind.')
  await offline(async () => {
    const { stdout } = await passing(app.respool(['accept', '--', ...app.command()]))
    expect(stdout).toContain('- Be brief.\n  + Be kind.')
    expect(await passing(app.test())).toMatchObject({ replayed: 1, live: 0 })
  })
})

test("a child's calls go to the cassette that started it, from Node and from another program", async () => {
  const children = async () => [await run(NODE, ['-e', printing(ask('"Node"'))]), await run('sh', ['-c', CURL])]
  expect(await recordAndReplay(await model(), children)).toEqual(['echo Node', expect.stringContaining('echo hi')])
})

test('a program with an HTTPS host in its code is recorded, replayed and fuzzed', async () => {
  const app = project('https')
  const curl = ['curl', '-fsS', 'https://llm.test/v1/chat/completions', '-d', BODY]
  const respool = (command, flags, program = curl) =>
    passing(app.respool([command, 'a.yaml', '--host', 'llm.test', ...flags, '--', ...program]))
  const { stdout } = await respool('record', ['--upstream', server.url])
  expect(stdout).toContain('echo hi')
  await offline(async () => {
    expect((await respool('replay', [])).stdout).toBe(stdout)
    const fuzzed = await respool('fuzz', ['--variations', 'framing', '--runs', '1'], [...curl, '-o', '/dev/null'])
    expect(fuzzed.stdout).toContain('No failure in 1 run')
  })
})

test('`mcp` records a server, and then answers in its place', async () => {
  const app = project('mcp', {
    'in.txt': '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"1"}}\n',
  })
  const mcp = (...flags) => {
    const command = [process.execPath, app.respoolBin, 'mcp', 'a.yaml', ...flags, '--', 'node', MCP_SERVER]
    return passing(app.run(['sh', '-c', '"$@" < in.txt', 'sh', ...command], { MCP_LOG: app.path('log') }))
  }
  const { stdout } = await mcp('--record')
  expect(JSON.parse(stdout)).toMatchObject({ id: 1, result: { protocolVersion: '1' } })
  app.remove('log')
  expect([(await mcp()).stdout, app.has('log')]).toEqual([stdout, false])
})
