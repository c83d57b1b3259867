import { createPrivateKey, generateKeyPairSync } from 'node:crypto'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { DUMMY_KEY } from '../../../src/wire/vendors.ts'
import { ok, stubbed } from '../../support/stubbed.ts'
import { echo, passes, say, saying } from '../say.ts'

afterEach(() => {
  vi.unstubAllEnvs()
  vi.useRealTimers()
})

const [FIRST, SECOND] = ['Wn4hT7qLx2Zc9RbV6sKd', 'Bq8mK3vXp5Ht2NcY7wFe']
const KEY = `sk-proj-${'aB3dE'.repeat(6)}`

test('a value that this run knows matches only itself, and comes back', async () => {
  const { record, replay, text } = stubbed()
  vi.stubEnv('DEPLOY_TOKEN', FIRST)
  await record(saying(`Use ${FIRST}.`), say(`Is ${FIRST} right?`))
  expect(text()).toContain('Is {{secret.DEPLOY_TOKEN}} right?')
  vi.stubEnv('DEPLOY_TOKEN', SECOND)
  expect(await replay(say(`Is ${SECOND} right?`))).toBe(`Use ${SECOND}.`)
  for (const other of [FIRST, 'undefined', '']) expect(await passes(replay(say(`Is ${other} right?`)))).toBe(false)
})

test('two declared secrets do not stand for each other, and an unset one keeps its place', async () => {
  const { record, replay } = stubbed()
  const run = (declared, sent) => (parts) => {
    for (const value of declared) parts.cassette.secret(value)
    return say(`from ${sent[0]} to ${sent[1]}`)(parts)
  }
  await record(echo, run(['alpha', 'beta'], ['alpha', 'beta']))
  expect(await replay(run(['gamma', 'delta'], ['gamma', 'delta']))).toBe('from gamma to delta')
  expect(await passes(replay(run(['gamma', 'delta'], ['delta', 'gamma'])))).toBe(false)
  expect(await passes(replay(run([undefined, 'delta'], ['any', 'delta'])))).toBe(true)
  expect(await passes(replay(run([undefined, 'delta'], ['any', 'other'])))).toBe(false)
})

test('a secret that only a request shows comes back in the reply, and must stay the same', async () => {
  const { record, replay } = stubbed()
  const run = (first, second) => async (parts) => [await say(`1 ${first}`)(parts), await say(`2 ${second}`)(parts)]
  await record(echo, run(KEY, KEY))
  expect(await replay(run(KEY, KEY))).toEqual([`1 ${KEY}`, `2 ${KEY}`])
  expect(await replay(run(SECOND, SECOND))).toEqual([`1 ${SECOND}`, `2 ${SECOND}`])
  expect(await passes(replay(run(SECOND, FIRST)))).toBe(false)
})

test("a key that a server quotes comes back as this run's", async () => {
  const { record, replay } = stubbed()
  const run =
    (key) =>
    async ({ post }) =>
      (await post({}, undefined, { 'x-api-key': key })).text()
  await record(() => new Response(`Bad key ${FIRST}`), run(FIRST))
  expect(await replay(run(SECOND))).toBe(`Bad key ${SECOND}`)
})

test.for([
  [KEY, /^sk-proj-standin\w{23}$/],
  ['3f9a1c7e5b2d4086a9c1e3f5b7d90246', /^[\da-f]{32}$/],
  ['0b7e5d1c-92a4-4c3e-8f6b-7d21c9e04a55', /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/],
])('the stand-in for %s has its shape, and the app must send it back', async ([token, shape]) => {
  const { record, replay, text } = stubbed()
  const run = (change) => async (parts) => {
    const { access_token } = await (await parts.post({ login: true })).json()
    await parts.post({ note: `with ${change(access_token)}` }, undefined, { authorization: `Bearer ${access_token}` })
    return access_token
  }
  await record([Response.json({ access_token: token }), ok], run(String))
  expect(text()).not.toContain(token.slice(-12))
  const got = await replay(run(String))
  expect(got).toMatch(shape)
  expect(got).not.toBe(token)
  expect(await passes(replay(run(() => 'undefined')))).toBe(false)
})

test("a JWT's stand-in decodes, has not expired, and keeps only the claims that are no secret", async () => {
  const { record, replay, text } = stubbed()
  const claims = { exp: 1000, scope: 'read write', email: 'ada@example.com', account: { id: 'acct-4711' } }
  const jwt = [{ alg: 'HS256' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
  const run = async ({ post }) => {
    const { id_token } = await (await post({})).json()
    const got = JSON.parse(Buffer.from(id_token.split('.')[1], 'base64url').toString())
    await post({ account: got.account.id })
    return got
  }
  await record([Response.json({ id_token: [...jwt, FIRST].join('.') }), ok], run)
  expect(text()).not.toMatch(new RegExp(`ada@|${FIRST}|${jwt[1]}`))
  vi.useFakeTimers({ now: new Date('2041-01-01'), toFake: ['Date'] })
  const got = await replay(run)
  expect(got).toMatchObject({ ...claims, email: 'standin', exp: expect.any(Number) })
  expect(got.exp * 1000).toBeGreaterThan(Date.now())
})

test("a private key's stand-in is a key", async () => {
  const { record, replay } = stubbed()
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })
  await record(saying(pem), say('key?'))
  const got = await replay(say('key?'))
  expect(got).not.toBe(pem)
  expect(createPrivateKey(got).type).toBe('private')
})

test.for([
  ['key=notes/a.md', 'key=notes/b.md', false],
  ['token=page2', 'token=page3', false],
  ['sig=a', '', false],
  [`key=${FIRST}`, 'key=test', true],
  ['api_key=test', '', true],
])('a request with ?%s matches one with ?%s: %s', async ([recorded, live, expected]) => {
  const { record, replay } = stubbed()
  const run =
    (query) =>
    ({ post }) =>
      post({}, `https://api.example/kv?${query}`)
  await record(ok, run(recorded))
  expect(await passes(replay(run(live)))).toBe(expected)
})

test('a Report names no secret, so that it is the same on every machine', async () => {
  const { record } = stubbed()
  vi.stubEnv('DEPLOY_TOKEN', FIRST)
  const report = await record([`It is ${FIRST}.`], async ({ provider, cassette }) => {
    await provider().complete({ messages: [] })
    return cassette.report()
  })
  expect(report.final_message).toBe('It is {{secret}}.')
})

describe('a declared secret', () => {
  /** Sends the secret, and then the history with the reply that quotes it, twice. Gives the replies. */
  const conversation =
    (secret, { before, after } = {}) =>
    async (parts) => {
      if (before) parts.cassette.secret(secret)
      const first = await say(`Use ${secret} now`)(parts)
      if (after) parts.cassette.secret(secret)
      const history = `Use ${secret} now, ${first}`
      return [first, await say(history)(parts), await say(`${history}, again`)(parts)]
    }

  test('is not handed to a run that has not declared it, which may send its stand-in back', async () => {
    const { record, replay } = stubbed()
    await record(echo, conversation(FIRST, { before: true }))
    for (const sent of [FIRST, SECOND, 'dummy']) {
      const replies = await replay(conversation(sent))
      expect(replies[0]).toMatch(/^Use standin\w{13} now$/)
      expect(replies[2]).toBe(`${replies[0]}, ${replies[0]}, again`)
    }
  })

  test("may have a stand-in of a key's form, beside a dummy in the same request", async () => {
    const { record, replay } = stubbed()
    await record(echo, conversation(KEY, { before: true }))
    expect((await replay(conversation('dummy')))[0]).toMatch(/^Use sk-proj-standin/)
    expect((await replay(conversation(KEY)))[0]).toBe(`Use ${KEY} now`)
  })

  test('must stay the same in such a run, whose update hides it too', async () => {
    const { record, replay, update, text } = stubbed()
    const run =
      (declared, ...texts) =>
      async (parts) => {
        if (declared) parts.cassette.secret(declared)
        for (const it of texts) await say(it)(parts)
      }
    await record(ok, run(FIRST, `1 ${FIRST}`, `2 ${FIRST}`))
    expect(await passes(replay(run(undefined, `1 ${SECOND}`, `2 ${FIRST}`)))).toBe(false)
    await update(ok, run(undefined, `1 ${SECOND}`, `New ${SECOND}`))
    expect(text()).toContain('New {{secret.declared1}}')
  })

  test('comes back as the dummy that this run declares', async () => {
    const { record, replay } = stubbed()
    await record(echo, conversation(FIRST, { before: true }))
    expect((await replay(conversation('dummy', { before: true })))[0]).toBe('Use dummy now')
  })

  test('comes back if the recording, too, sent it before declaring it', async () => {
    const { record, replay, text } = stubbed()
    const live = await record(echo, conversation(FIRST, { after: true }))
    expect(text()).not.toContain(FIRST)
    expect(await replay(conversation(FIRST, { after: true }))).toEqual(live)
    expect((await replay(conversation(SECOND, { after: true })))[0]).toBe(`Use ${SECOND} now`)
  })

  test('is not late for being declared after calls that did not hold it', async () => {
    const { record, replay } = stubbed()
    const run = (options) => (parts) => say('Hello')(parts).then(() => conversation(FIRST, options)(parts))
    await record(echo, run({ before: true }))
    expect((await replay(run())).join()).not.toContain(FIRST)
  })

  test('matches beside its stand-in once this run has declared it', async () => {
    const { record, replay } = stubbed()
    await record(echo, conversation(FIRST, { before: true }))
    const [first, , last] = await replay(conversation(SECOND, { after: true }))
    expect(first).toContain('standin')
    expect(last).toBe(`Use ${SECOND} now, Use ${SECOND} now, again`)
  })
})

test('a secret in the status text is hidden, and comes back', async () => {
  const { record, replay, text } = stubbed()
  const run =
    (key) =>
    async ({ post }) =>
      (await post({}, undefined, { 'x-api-key': key })).statusText
  await record(() => new Response('{}', { statusText: `Welcome ${FIRST}` }), run(FIRST))
  expect(text()).toContain('Welcome {{secret.x-api-key}}')
  expect(await replay(run(SECOND))).toBe(`Welcome ${SECOND}`)
})

test('a key that this run has also matches the dummy that a child process gets for it, and no other key', async () => {
  const key = 'Zq8xLm3Vt7Rk2Yp9Wd4Hs6Bn1Cf5Gj0A'
  vi.stubEnv('OPENAI_API_KEY', key)
  const { record, replay } = stubbed()
  const printingEnv = (value) => (it) => it.post({ output: `OPENAI_API_KEY=${value}` }).then((reply) => reply.text())
  await record(ok, printingEnv(key))
  await replay(printingEnv(DUMMY_KEY))
  await expect(replay(printingEnv('another-key'))).rejects.toMatchObject({ code: 'miss' })
})
