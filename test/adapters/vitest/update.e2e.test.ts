import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../../../src/index.ts'
import { configWith, echo, workspace } from './project.ts'

const project = workspace()
const UPDATE = { RESPOOL_MODE: 'update' }
const KEY = ['sk', 'a1B2'.repeat(8)].join('-')

/** Its client is built at module scope, and insists on a key, as SDKs do. */
const agent = (words) => `
import { existsSync } from 'node:fs'
if (existsSync('.env')) process.loadEnvFile()
const key = process.env.OPENAI_API_KEY
if (!key) throw new Error('No key.')
export const WORDS = ${JSON.stringify(words)}
export async function chat(words) {
  const messages = []
  for (const content of words) {
    messages.push({ role: 'user', content })
    const request = { method: 'POST', headers: { authorization: 'Bearer ' + key }, body: JSON.stringify({ model: 'gpt-4o', messages }) }
    const json = await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', request)).json()
    if (json.error) throw new Error(json.error.message)
    messages.push({ role: 'assistant', content: json.choices[0].message.content })
  }
}`

const TESTS = `
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { test } from 'respool/vitest'
import { chat, WORDS } from './agent.js'
test('changes', async ({ cassette }) => {
  await chat(WORDS)
  expect(await cassette.report()).toMatchGolden()
})
test('stays', async ({ cassette }) => {
  await chat(['same'])
  expect(await cassette.report()).toMatchGolden()
})
test('child', ({ cassette }) => promisify(execFile)('node', ['-e', "import('./agent.js').then((it) => it.chat(it.WORDS))"]))`

test('an update records, pays only for a change, and needs a key only for that', { timeout: 240_000 }, async () => {
  const server = await startScriptedServer((request) =>
    request.headers.authorization === `Bearer ${KEY}` ? echo(request) : { error: { status: 401, message: 'No.' } },
  )
  onTestFinished(() => server.close())
  const app = project('month', {
    'vitest.config.ts': configWith(),
    'a.test.js': TESTS,
    'agent.js': agent(['a', 'b', 'c']),
  })
  const env = { ...UPDATE, OPENAI_BASE_URL: `${server.url}/v1` }
  const first = await app.vitest([], { ...env, OPENAI_API_KEY: KEY })
  expect(first.stderr).toContain('0 calls replayed, 7 live, 3 cassettes recorded')
  const recorded = app.files()

  app.write({ 'agent.js': agent(['a', 'b', 'x']) })
  const keyless = await app.vitest([], env)
  expect(keyless.tests['a.test.js > stays'].status).toBe('passed')
  for (const name of ['changes', 'child'])
    expect(keyless.tests[`a.test.js > ${name}`].message).toContain('no key is set')
  expect(JSON.stringify(server.requests)).not.toContain('dummy')
  expect(app.files()).toEqual(recorded)

  // A dummy would have kept this file's key out.
  app.write({ '.env': `OPENAI_API_KEY=${KEY}\n` })
  server.requests.length = 0
  const updated = await app.vitest([], env)
  expect(updated.stderr).toMatch(
    /5 calls replayed, 2 live, 2 cassettes updated, 2 goldens updated\n +The live calls cost \$0\.0+[1-9]\d*\. The replayed ones would have cost \$0\.0+[1-9]/,
  )
  expect(updated.output).toMatch(/This update changes .*changes\.report\.json.*echo x/s)
  expect(server.requests).toHaveLength(2)
  for (const name of ['a/stays.yaml', 'a/stays.report.json']) expect(app.files()[name]).toBe(recorded[name])

  app.remove('.env')
  const replayed = await app.vitest([], { OPENAI_BASE_URL: env.OPENAI_BASE_URL, CI: '1' })
  expect([replayed.code, replayed.stderr]).toEqual([0, expect.stringMatching(/7 calls replayed, 0 live\n\n/)])
})
