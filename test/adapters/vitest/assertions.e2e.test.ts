// Scripts and matchers in a user's own project, under the plugin.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ASK, configWith, RECORD, REPO, workspace } from './project.ts'

const project = workspace()

const TESTS = `
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { startScriptedServer, withScript } from 'respool'
import { expect, test } from 'respool/vitest'
import { ask } from './ask.js'

const script = (check) => withScript(['Hi.'], async (run) => { await ask('Hello'); await check(run) })

test('script', () => script((run) => expect(run).toStayWithin({ calls: 1 })))
test('awaited later', () => script(async (run) => {
  const pending = [expect(run).toKeepCachePrefix(), expect(run).not.toHaveCalledTools(['refund'])]
  await run.report()
  await Promise.all(pending)
}))
test('forgotten', () => script((run) => void expect(run).toHaveCalledTools(['refund'])))
test('forgotten, and true', () => script((run) => void expect(run).toKeepCachePrefix()))
test('soft', () => script((run) => expect.soft(run).toStayWithin({ calls: 0 })))
test('forgotten with a cassette', async ({ cassette }) => {
  await ask('Hello')
  expect(cassette).toStayWithin({ calls: 0 })
})
test('cassette', async ({ cassette }) => {
  await ask('Hello', { system: process.env.SYSTEM })
  await expect(cassette).toStayWithin({ tokens: 100 })
})
test('global server', async () => expect(await ask('Hello')).toBe('Global.'))
test('own server', async () => {
  const server = await startScriptedServer(() => 'Own.')
  const url = server.url + '/v1/chat/completions'
  const send = () => fetch(url, { method: 'POST', body: '{}' }).then((response) => response.text())
  const output = async (...command) => (await promisify(execFile)(...command)).stdout
  expect(await send()).toContain('Own.')
  expect(await output(process.execPath, ['-e', 'const url = process.argv[1]; (' + send + ')().then(console.log)', url])).toContain('Own.')
  const env = { ...process.env, OPENAI_BASE_URL: server.baseUrl('openai-chat') }
  expect(await output('sh', ['-c', 'curl -s -d {} $OPENAI_BASE_URL/chat/completions'], { env })).toContain('Own.')
  await server.close()
  if (process.env.CLOSED) await send().catch(() => {})
})`

const GLOBAL_SETUP = `
import { startScriptedServer } from 'respool'
export default async function () {
  const server = await startScriptedServer(() => 'Global.')
  process.env.MODEL_URL = server.url
  return server.close
}`

test('scripts pass the guard, a forgotten await fails, and accept leaves a budget stale', async () => {
  const app = project('assertions', {
    'vitest.config.js': configWith('', "globalSetup: './global.js'"),
    'global.js': GLOBAL_SETUP,
    'ask.js': ASK,
    'a.test.js': TESTS,
  })
  const { tests, output } = await app.vitest([], RECORD)
  const failures = Object.entries(tests).filter(([name, { status }]) => name.includes('>') && status !== 'passed')
  expect(Object.fromEntries(failures.map(([name, { message }]) => [name.replace(/.*> /, ''), message]))).toEqual({
    forgotten: expect.stringMatching(/toHaveCalledTools\(\) was not awaited.*refund was never called/s),
    'forgotten, and true': expect.stringContaining('toKeepCachePrefix() was not awaited'),
    soft: expect.stringContaining('over the limit of 0'),
    'forgotten with a cassette': expect.stringContaining('toStayWithin() was not awaited'),
  })
  expect(output).not.toContain('Unhandled')
  expect(Object.keys(app.files()).filter((name) => name.endsWith('.yaml'))).toHaveLength(1)

  const env = { SYSTEM: 'Be very brief.', CLOSED: '1' }
  const accepted = await app.respool(['accept', '--', ...app.vitestCommand('-t', '^cassette')], env)
  expect(accepted.code, accepted.output).toBe(0)
  const after = await app.vitest(['-t', '^cassette|own server'], env)
  expect(after.tests['a.test.js > cassette'].message).toContain('the token counts are stale')
  expect(after.tests['a.test.js > own server'].message).toContain('A model was called in a test that has no cassette')
}, 240_000)

const TYPES = `
import { type ModelCall, withScript } from 'respool'
import { expect, expectTypeOf, test } from 'respool/vitest'

test('types', async ({ cassette }) => {
  expectTypeOf(expect(cassette).toKeepCachePrefix()).toEqualTypeOf<Promise<void>>()
  expectTypeOf(await cassette.calls()).toEqualTypeOf<ModelCall[]>()
  await expect(cassette).not.toHaveCalledTools(['a', { name: 'b', args: { n: expect.any(Number) } }] as const)
  const count: number = await withScript(({ messages }) => String(messages.length), async (run) => {
    await expect(run).toStayWithin({ tokens: 1, usd: 1, calls: 1 })
    return (await run.calls()).length
  })
  // @ts-expect-error
  await expect(cassette).toStayWithin({ dollars: count })
  // @ts-expect-error
  await expect(cassette).toHaveCalledTools('a')
  // @ts-expect-error
  await expect(cassette).toHaveCalledTools([{ name: 'a', arguments: {} }])
  // @ts-expect-error
  await expect(cassette).toKeepCachePrefix(true)
})`

test('the shipped declarations type the matchers for expect', async () => {
  const app = project('types', { 'a.test.ts': TYPES })
  execFileSync(process.execPath, ['bin/build-types.js', app.path('../node_modules/respool/dist')], { cwd: REPO })
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node']
  // With another Vitest under test, the project has only that one's @types.
  flags.push('--typeRoots', join(REPO, 'node_modules/@types'))
  const { code, output } = await app.run([join(REPO, 'node_modules/.bin/tsc'), ...flags, 'a.test.ts'])
  expect(code, output).toBe(0)
})
