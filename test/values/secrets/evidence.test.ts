// What is taken for a secret, and what is left alone, in each place where one may stand.
import { createServer, get } from 'node:http'
import { text as textOf } from 'node:stream/consumers'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { publicPrefixOf } from '../../../src/values/secrets/key-patterns.ts'
import { Secrets } from '../../../src/values/secrets/secrets.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'

afterEach(() => vi.unstubAllEnvs())

const DRAWN = ['Hv3k', 'Tq8Wz1', 'Nc5Rb7Ym2Ld9Xs'].join('')
const OTHER = ['Pj6d', 'Gx2Kt9', 'Vn4Qw8Zc1Fh5Bm'].join('')
const CHOSEN = ['tulip', '77!go'].join('')
const HEX = ['7c1e9a40', 'b3d85f26'].join('').repeat(2)
const UUID = '0b7e5d1c-92a4-4c3e-8f6b-7d21c9e04a55'
const CHAT = 'https://api.example/v1/chat/completions'
const said = (content) => ({ messages: [{ role: 'user', content }] })

function afterReading(text) {
  const secrets = new Secrets()
  secrets.learnJson(said(text), 'text')
  return secrets.scrub(text)
}

describe('in a text that a tool read', () => {
  test.for([
    ['DB_PASSWORD=§', 'marigold'],
    ['    12\texport SMTP_PASS="§"', 'wind over water'],
    ['3→MAPS_KEY=§ # live', HEX],
    ['.env:4:HEROKU_KEY=§', UUID],
    ['The output was "A=1\\nJWT_SECRET=§\\nB=2"', CHOSEN],
    ['db:\n  password: §\n  port: 5432', 'a8;b&Zk,2x'],
    ['  POSTGRES_PASSWORD: §', 'marigold'],
    ['- name: API_TOKEN\n  value: "§"', DRAWN],
    ['[default]\naws_secret_access_key = §', `${DRAWN}/${OTHER}`],
    ["client_secret = '§'", CHOSEN],
    ['{"auth":{"apiKey":"§"}}', DRAWN],
    ['1\t{ "refresh_token": "§",', DRAWN],
    ['const apiKey: string = "§"', DRAWN],
    ['<password>§</password>', CHOSEN],
    ['<add key="ApiKey" value="§"/>', DRAWN],
    ['//registry.example/:_authToken=§', UUID],
    ['Server=db;User Id=app;Password=§;Encrypt=true', CHOSEN],
    ['redis://:§@cache:6379', 'p%40ss9word'],
    ['amqp://app:§@queue/jobs', 'marigold'],
    ['https://§@errors.example/42', HEX],
    ['> authorization: Basic §', btoa(`me:${CHOSEN}`)],
    ['Cookie: lang=en; sid=§', DRAWN],
    ['< Set-Cookie: sid=§; Path=/', DRAWN],
    ['curl -H "X-Api-Key: §" https://a.example', DRAWN],
    ['curl -u me:§ https://a.example', CHOSEN],
    ['deploy --token § --force', DRAWN],
    ['See https://b.example/f?X-Amz-Expires=60&X-Amz-Signature=§.', HEX + HEX],
    ['<a href="https://b.example/f?sv=1&amp;sig=§">', `${DRAWN}%2b${OTHER}%3d`],
    ['https://a.example/mcp?searchApiKey=§', DRAWN],
    ['https://chat.example/api/webhooks/1234/§', DRAWN],
  ])('%s is hidden', ([line, secret]) => {
    expect(afterReading(line.replace('§', secret))).toBe(line.replace('§', '{{secret}}'))
  })

  test.for([
    'apiKey: process.env.S3_API_KEY',
    'password: string',
    'secret: Uint8Array',
    'login({ password: input2, user })',
    'token = lexer.next()',
    'API_KEY=your-acme-key-here',
    'API_KEY=$ACME_KEY',
    'PASSWORD: Minimum eight letters',
    "  PASSWORD: 'Forgotten',",
    '{"password":"varchar(255)","secret":"db-login"}',
    `{"token":"0x${HEX}12ab34cd"}`,
    '{"token":"7GCihgDB8fe6KNjn2MYtkzZcRjQy3t9GHdC8uHYmW2hr"}',
    '{"token":"wrapped-staked-ether-2024"}',
    `{"nextPageToken":"${DRAWN}","paging":{"token":"${OTHER}"}}`,
    `{"key":"${DRAWN}","token":"${UUID}","signature":"${OTHER}"}`,
    `"integrity": "sha512-${DRAWN}${OTHER}=="`,
    `PUBLIC_KEY=${DRAWN}`,
    'postgres://postgres:postgres@localhost/app',
    'mysql://shop:shop_main@localhost/shop_main',
    'https://host:8080?to=me@example.org',
    'Authorization: Bearer <token>',
    'docker run -u runner:docker2 image',
  ])('%s stays', (text) => expect(afterReading(text)).toBe(text))
})

describe('in the environment', () => {
  function scrubbed(name, value, text) {
    vi.stubEnv(name, value)
    const secrets = new Secrets()
    secrets.learnEnvironment()
    return secrets.scrub(text)
  }

  test.for([
    ['SEARCH_KEYS', `${OTHER},§`, DRAWN],
    ['SYNC_SERVICE_TOKEN', '§', DRAWN],
    ['UPSTREAM_AUTH', 'Bearer §', DRAWN],
    ['ACCOUNTS', '{"eu":{"user":"me","password":"§"}}', 'marigold'],
    ['API_KEYS', '{"eu":"§"}', DRAWN],
    ['OTLP_HEADERS', 'x-team=§,x-set=main', DRAWN],
    ['OTLP_HEADERS', 'Authorization=Bearer §', DRAWN],
    ['SITE_COOKIE', 'lang=en; sid=§', DRAWN],
    ['STORE', 'host=db password=§ sslmode=require', 'marigold'],
    ['ALERT_WEBHOOK', 'https://chat.example/in/§', DRAWN],
    ['FORECAST_URL', 'https://a.example/now?appid=§', HEX],
  ])('%s=%s has a secret part', ([name, value, secret]) => {
    expect(scrubbed(name, value.replace('§', secret), `is ${secret}`)).toBe('is {{secret}}')
  })

  test.for([
    ['ID_KEY', 'invoice_number'],
    ['S3_KEY', `uploads/${UUID}`],
    ['TRACKER_KEY', 'TEAM42'],
    ['EOS_TOKEN', '<|endoftext|>'],
    ['QUOTE_TOKEN', `0x${HEX}12ab34cd`],
    ['PASSWORD_POLICY', 'strictest'],
    ['DB_PASSWORD', 'postgres'],
  ])('%s=%s stays', ([name, value]) => expect(scrubbed(name, value, value)).toBe(value))
})

test.for([
  ['AQ.', DRAWN + OTHER],
  ['ghs_', `12345_${['eyJhbGciOiJFUzI1', 'eyJpc3MiOiJnaXRo', DRAWN].join('.')}`],
  ['GOCSPX-', DRAWN],
  ['xapp-', `1-A01-${DRAWN}`],
  ['ek_', HEX],
  ['sk-ant-api03-', `ab_${DRAWN}`],
  ['hf_', DRAWN],
])('a key that starts with %s is found, and only that much of it is public', ([prefix, rest]) => {
  expect(new Secrets().scrub(`is ${prefix}${rest}.`)).toBe('is {{secret}}.')
  expect(publicPrefixOf(prefix + rest)).toBe(prefix)
})

test.for([
  ['key', 'reports/2024-q1', 'reports/2024-q2'],
  ['key', HEX + HEX, `${HEX}${HEX.slice(1)}0`],
  ['token', UUID, UUID.replace('0b', '1c')],
  ['sig', 'transfer(address,uint256)', 'approve(address,uint256)'],
])('another ?%s= than %s is a miss', async ([name, recorded, other]) => {
  const { record, replay } = stubbed()
  const run = (value) => (parts) => parts.post({}, `https://api.example/x?${name}=${value}`)
  await record(ok, run(recorded))
  await replay(run(recorded))
  await expect(replay(run(other))).rejects.toMatchObject({ code: 'miss' })
})

describe('a file of settings that the agent reads', () => {
  const run =
    (password, last = 'Done') =>
    async ({ post }) => {
      await post(said(`DB_PASSWORD="${password}"`), CHAT)
      await post(said(last), CHAT)
    }

  test('replays with the same file, and with dummies', async () => {
    const { record, replay, text } = stubbed()
    await record(['a', 'b'], run('wind over water'))
    expect(text()).not.toContain('wind over')
    for (const password of ['wind over water', 'changeme', '']) await replay(run(password))
  })

  test('is hidden in the miss of a later call', async () => {
    const { record, replay } = stubbed()
    await record(['a', 'b'], run(CHOSEN))
    const message = await failureOf(replay(run(CHOSEN, `Use ${CHOSEN}`)))
    expect(message).toContain('Use {{secret')
    expect(message).not.toContain(CHOSEN)
  })
})

describe('a password that a model says', () => {
  const run =
    (prompt) =>
    async ({ provider, cassette }) => {
      const messages = [{ role: 'user', content: prompt }]
      const { text } = await provider().complete({ messages })
      await cassette.tool('login', () => 'ok')({ password: CHOSEN })
      await provider().complete({ messages: [...messages, { role: 'assistant', content: text }] })
      return text
    }

  test('stays if the model made it up', async () => {
    const { record, replay, text } = stubbed()
    await record([`DB_PASSWORD=${CHOSEN}`, 'Done'], run('Write an example'))
    expect(text()).not.toContain('{{secret')
    expect(await replay(run('Write an example'))).toBe(`DB_PASSWORD=${CHOSEN}`)
  })

  test('is hidden if the app said it first', async () => {
    const { record, text } = stubbed()
    await record([`DB_PASSWORD=${CHOSEN}`, 'Done'], run(`Log in with ${CHOSEN}`))
    expect(text()).not.toContain('tulip')
  })
})

test("a signed link in a model's reply is hidden", async () => {
  const { record, text } = stubbed()
  const reply = () => Response.json({ output: [{ url: `https://files.example/a?sig=${DRAWN}${OTHER}` }] })
  await record(reply, async ({ post }) => (await post({}, CHAT)).text())
  expect(text()).not.toContain(DRAWN)
})

test.for([
  ['fetch', async (url, headers) => (await fetch(url, { headers })).text()],
  ['node:http', async (url, headers) => textOf(await new Promise((resolve) => get(url, { headers }, resolve)))],
])("the key that a wrapped tool sends through %s is hidden in the server's echo", async ([, send]) => {
  const server = createServer((request, response) => response.end(`Unknown: ${request.headers['x-api-key']}`))
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close().closeAllConnections())
  const { record, text } = stubbed()
  const search = () => send(`http://127.0.0.1:${server.address().port}/`, { 'x-api-key': DRAWN })
  await record([], ({ cassette }) => cassette.tool('search', search)())
  expect(text()).toContain('Unknown: {{secret.1}}')
})
