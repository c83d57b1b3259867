import { describe, expect, test } from 'vitest'
import { ok, stubbed } from '../support/stubbed.ts'
import { passes } from '../values/say.ts'

const send = (path, body) => (parts) => parts.post(body, `https://models.example${path}`).then((it) => it.text())

describe.for([
  ['/v1/messages', (id) => ({ metadata: { user_id: id } })],
  ['/v1/chat/completions', (id) => ({ user: id })],
  ['/v1/chat/completions', (id) => ({ metadata: { trace: id } })],
  ['/v1/responses', (id) => ({ prompt_cache_key: id })],
  ['/v1/responses', (id) => ({ input: [{ role: 'user', content: 'Hi', id }] })],
  ['/v1/responses', (id) => ({ input: [{ type: 'function_call_output', call_id: 'c', output: '', id }] })],
  ['/v1beta/models/m:generateContent', (id) => ({ labels: { run: id } })],
  ['/model/m/converse', (id) => ({ requestMetadata: { run: id } })],
])('bookkeeping at %s', ([path, body]) => {
  test('may differ, is not stored, and must be there', async () => {
    const { record, replay, text } = stubbed()
    await record(ok, send(path, body('session-one')))
    expect(text()).not.toContain('session-one')
    expect(await passes(replay(send(path, body('session-two'))))).toBe(true)
    expect(await passes(replay(send(path, body(undefined))))).toBe(false)
  })
})

test.for([
  ['an id that the server gave', '/v1/responses', (id) => ({ input: [{ type: 'reasoning', id }] })],
  ['a member of that name in other traffic', '/v1/orders', (id) => ({ user: id })],
  [
    'a member of that name deeper down',
    '/v1/messages',
    (id) => ({ messages: [{ content: [{ input: { metadata: { id } } }] }] }),
  ],
])('%s is compared', async ([, path, body]) => {
  const { record, replay } = stubbed()
  await record(ok, send(path, body('one')))
  expect(await passes(replay(send(path, body('two'))))).toBe(false)
})
