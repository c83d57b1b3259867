// Programs that ask a model, and a way to record and then replay whatever starts them.
import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, vi } from 'vitest'
import { startScriptedServer, withCassette } from '../../../src/index.ts'
import { tempDir } from '../../support/temp-dir.ts'

export const NODE = process.execPath
export const BODY = '{"model":"m","messages":[{"role":"user","content":"hi"}]}'

/** An expression for the reply's text, or for the error's message. Its arguments are code. */
export const ask = (prompt = '"hi"', base = 'process.env.OPENAI_BASE_URL') =>
  `fetch(${base} + '/chat/completions', { method: 'POST', body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content: ${prompt} }] }) })
    .then((reply) => reply.json()).then((json) => json.error?.message ?? json.choices[0].message.content)`

export const printing = (expression) => `${expression}.then(console.log)`
export const CURL = `curl -s "$OPENAI_BASE_URL/chat/completions" -d '${BODY}'`

export const run = async (...args) => (await promisify(execFile)(...args)).stdout.trim()

export function fileWith(code, name = 'program.cjs') {
  const path = join(tempDir(), name)
  writeFileSync(path, code)
  return path
}

/** A model that repeats the prompt, with OPENAI_BASE_URL pointing at it. */
export async function model() {
  const server = await startScriptedServer(({ messages }) => `echo ${messages.at(-1).content}`)
  vi.stubEnv('OPENAI_BASE_URL', server.baseUrl('openai-chat'))
  onTestFinished(async () => {
    vi.unstubAllEnvs()
    await server.close()
  })
  return Object.assign(server, { base: server.baseUrl('openai-chat'), path: join(tempDir(), 'cassette.yaml') })
}

/** Gives the replay's result, having checked that it is the recording's and that it did not reach the model. */
export async function recordAndReplay(server, agent, options = {}) {
  const recorded = await withCassette(server.path, { ...options, mode: 'record' }, agent)
  const live = server.requests.length
  expect(live).toBeGreaterThan(0)
  const replayed = await withCassette(server.path, { ...options, mode: 'replay' }, agent)
  expect(server.requests).toHaveLength(live)
  expect(replayed).toEqual(recorded)
  return replayed
}
