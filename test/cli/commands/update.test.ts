import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer } from '../../../src/index.ts'
import { MAIN, respool } from '../../support/respool.ts'
import { tempDir } from '../../support/temp-dir.ts'

const KEY = ['sk', 'a1B2'.repeat(8)].join('-')
const ASK = `for word; do curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer \${OPENAI_API_KEY:?}" \\
  -d '{"model":"m","messages":[{"role":"user","content":"'$word'"}]}' || exit; done`
const asking = (...words) => ['--', 'sh', '-c', ASK, 'sh', ...words]

test('`respool update` records, replays with no key and no upstream, and pays only for a change', {
  timeout: 240_000,
}, async () => {
  const server = await startScriptedServer(({ messages }) => `echo ${messages[0].content}`)
  onTestFinished(() => server.close())
  const cwd = tempDir()
  const files = () => ['a.yaml', 'a.report.json'].map((name) => readFileSync(join(cwd, name), 'utf8'))
  const upstream = ['--upstream', `${server.url}/gateway/v1`]
  const withKey = { cwd, env: { OPENAI_API_KEY: KEY } }

  const first = await respool(['update', 'a.yaml', ...upstream, ...asking('a', 'b')], withKey)
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('recorded 2 exchanges') })
  const recorded = files()

  const same = await respool(['update', 'a.yaml', ...asking('a', 'b')], { cwd })
  expect(same).toMatchObject({ code: 0, stdout: first.stdout })
  expect(same.stderr).toContain(
    'a.yaml is up to date: 2 calls replayed, 0 live\nThe replayed calls would have cost an unknown amount.',
  )
  expect(files()).toEqual(recorded)

  const miss = await respool(['replay', 'a.yaml', ...asking('a', 'c')], { cwd })
  expect(miss.stderr).toContain(`npx respool update a.yaml ${upstream.join(' ')} -- sh`)

  const env = { ...withKey.env, RESPOOL_MODE: 'update', OPENAI_BASE_URL: upstream[1] }
  const updated = await respool(['replay', 'a.yaml', ...asking('a', 'c')], { cwd, env })
  expect(updated.stderr).toMatch(/updated a\.yaml: 1 call replayed, 1 live.*Behaviour changed.*"c"/s)
  expect(server.requests.slice(2)).toMatchObject([
    { url: `${upstream[1]}/chat/completions`, headers: { authorization: `Bearer ${KEY}` } },
  ])
  expect(await respool(['replay', 'a.yaml', ...asking('a', 'c')], { cwd })).toMatchObject({
    code: 0,
    stdout: updated.stdout,
  })
  expect(await respool(['verify', 'a.yaml'], { cwd })).toMatchObject({ code: 0 })
})

test('`serve --update` saves what changed when it is stopped', { timeout: 240_000 }, async () => {
  const server = await startScriptedServer(() => 'Hi.')
  onTestFinished(() => server.close())
  const cwd = tempDir()
  const serve = async (...words) => {
    const args = [MAIN, 'serve', 'a.yaml', '--update', '--upstream', server.url]
    const child = spawn(process.execPath, args, { cwd })
    const [origin] = await once(child.stdout, 'data')
    for (const content of words) {
      const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
      await (await fetch(`${String(origin).trim()}/v1/chat/completions`, { method: 'POST', body })).json()
    }
    child.kill('SIGTERM')
    return text(child.stderr)
  }
  expect(await serve('a', 'b')).toContain('recorded 2 exchanges')
  expect(await serve('a', 'c')).toContain('updated a.yaml: 1 call replayed, 1 live')
  expect(server.requests).toHaveLength(3)
})
