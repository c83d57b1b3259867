import { execFile } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startScriptedServer } from '../../../src/index.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { agent } from './agent.ts'
import { record } from './harnesses.ts'

const CLI = join(import.meta.dirname, '../../../bin/respool.js')
const PROGRAM = ['--', process.execPath, join(import.meta.dirname, 'fuzz-agent.ts')]

const respool = (...args) => respoolIn(undefined, ...args)

function respoolIn(cwd, ...args) {
  const { promise, resolve } = Promise.withResolvers()
  execFile(process.execPath, [CLI, ...args], { cwd }, (error, stdout, stderr) =>
    resolve({ code: error?.code ?? 0, stdout, stderr }),
  )
  return promise
}

const cassette = async () => (await record('openai-chat', (url) => agent(url))).path

test('a sound program passes, and fails under a fault by its exit code', async () => {
  expect(await respool('fuzz', await cassette(), '--seed', '1', '--runs', '6', ...PROGRAM)).toMatchObject({
    code: 0,
    stdout: 'No failure in 6 runs (seed 1).\n',
  })
})

test.each(['decodesEachChunk', 'runsCutCalls'])(
  '%s is found, and what is saved fails `respool replay`',
  async (bug) => {
    const saved = join(tempDir(), 'saved.yaml')
    const { code, stderr } = await respool('fuzz', await cassette(), '--seed', '1', '--save', saved, ...PROGRAM, bug)
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^call \d: .*inside the (character|arguments).*--seed 1/ms),
    ])
    const replayed = await respool(
      'replay',
      saved,
      // Slower than advised, since other tests keep the processor busy.
      ...(stderr.includes('--speed 1') ? ['--speed', '0.2'] : []),
      ...PROGRAM,
      bug,
    )
    expect(replayed.code !== 0 || replayed.stdout.includes('\ufffd')).toBe(true)
  },
)

test('a program that hangs is stopped', async () => {
  const { code, stderr } = await respool(
    'fuzz',
    await cassette(),
    '--variations',
    'faults',
    '--timeout',
    '2500',
    ...PROGRAM,
    'hangsOnReset',
  )
  expect([code, stderr]).toEqual([1, expect.stringMatching(/connection is reset.*hung/s)])
})

test('bad usage exits with 2', async () => {
  const path = await cassette()
  for (const [args, message] of [
    [[path, '--quirks', 'nobody', ...PROGRAM], 'Unknown variation or provider'],
    [[path, '--', process.execPath, '-e', 'process.exit(3)'], 'exited with 3 before it made any call'],
    [[path, '--', 'no-such-program-here'], 'Cannot run'],
    [PROGRAM, 'Name the cassette'],
  ]) {
    expect(await respool('fuzz', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) })
  }
})

// It changes its folder, and both sends and prints that folder and a new hash. After a fault it turns to another model.
const EDITOR = `import fs from 'node:fs'
import { randomBytes } from 'node:crypto'
fs.appendFileSync(process.argv[1] + '.log', process.cwd() + '\\n')
fs.appendFileSync('notes.txt', 'More.')
const said = [process.cwd(), fs.readFileSync('notes.txt', 'utf8'), 'commit ' + randomBytes(8).toString('hex')].join(' ')
const body = (model) => JSON.stringify({ model, messages: [{ role: 'user', content: said }] })
const ask = (model) => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: body(model) })
await ask('first').then((response) => response.json()).then(({ choices }) => choices[0]).catch(() => ask('second'))
console.log(said, new Date().toISOString())`

test('--setup gives each run a folder of its own, and inconclusive runs are listed', async () => {
  const [home, first] = [tempDir(), tempDir()]
  const [script, path] = [join(home, 'editor.mjs'), join(home, 'editor.yaml')]
  writeFileSync(script, EDITOR)
  for (const folder of [home, first]) writeFileSync(join(folder, 'notes.txt'), 'Notes.')
  const server = await startScriptedServer(['Done.'])
  await respoolIn(first, 'record', path, '--upstream', server.url, '--', process.execPath, script).finally(server.close)

  const flags = ['--pattern', 'commit=(?<=commit )\\w+', '--variations', 'faults', '--seed', '1', '--runs', '2']
  const fuzz = (setup, file) =>
    respoolIn(home, 'fuzz', 'editor.yaml', ...flags, '--setup', setup, '--', process.execPath, file)
  const copy = 'cp "$INIT_CWD/notes.txt" .'
  expect(await fuzz(copy, script)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /^No failure in 2 runs, 2 of them .*\n\nInconclusive in 2 runs: .*model.*(\n {2}call 1: .+){2}\n$/,
    ),
  })
  const folders = readFileSync(`${script}.log`, 'utf8').trim().split('\n').slice(1)
  expect([new Set(folders).size, folders.filter(existsSync)]).toEqual([4, []])

  expect(await fuzz(copy, 'editor.mjs')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"$PWD/editor.mjs"'),
  })
  expect(await fuzz('cp notes.txt x; true', script)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--setup exited with 1.*\ncp: .*notes\.txt/),
  })
})

// It sends a path below `project` and a new number, and takes any failure for an answer.
const CARELESS = `import { resolve } from 'node:path'
const content = [resolve('project/a.txt'), 'took ' + Math.random(), process.env.PHRASE].join(' ')
const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
const reply = fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body })
console.log(content, await reply.then((it) => it.json()).then((it) => it.choices[0].message.content).catch(() => ''))`

test("--root and the cassette's masks apply to every run, and --secret to what is shown and saved", async () => {
  const [home, first] = [tempDir(), tempDir()]
  const [script, path, saved] = ['careless.mjs', 'careless.yaml', 'saved.yaml'].map((name) => join(home, name))
  writeFileSync(script, CARELESS)
  vi.stubEnv('PHRASE', 'correct-horse-battery')
  onTestFinished(vi.unstubAllEnvs)
  const program = ['--root', 'project', '--', process.execPath, script]
  const server = await startScriptedServer(['Done.'])
  const recording = ['--upstream', server.url, '--mask', 'time=took \\S+']
  await respoolIn(first, 'record', path, ...recording, ...program).finally(server.close)
  expect(readFileSync(path, 'utf8')).toContain('{{root}}/a.txt {{mask:time}} correct-horse-battery')

  const flags = ['--variations', 'faults', '--setup', 'mkdir project', '--secret', 'PHRASE', '--save', 'saved.yaml']
  const { code, stderr } = await respoolIn(home, 'fuzz', path, ...flags, ...program)
  expect([code, stderr]).toEqual([1, expect.stringContaining('as if it were a success')])
  expect(stderr + readFileSync(saved, 'utf8')).not.toContain('horse')
  expect(await respoolIn(first, 'replay', saved, '--secret', 'PHRASE', ...program)).toMatchObject({
    stdout: expect.stringMatching(/battery \n$/),
  })
})
