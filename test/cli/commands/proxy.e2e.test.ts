import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { isRunning, watch } from '../../support/processes.ts'
import { tempDir } from '../../support/temp-dir.ts'

const MAIN = fileURLToPath(new URL('../../../bin/respool.js', import.meta.url))
const EXAMPLE = fileURLToPath(new URL('../../../docs/examples/python-agent', import.meta.url))
const KEY = ['sk', 'a1B2'.repeat(8)].join('-')

/** A folder to run in, with `respool` and an `npx` that runs it on the PATH. */
function project() {
  const [cwd, tmp] = [tempDir(), tempDir()]
  writeFileSync(join(tmp, 'respool'), `#!/bin/sh\nexec '${process.execPath}' '${MAIN}' "$@"\n`, { mode: 0o755 })
  writeFileSync(join(tmp, 'npx'), '#!/bin/sh\nexec "$@"\n', { mode: 0o755 })
  const base = { ...process.env, TMPDIR: tmp, PATH: `${tmp}:${process.env.PATH}` }
  const start = ([program, ...args], env = {}) =>
    watch(spawn(program, args, { cwd, env: { ...base, ...env }, detached: true }))
  const read = (name) => readFileSync(join(cwd, name), 'utf8')
  return { cwd, start, read, respool: (args, env) => start(['respool', ...args], env).done }
}

async function scripted(script) {
  const server = await startScriptedServer(script)
  onTestFinished(() => server.close())
  return server
}

const listReader = (answer) => (request) => {
  const path = `${/files in (.*)\. Be/.exec(JSON.stringify(request.body))[1]}/todo.txt`
  return request.body.messages.length > 2 ? answer : { toolCalls: [{ name: 'read_file', arguments: { path } }] }
}

const body = (system) => JSON.stringify({ model: 'm', messages: [{ role: 'system', content: system }] })
const curl = (system = 'Be brief.', then = '') => [
  'sh',
  '-c',
  `curl -sN "$OPENAI_BASE_URL/chat/completions" -d "$1"; ${then}`,
  'sh',
  body(system),
]

async function recorded(flags = [], command = curl()) {
  const [here, server] = [project(), await scripted(() => 'Hi.')]
  const result = await here.respool(['record', 'a.yaml', '--upstream', server.url, ...flags, '--', ...command])
  expect(result).toMatchObject({ code: 0 })
  return { ...here, server }
}

test('the Python agent records, verifies and replays, and recording again says what changed', async () => {
  const { respool, read } = project()
  const agent = ['--', 'python3', join(EXAMPLE, 'agent.py')]
  const record = async (answer) => {
    const server = await scripted(listReader(answer))
    const result = await respool(['record', 'a.yaml', ...agent], {
      OPENAI_BASE_URL: `${server.url}/v1`,
      OPENAI_API_KEY: KEY,
    })
    expect(server.requests[0].headers.authorization).toBe(`Bearer ${KEY}`)
    await server.close()
    return result
  }
  const first = await record('Two things.')
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('recorded 2 exchanges in a.yaml') })
  expect(read('a.yaml')).not.toContain(KEY)
  expect(JSON.parse(read('a.report.json')).tool_calls).toMatchObject([
    { args: { path: '{{tmp1}}/todo.txt' }, ok: true },
  ])
  expect(await respool(['verify', 'a.yaml'])).toMatchObject({ code: 0 })
  expect(await respool(['replay', 'a.yaml', ...agent], { RESPOOL_MODE: 'record' })).toEqual({ ...first, stderr: '' })

  expect((await record('Plants and a passport.')).stderr).toMatch(/Behaviour changed[\s\S]*passport/)
  expect(JSON.parse(read('a.report.json')).final_message).toBe('Plants and a passport.')
})

test("the example's own cassette replays", async () => {
  const cassette = join(EXAMPLE, 'cassettes/test_reads_the_list.yaml')
  const result = await project().respool(['replay', cassette, '--', 'python3', join(EXAMPLE, 'agent.py')])
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('passport') })
})

test.skipIf(spawnSync('pytest', ['--version']).status !== 0)(
  'the pytest recipe replays, keeps no failed run, and advises running the tests',
  async () => {
    const { cwd, start, read } = project()
    cpSync(EXAMPLE, cwd, { recursive: true })
    const pytest = (env) => start(['pytest', '-q'], { PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1', ...env }).done
    expect(await pytest()).toMatchObject({ code: 0 })

    const old = read('cassettes/test_reads_the_list.yaml')
    const server = await scripted(listReader('No idea.'))
    const failed = await pytest({ RESPOOL_MODE: 'record', OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: 'test' })
    expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining('was not saved') })
    expect(read('cassettes/test_reads_the_list.yaml')).toBe(old)

    rmSync(join(cwd, 'cassettes'), { recursive: true })
    expect((await pytest()).stdout).toMatch(/Record it: +RESPOOL_MODE=update <your test command>/)
  },
)

test('curl -N gets each event before the next is sent, and the same bytes on replay', async () => {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const { start, respool } = project()
  const command = ['--', 'sh', '-c', 'curl -sN "$RESPOOL_URL/events"']
  const run = start([
    'respool',
    'record',
    'a.yaml',
    '--upstream',
    `http://127.0.0.1:${server.address().port}`,
    ...command,
  ])
  const [, outgoing] = await once(server, 'request')
  outgoing.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: one\n\n')
  await run.sees(/one/)
  outgoing.end('data: two\n\n')
  const result = { code: 0, stdout: 'data: one\n\ndata: two\n\n' }
  expect(await run.done).toMatchObject(result)
  expect(await respool(['replay', 'a.yaml', '--speed', '100', ...command])).toMatchObject(result)
})

test.each([
  ['Ctrl-C', 'trap "exit 0" INT; sleep 600 & echo "pid $!."; wait', 130],
  ['a failing command', 'sleep 600 & echo "pid $!."; exit 5', 5],
])('%s leaves the old cassette whole, and no process behind', async (_, then, code) => {
  const { start, read, server, cwd } = await recorded()
  const old = [read('a.yaml'), read('a.report.json')]
  const run = start(['respool', 'record', 'a.yaml', '--upstream', server.url, '--', ...curl('Be wordy.', then)])
  const [, pid] = await run.sees(/pid (\d+)\./)
  if (code === 130) process.kill(-run.child.pid, 'SIGINT')
  const result = await run.done
  expect(result.code).toBe(code)
  expect(readFileSync(/recorded is in (.*)/.exec(result.stderr)[1], 'utf8')).toContain('Be wordy.')
  expect(readdirSync(cwd).sort()).toEqual(['a.report.json', 'a.yaml'])
  expect([read('a.yaml'), read('a.report.json')]).toEqual(old)
  expect(isRunning(Number(pid))).toBe(false)
})

test('a miss and an unused exchange fail a successful command, and a failing one keeps its code', async () => {
  const { respool, server } = await recorded()
  const replay = (command) => respool(['replay', 'a.yaml', '--', ...command])
  const explained = expect.stringMatching(
    /The system prompt changed[\s\S]*npx respool update a\.yaml --upstream \S+ -- sh -c/,
  )
  expect(await replay(curl('Be wordy.'))).toMatchObject({ code: 1, stderr: explained })
  expect(await replay(curl('Be wordy.', 'exit 9'))).toMatchObject({ code: 9, stderr: explained })
  expect(await replay(['true'])).toMatchObject({ code: 1, stderr: expect.stringContaining('a.yaml') })
  expect(server.requests).toHaveLength(1)
})

test('the printed accept command works as it stands', async () => {
  const { respool, start, read } = await recorded()
  const edited = ['replay', 'a.yaml', '--mask', 'n=\\d+ $', '--', ...curl("Don't `say` $HOME.")]
  const [, accept] = /Keep the old responses: +(.*)/.exec((await respool(edited)).stderr)
  expect(await start(['sh', '-c', accept]).done).toMatchObject({ code: 0 })
  expect(read('a.yaml')).toContain("Don't `say` $HOME.")
})

test('the printed record command goes to the gateway that the cassette came from', async () => {
  const [{ respool, start, read }, server] = [project(), await scripted(() => 'Hi.')]
  await respool(['record', 'a.yaml', '--upstream', `${server.url}/gateway`, '--', ...curl()])
  const advice = async (env) =>
    /Ask the model again: +(.*)/.exec((await respool(['replay', 'a.yaml', '--', ...curl('Be wordy.')], env)).stderr)[1]
  expect(await advice({ OPENAI_BASE_URL: `${server.url}/gateway/v1` })).not.toContain('--upstream')

  const record = await advice({})
  expect(record).toContain(`--upstream ${server.url}/gateway`)
  expect(await start(['sh', '-c', record]).done).toMatchObject({ code: 0 })
  expect(server.requests.map(({ url }) => url)).toEqual(Array(2).fill(`${server.url}/gateway/v1/chat/completions`))
  expect(read('a.yaml')).toContain('Be wordy.')
})

test.each(['agent.py', '.'])('recording over %s is refused before anything is sent', async (path) => {
  const [{ respool, cwd, read }, server] = [project(), await scripted(() => 'Hi.')]
  writeFileSync(join(cwd, 'agent.py'), 'import os')
  const result = await respool(['record', path, '--upstream', server.url, '--', ...curl()])
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/is no cassette|not a cassette/) })
  expect([read('agent.py'), server.requests]).toEqual(['import os', []])
})

test('under `respool accept`, recording stays offline', async () => {
  const { respool, server, cwd } = await recorded()
  mkdirSync(join(cwd, 'stage'))
  const env = { RESPOOL_ACCEPT_DIR: join(cwd, 'stage') }
  const result = await respool(['record', 'a.yaml', '--upstream', server.url, '--', ...curl()], env)
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('replaying instead') })
  expect(server.requests).toHaveLength(1)
})

test('a replay without --secret matches, and the program gets a stand-in', async () => {
  const [{ respool }, word] = [project(), 'Wn4hT7qLx2Zc9RbV6sKd']
  const server = await scripted(() => word)
  const flags = ['--upstream', server.url, '--secret', 'WORD']
  expect(await respool(['record', 'a.yaml', ...flags, '--', ...curl(word)], { WORD: word })).toMatchObject({ code: 0 })
  const { code, stdout } = await respool(['replay', 'a.yaml', '--', ...curl(word)])
  expect([code, stdout.includes('standin'), stdout.includes(word)]).toEqual([0, true, false])
})

test('a secret that cannot be taken out is refused with advice that fits the command', async () => {
  const [{ respool }, server] = [project(), await scripted(() => 'Hi.')]
  const command = curl(Buffer.from(KEY).toString('hex'))
  const { stderr } = await respool(['record', 'a.yaml', '--upstream', server.url, '--', ...command])
  expect(stderr).toMatch(/inside hex\. .* not through the proxy\./)
})

test('variables, masks, ignored paths and secrets are flags', async () => {
  const { respool, read } = project()
  const server = await scripted(['Closing TICKET-1111.'])
  const run = (verb, ticket, ms, ...rest) => {
    const flags = [
      '--variable',
      `ticket=${ticket}`,
      '--mask',
      'took=(?i)\\d+MS',
      '--ignore',
      'model',
      '--secret',
      'WORD',
    ]
    const command = curl(`${ticket} ${ms}ms pass${ms}`).with(
      -1,
      body(`${ticket} ${ms}ms pass${ms}`).replace('"m"', `"m${ms}"`),
    )
    return respool([verb, 'a.yaml', ...flags, ...rest, '--', ...command], { WORD: `pass${ms}` })
  }
  expect(await run('record', 'TICKET-1111', 5, '--upstream', server.url)).toMatchObject({ code: 0 })
  expect(read('a.yaml')).not.toMatch(/pass5|TICKET/)
  expect(await run('replay', 'TICKET-2222', 71)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('TICKET-2222'),
  })
})

test('a miss on other traffic advises a flag, which works, and an undeclared variable does too', async () => {
  const [{ respool }, server] = [project(), await scripted(() => 'Hi.')]
  const script = `curl -s "$RESPOOL_URL/v1/beat" -d "{\\"pid\\":$$}"; "$@"`
  const run = (verb, ticket, ...flags) =>
    respool([verb, 'a.yaml', ...flags, '--', 'sh', '-c', script, 'sh', ...curl(ticket)])
  const variable = ['--variable', 'ticket=TICKET-1111']
  expect(await run('record', 'TICKET-1111', '--upstream', server.url, ...variable)).toMatchObject({ code: 0 })
  expect((await run('replay', 'TICKET-1111', ...variable)).stderr).toContain('--side-traffic /v1/beat')
  expect(await run('replay', 'TICKET-1111', '--side-traffic', '/v1/beat', ...variable)).toMatchObject({ code: 0 })
  expect((await run('replay', 'TICKET-2222', '--side-traffic', '/v1/beat')).stderr).toContain('Add --variable ticket=')
})

test('advice holds no key from the command line', async () => {
  const { code, stderr } = await project().respool([
    'replay',
    'a.yaml',
    '--',
    'true',
    '-H',
    'x-api-key: hunter-2222',
    KEY,
  ])
  expect(code).toBe(2)
  expect(stderr).toContain('npx respool update a.yaml -- true -H "x-api-key: {{secret}}" "{{secret}}"')
})

test('serve records until SIGINT, and replays until SIGTERM', async () => {
  const { start, cwd } = project()
  const server = await scripted(['Hi.'])
  const serve = async (flags, signal, system) => {
    const run = start(['respool', 'serve', 'a.yaml', ...flags])
    const [, url] = await run.sees(/^(http:\/\/127\.0\.0\.1:\d+)\n$/)
    const { status } = await fetch(`${url}/v1/chat/completions`, { method: 'POST', body: body(system) })
    run.child.kill(signal)
    return { status, ...(await run.done) }
  }
  expect(await serve(['--record', '--upstream', server.url], 'SIGINT', 'a')).toMatchObject({ status: 200, code: 0 })
  expect(existsSync(join(cwd, 'a.report.json'))).toBe(true)
  expect(await serve([], 'SIGTERM', 'a')).toMatchObject({ status: 200, code: 0, stderr: '' })
  expect(await serve([], 'SIGTERM', 'b')).toMatchObject({ status: 400, code: 1 })
})

test.each([
  ['record a.yaml -- true', 1, /no request reached the proxy/],
  ['record a.yaml -- respool-no-such-program', 2, /no such command/],
  ['record -- true now', 2, /Name the cassette before/],
  ['record a.yaml --mask a=( -- true', 2, /--mask a: Invalid regular expression/],
  ['record a.yaml --variable a -- true', 2, /--variable takes name=value/],
  ['record a.yaml --secret not-a-name -- true', 2, /the name of an environment variable/],
  ['serve a.yaml --port 70000', 2, /0 to 65535/],
])('respool %s exits with %i', async (line, code, message) => {
  const { respool, cwd } = project()
  expect(await respool(line.split(' '))).toMatchObject({ code, stderr: expect.stringMatching(message) })
  expect(readdirSync(cwd)).toEqual([])
})
