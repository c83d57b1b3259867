import { expect, test } from 'vitest'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { configWith, RECORD, workspace } from './project.ts'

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
  expect(tests['agent.test.ts > renamed'].message).toContain(
    'mv cassettes/agent/keeps-a-date.yaml cassettes/agent/renamed.yaml',
  )
})
