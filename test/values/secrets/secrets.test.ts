import { describe, expect, test, vi } from 'vitest'
import { readCassette } from '../../../src/cassette/file.ts'
import { runAgent } from '../../../src/index.ts'
import { Secrets } from '../../../src/values/secrets/secrets.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'

const TOKEN = ['Zq9', 'x7Lm2Pw', '4Rt8Yv1Kd'].join('')
const KEY = `sk-${'aB3dE'.repeat(6)}`
const echo =
  (text, status = 200) =>
  () =>
    new Response(text, { status })
const sse = (events) => () =>
  new Response(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''), {
    headers: { 'content-type': 'text/event-stream' },
  })
const bodyOf = (path, index = 0) => Buffer.concat(readCassette(path).entries[index].response.frames).toString()

describe('a credential that the reply quotes is not stored', () => {
  test.for([
    ['a bearer token', '', { authorization: `Bearer ${TOKEN}` }],
    ['a vendor header', '', { 'x-goog-api-key': TOKEN }],
    ['a password in basic auth', '', { authorization: `Basic ${btoa(`me:${TOKEN}`)}` }],
    ['a cookie', '', { cookie: `lang=en; sid=${TOKEN}` }],
    ['a signed request', '', { authorization: `AWS4-HMAC-SHA256 Credential=${TOKEN}/20200101/x, Signature=00ff` }],
    ['the query', `?key=${TOKEN}`, {}],
  ])('%s', async ([, query, headers]) => {
    const { record, text } = stubbed()
    const seen = await record(echo(`Bad key ${TOKEN}!`, 401), async ({ post }) =>
      (await post({}, `https://api.example/x${query}`, headers)).text(),
    )
    expect(seen).toBe(`Bad key ${TOKEN}!`)
    expect(text()).toMatch(/Bad key \{\{secret\.[\w-]+\}\}!/)
    expect(text()).not.toContain(TOKEN)
  })
})

test.for(WIRES.map(({ name }) => name))(
  'an environment secret that a %s model quotes in pieces is scrubbed',
  async (wire) => {
    vi.stubEnv('DEPLOY_TOKEN', TOKEN)
    const { record, replay, text } = stubbed(wire)
    const tools = [{ name: 'env', execute: () => `DEPLOY_TOKEN=${process.env.DEPLOY_TOKEN}` }]
    const agent = ({ provider }) => runAgent({ provider: provider(), prompt: 'Go', tools })
    await record([{ toolCalls: [{ name: 'env' }] }, `It is ${TOKEN}.`], agent)
    expect(text()).not.toMatch(/Zq9|1Kd/)
    for (const other of ['another-token', '']) {
      vi.stubEnv('DEPLOY_TOKEN', other)
      expect((await replay(agent)).final_message).toBe(`It is ${other}.`)
    }
    vi.unstubAllEnvs()
  },
)

test('a secret matches one token and no more', async () => {
  const { record, replay } = stubbed()
  await record(ok, ({ post }) => post({ text: `use ${KEY} now` }))
  for (const text of ['use x now', 'use  now', 'use {{secret}} now']) await replay(({ post }) => post({ text }))
  await expect(replay(({ post }) => post({ text: 'use it right now' }))).rejects.toMatchObject({ code: 'miss' })
})

test("a key in a model's query may be another, or missing", async () => {
  const { record, replay } = stubbed()
  await record(ok, ({ post }) => post({}, 'https://api.example/models/m:generateContent?key=test&alt=sse'))
  for (const query of ['alt=sse', 'alt=sse&key=other'])
    await replay(({ post }) => post({}, `https://api.example/models/m:generateContent?${query}`))
})

test.for([
  ['JSON', JSON.stringify({ access_token: TOKEN, expires_in: 60 })],
  ['a form', `access_token=${TOKEN}&scope=a`],
  ['XML', `<Credentials><SessionToken>${TOKEN}</SessionToken></Credentials>`],
])('a token exchange in %s is scrubbed both ways and still replays', async ([, reply]) => {
  const { record, replay, text } = stubbed()
  const exchange =
    (secret) =>
    ({ post }) =>
      post(`grant_type=client_credentials&client_secret=${secret}`)
  await record(echo(reply), exchange('s3cr3t%2Bvalue'))
  expect(text()).not.toMatch(/Zq9|s3cr3t/)
  await replay(exchange('other'))
})

test('a secret split over a stream in an unknown format is scrubbed', async () => {
  const { record, path } = stubbed()
  const pieces = [`is ${KEY.slice(0, 9)}`, KEY.slice(9, 20), `${KEY.slice(20)}.`]
  await record(sse(pieces.map((text) => ({ type: 'delta', delta: { text } }))), async ({ post }) =>
    (await post({})).text(),
  )
  expect([...bodyOf(path).matchAll(/"text":"(.*?)"/g)].map((match) => match[1])).toEqual(['is {{secret.1}}', '', '.'])
})

test('log probabilities do not spell a secret again', async () => {
  const { record, text } = stubbed()
  const chunk = (token) => {
    const entry = { token, bytes: [...Buffer.from(token)] }
    return {
      choices: [{ index: 0, delta: { content: token }, logprobs: { content: [{ ...entry, top_logprobs: [entry] }] } }],
    }
  }
  await record(sse([KEY.slice(0, 15), KEY.slice(15)].map(chunk)), async ({ post }) =>
    (await post({}, 'https://api.example/v1/chat/completions')).text(),
  )
  expect(text()).not.toMatch(/aB3|97\W66/)
})

test('a secret declared after it was sent, in a binary body, is scrubbed', async () => {
  const { record, path } = stubbed()
  const bytes = Buffer.concat([Buffer.of(0xff, 0), Buffer.from('hunter'), Buffer.of(0, 0xfe)])
  await record(echo(bytes), async ({ post, cassette }) => {
    await (await post({})).bytes()
    cassette.secret('hunter')
  })
  expect(Buffer.from(readCassette(path).entries[0].response.frames[0]).toString('latin1')).toBe(
    '\xff\0{{secret.declared1}}\0\xfe',
  )
})

test('only allow-listed response headers are stored', async () => {
  const { record, path } = stubbed()
  const headers = { 'set-cookie': 'a=b', 'openai-organization': 'acme', 'retry-after': '2', 'x-mine': '1' }
  await record(
    () => new Response(null, { headers }),
    ({ post }) => post({}),
    { headers: ['X-Mine'] },
  )
  expect(readCassette(path).entries[0].response.headers).toEqual({ 'retry-after': '2', 'x-mine': '1' })
})

test('a miss shows no secret of either side', async () => {
  const { record, replay } = stubbed()
  await record(ok, ({ post }) => post({ text: 'one' }))
  const message = await failureOf(
    replay(({ post }) => post({ text: `two ${TOKEN} ${KEY}` }, `https://api.example/v1/things?key=${TOKEN}`)),
  )
  expect(message).toContain('+ two {{secret.1}} {{secret.2}}')
  expect(message).not.toMatch(/Zq9|aB3/)
})

describe('the scrubber', () => {
  const knowing = (...values) => {
    const secrets = new Secrets()
    secrets.learnRequestHeaders(values.map((value) => ['x-api-key', value]))
    return secrets
  }

  test.for([
    `AIza${'aB3-_'.repeat(7)}`,
    `AKIA${'A2B3'.repeat(4)}`,
    `ghp_${'aB3d'.repeat(9)}`,
    `sk-ant-api03-${'aB3_d'.repeat(19)}`,
    ['eyJhbGciOiJIUzI1', 'eyJzdWIiOiIxMjM0', 'c2lnbmF0dXJl'].join('.'),
    ['-----BEGIN PRIVATE', ` KEY-----\n${'aB3d'.repeat(16)}\n-----END PRIVATE`, ' KEY-----'].join(''),
  ])('knows the pattern of %s', (key) => {
    expect(knowing().scrub(`KEY=${key}\n`)).toBe('KEY={{secret}}\n')
    expect(knowing().scrub(JSON.stringify({ out: `\n${key}` }))).toBe('{"out":"\\n{{secret}}"}')
  })

  test.for([
    'a test of the latest contest with ollama and a placeholder',
    `ta${KEY}`,
    'see sk-learn-pipeline-tutorial-for-beginners',
    JSON.stringify({ signature: `Ab+${KEY}` }),
    `${'QUJD'.repeat(30)}/AIza${'aB3dE'.repeat(7)}==`,
  ])('leaves %s alone', (text) => {
    expect(knowing('test', 'ollama', 'placeholder').scrub(text)).toBe(text)
  })

  test('hides overlapping secrets whole', () => {
    expect(knowing('abc123def456ghi', 'def456ghi789jkl').scrub('abc123def456ghi789jkl')).toBe('{{secret}}{{secret}}')
  })

  test('hides the start of a token where a text breaks off', () => {
    expect(knowing(TOKEN).scrub(`it is ${TOKEN.slice(0, -2)}`)).toBe('it is {{secret}}')
  })

  test('keeps JSON valid when a secret is a number in it', () => {
    expect(knowing('48151623').scrub('{"pin":48151623,"n":1481516239}')).toBe(
      '{"pin":"{{secret:number}}","n":1481516239}',
    )
  })

  test.for([
    ['DATABASE_URL', `postgres://me:${TOKEN}@db/app`, true],
    ['stripe_secret', TOKEN, true],
    ['SSH_AUTH_SOCK', TOKEN, false],
    ['KEYBOARD_LAYOUT', TOKEN, false],
    ['MAX_OUTPUT_TOKENS', TOKEN, false],
  ])('takes %s for a secret or not', ([name, value, isSecret]) => {
    vi.stubEnv(name, value)
    const secrets = new Secrets()
    secrets.learnEnvironment()
    vi.unstubAllEnvs()
    expect(secrets.scrub(TOKEN)).toBe(isSecret ? '{{secret}}' : TOKEN)
  })
})
