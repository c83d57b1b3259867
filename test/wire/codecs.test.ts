import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startScriptedServer, withCassette } from '../../src/index.ts'

const ROOT = join(import.meta.dirname, '../..')
const REQUEST = { method: 'POST', body: '{"model":"m","stream":true,"messages":[{"role":"user","content":"Hi"}]}' }

test('the build loads the codecs to read a reply, and not to replay one', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'respool-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const cassette = join(folder, 'chat.yaml')
  const server = await startScriptedServer(['Hello.'])
  const url = `${server.url}/v1/chat/completions`
  await withCassette(cassette, { mode: 'record' }, async () => (await fetch(url, REQUEST)).text())
  await server.close()

  const program = `
    import { createRequire } from 'node:module'
    import { readCompletion, withCassette } from 'respool'
    const isLoaded = () => Object.keys(createRequire(import.meta.url).cache).some((it) => it.endsWith('codecs.cjs'))
    const ask = async () => (await fetch('${url}', ${JSON.stringify(REQUEST)})).text()
    const body = await withCassette(${JSON.stringify(cassette)}, { mode: 'replay' }, ask)
    console.log(isLoaded(), (await readCompletion('openai-chat', new Response(body))).text, isLoaded())`
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd: ROOT, env: {} })
  expect(output.toString()).toBe('false Hello. true\n')
})

test('the codecs have no error classes, which `instanceof` would not know in their own bundle', () => {
  expect(readFileSync(new URL(import.meta.resolve('#on-demand/codecs')), 'utf8')).not.toMatch(/extends \w*Error\b/)
})
