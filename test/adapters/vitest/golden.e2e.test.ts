import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { ASK, configWith, echo, RECORD, workspace } from './project.ts'

const project = workspace()

const AGENT = `
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { httpProvider, runAgent } from 'respool'
import { expect, test, vi } from 'respool/vitest'

test.skipIf(false).each(['follows the clock', 'keeps a date'])('%s', async (title, { cassette }) => {
  vi.setSystemTime(process.env.DAY + 'T12:00:00Z')
  cassette.mask('duration', /\\d+ms/)
  const [first, cwd] = [mkdtempSync(tmpdir() + '/cache-'), mkdtempSync(tmpdir() + '/repo-')]
  const report = await runAgent({
    provider: httpProvider({ wire: 'openai-chat', baseUrl: process.env.MODEL_URL + '/v1', model: 'm' }),
    system: 'The cache is ' + first,
    prompt: cwd + ' ' + (title === 'keeps a date' ? '2031-05-06' : process.env.DAY),
    tools: [{ name: 'run', execute: () => 'In ' + process.cwd() + ', ' + process.pid + 'ms' }],
  })
  expect(process.env.ANSWER ? { ...report, final_message: process.env.ANSWER } : report).toMatchGolden()
  if (title === 'follows the clock') expect(await cassette.report()).toMatchGolden()
})`

test("a harness's own Report is a golden with placeholders, which holds on another day and under verify", async () => {
  const app = project('own', { 'vitest.config.ts': configWith(), 'agent.test.ts': AGENT })
  const server = await startScriptedServer(({ body: { messages } }) => {
    const task = messages[1].content
    return messages.length > 2 ? `Done: ${task}` : { toolCalls: [{ name: 'run', arguments: { task } }] }
  })
  const recorded = await app.vitest([], { ...RECORD, MODEL_URL: server.url, DAY: '2031-05-06' })
  await server.close()
  expect(recorded.code, recorded.output).toBe(0)
  const files = app.files()
  expect(JSON.parse(files['agent/follows-the-clock.report.json'])).toMatchObject({
    final_message: 'Done: {{tmp2}} {{today}}',
    tool_calls: [{ args: { task: '{{tmp2}} {{today}}' }, output: 'In {{root}}, {{mask:duration}}' }],
  })
  expect(await app.respool(['verify'])).toMatchObject({ code: 0 })

  const later = { MODEL_URL: server.url, DAY: '2032-07-08' }
  const replayed = await app.vitest([], later)
  const updated = await app.vitest(['-u'], later)
  expect(replayed.code, replayed.output).toBe(0)
  expect(updated.code, updated.output).toBe(0)
  expect(app.files()).toEqual(files)

  app.edit('agent.test.ts', "'keeps a date']", "'renamed']")
  const { tests } = await app.vitest([], { ...later, ANSWER: 'Gave up.' })
  expect(tests['agent.test.ts > follows the clock'].message).toContain('Done: {{tmp2}} {{today}}')
  expect(tests['agent.test.ts > renamed'].message).toContain('npx respool relink -- npx vitest run')
})

const KNOWS_MORE = `
import { FatalToolError, httpProvider, runAgent } from 'respool'
import { expect, test } from 'respool/vitest'
const provider = httpProvider({ wire: 'openai-chat', baseUrl: process.env.MODEL_URL + '/v1', model: 'm' })
const run = (execute, maxTurns) => runAgent({ provider, prompt: 'Go.', maxTurns, tools: [{ name: 'read', execute }] })

test('capped', async ({ cassette }) => expect(await run(() => 'text', 2)).toMatchGolden())
test('fatal', async ({ cassette }) => expect(await run(() => { throw new FatalToolError('no disk') })).toMatchGolden())
test('reworded', async ({ cassette }) => {
  expect({ ...(await run(() => 'text')), final_message: 'DONE', session_id: crypto.randomUUID() }).toMatchGolden()
})`

test('a golden that knows more than the traffic passes Vitest and verify, and is never replaced by --update', async () => {
  const app = project('more', { 'vitest.config.ts': configWith(), 'a.test.ts': KNOWS_MORE })
  const server = await startScriptedServer(({ body: { messages } }) =>
    messages.length > 3
      ? 'Done'
      : { toolCalls: [{ name: 'read', arguments: { path: messages.length > 1 ? 'more.txt' : 'a.txt' } }] },
  )
  app.env.MODEL_URL = server.url
  const recorded = await app.vitest([], RECORD).finally(() => server.close())
  expect(recorded.code, recorded.output).toBe(0)
  const files = app.files()
  const noted = (name) => Object.keys(JSON.parse(files[`a/${name}.report.json`]).differs_from_traffic ?? {})
  // The first two are as 0.1.0 wrote them, with no note.
  expect(['capped', 'fatal', 'reworded'].map(noted)).toEqual([[], [], ['final_message']])

  expect(await app.respool(['verify'])).toMatchObject({ code: 0 })
  expect(await app.respool(['verify', '--update'])).toMatchObject({ code: 0 })
  expect((await app.vitest(['-u'])).code).toBe(0)
  expect(app.files()).toEqual(files)
  expect((await app.vitest([], { CI: '1' })).code).toBe(0)

  for (const [file, from, to, summary] of [
    ['capped.report.json', '"output": "text"', '"output": "other"', /"other" → "text"/],
    ['fatal.report.json', 'a.txt', 'b.txt', /"b.txt" → "a.txt"/],
    ['reworded.report.json', 'DONE', 'UNDONE', /final message/],
    ['reworded.yaml', /Done/g, 'Gone', /final message/],
  ]) {
    app.write({ [`cassettes/a/${file}`]: files[`a/${file}`].replace(from, to) })
    expect(await app.respool(['verify'])).toMatchObject({ code: 1, stdout: expect.stringMatching(summary) })
    const stale = app.files()
    const updated = await app.respool(['verify', '--update'])
    expect(updated).toMatchObject({ code: 1, stdout: expect.stringContaining('Run its test with -u') })
    expect(app.files()).toEqual(stale)
    app.write({ [`cassettes/a/${file}`]: files[`a/${file}`] })
  }
})

const GUARDED = `
import { expect, test } from 'respool/vitest'
import { ask } from './ask.ts'
test.for(['mine', 'newer', 'outage', 'late secret'])('%s', async (title, { cassette }) => {
  await ask(title === 'late secret' ? 'tr0ub4dor horse' : title).catch(() => {})
  const report = await cassette.report()
  expect(title === 'late secret' ? { ...report, error: 'tr0ub4dor horse' } : report).toMatchGolden()
  cassette.secret('tr0ub4dor horse')
})`

test('a recording replaces no other file, leaves the golden if it is refused, and hides a late secret', async () => {
  const others = { 'a/mine.report.json': '{ "passed": 3 }', 'a/newer.report.json': '{ "schema_version": 2 }' }
  const app = project('guarded', { 'vitest.config.ts': configWith(), 'ask.ts': ASK, 'a.test.ts': GUARDED })
  for (const [name, text] of Object.entries(others)) app.write({ [`cassettes/${name}`]: text })
  let isDown = false
  const server = await startScriptedServer((request) =>
    isDown ? { error: { status: 500, message: 'Down.' } } : echo(request),
  )
  onTestFinished(() => server.close())
  app.env.MODEL_URL = server.url

  const { tests } = await app.vitest([], RECORD)
  expect(tests['a.test.ts > mine'].message).toContain('mine.report.json: this file is no golden')
  expect(tests['a.test.ts > newer'].message).toContain('newer schema_version')
  expect(server.requests.map(echo)).toEqual(['echo outage', 'echo tr0ub4dor horse'])
  const files = app.files()
  expect(files).toMatchObject(others)
  expect(JSON.parse(files['a/late-secret.report.json'])).toMatchObject({
    final_message: 'echo {{secret}}',
    error: '{{secret}}',
  })
  expect(JSON.stringify(files)).not.toContain('tr0ub4dor')

  isDown = true
  expect((await app.vitest(['-t', 'outage'], RECORD)).output).toContain('the run ended in a failed model call')
  expect(app.files()).toEqual(files)
})
