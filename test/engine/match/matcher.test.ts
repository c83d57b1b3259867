import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { isCaptured } from '../../../src/api/options.ts'
import { ok, stubbed } from '../../support/stubbed.ts'

const URL_A = 'https://api.example/v1/things'

async function matches(recorded, live, options) {
  const { record, replay } = stubbed()
  const send =
    ([body, url = URL_A, init]) =>
    ({ fetch }) =>
      fetch(url, { method: 'POST', body, ...init })
  await record(ok, send(recorded))
  return replay(send(live), options).then(
    ({ status }) => status === 200,
    (error) => (error.code === 'miss' ? false : Promise.reject(error)),
  )
}

test.for([
  ['key order and spacing', ['{"a":1,"b":[2]}'], ['{ "b": [ 2 ], "a": 1.0 }']],
  ['headers', ['{}', URL_A, { headers: { 'x-a': '1' } }], ['{}', URL_A, { headers: { 'x-a': '2' } }]],
  ['the order of the query', ['{}', `${URL_A}?a=1&b=2`], ['{}', `${URL_A}?b=2&a=1`]],
  ['a loopback host', ['{}', 'http://127.0.0.1:1/v1/things'], ['{}']],
  ['compression', [gzipSync('{"a":1}'), URL_A, { headers: { 'content-encoding': 'gzip' } }], ['{"a":1}']],
  ['an equal big integer', ['{"n":12345678901234567890}'], ['{ "n":12345678901234567890}']],
  ['a body too deep for YAML', ['['.repeat(500) + ']'.repeat(500)], ['['.repeat(500) + ']'.repeat(500)]],
])('%s makes no difference', async ([, recorded, live]) => expect(await matches(recorded, live)).toBe(true))

test.for([
  ['the last digit of a big integer', ['{"n":12345678901234567890}'], ['{"n":12345678901234567891}']],
  ['a number and its text', ['{"n":1}'], ['{"n":"1"}']],
  ['null and absence', ['{"a":null}'], ['{}']],
  ['the order of a list', ['{"a":[1,2]}'], ['{"a":[2,1]}']],
  ['a member named __proto__', ['{"__proto__":{"a":1}}'], ['{"__proto__":{"a":2}}']],
  ['text after the body', ['{"a":1}'], ['{"a":1}x']],
  ['the host', ['{}'], ['{}', 'https://other.example/v1/things']],
  ['the path', ['{}'], ['{}', `${URL_A}/1`]],
  ['the query', ['{}', `${URL_A}?a=1`], ['{}', `${URL_A}?a=2`]],
  ['the method', ['{}'], ['{}', URL_A, { method: 'PUT' }]],
  ['a binary byte', [Buffer.of(255, 1)], [Buffer.of(254, 1)]],
])('%s makes a miss', async ([, recorded, live]) => expect(await matches(recorded, live)).toBe(false))

test.for([
  ['metadata.user_id', '{"metadata":{"user_id":1}}', '{"metadata":{}}', true],
  ['metadata.user_id', '{"metadata":{"user_id":1,"a":1}}', '{"metadata":{"user_id":2,"a":2}}', false],
  ['list[*].at', '{"list":[{"at":1},{"at":2}]}', '{"list":[{"at":3},{"at":4}]}', true],
  ['list.0.at', '{"list":[{"at":1},{"at":2}]}', '{"list":[{"at":3},{"at":4}]}', false],
  ['**.ms', '{"a":[{"b":{"ms":1}}],"ms":1}', '{"a":[{"b":{"ms":2}}],"ms":2}', true],
])('ignore: %s on %s', async ([path, recorded, live, expected]) => {
  expect(await matches([recorded], [live], { ignore: [path] })).toBe(expected)
})

test('ignore leaves out a query parameter', async () => {
  expect(await matches(['{}', `${URL_A}?ts=1`], ['{}', `${URL_A}?ts=2`], { ignore: ['?ts'] })).toBe(true)
})

test('multipart uploads are compared by their parts', async () => {
  const form = (content) => {
    const data = new FormData()
    data.set('purpose', 'batch')
    data.set('file', new Blob([Buffer.from(content)]), 'a.bin')
    return [data]
  }
  expect(await matches(form([0, 255, 1]), form([0, 255, 1]))).toBe(true)
  expect(await matches(form([0, 255, 1]), form([0, 255, 2]))).toBe(false)
})

test('equal requests form a queue, and different ones come in any order', async () => {
  const { record, replay } = stubbed()
  const ask =
    (names) =>
    async ({ post }) => {
      const answers = []
      for (const name of names) answers.push(await (await post({ name })).text())
      return answers
    }
  await record(
    ['a1', 'b', 'a2'].map((text) => new Response(text)),
    ask(['a', 'b', 'a']),
  )
  expect(await replay(ask(['a', 'a', 'b']))).toEqual(['a1', 'a2', 'b'])
})

test.for([
  ['https://example.com/', true],
  ['http://localhost:3000/api/users', false],
  ['http://[::1]:3000/health', false],
  ['http://127.0.0.1.example.com/', true],
  ['http://127.0.0.1:8080/v1/chat/completions', true],
  ['http://localhost:11434/api/embed', true],
  ['http://localhost/v1/messages/count_tokens', true],
])('%s is captured: %s', ([url, expected]) => {
  expect(isCaptured(new URL(url))).toBe(expected)
  expect(isCaptured(new URL(url), { capture: () => undefined })).toBe(expected)
  expect(isCaptured(new URL(url), { capture: () => !expected })).toBe(!expected)
})
