import { afterEach, expect, test, vi } from 'vitest'
import { Secrets } from '../../../src/values/secrets/secrets.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'

afterEach(() => vi.unstubAllEnvs())

const TOKEN = ['Zq9', 'x7Lm2Pw', '4Rt8Yv1Kd'].join('')
const CHAT = 'https://api.example/v1/chat/completions'
const PEM = ['-----BEGIN PRIVATE', ' KEY-----'].join('')

function knowing(...values) {
  const secrets = new Secrets()
  secrets.learnRequestHeaders(values.map((value) => ['x-api-key', value]))
  return secrets
}

function scrubbedWith(name, value, text) {
  vi.stubEnv(name, value)
  const secrets = new Secrets()
  secrets.learnEnvironment()
  return secrets.scrub(text)
}

test.for(['test-key', 'not-needed', 'lm-studio', 'YOUR_API_KEY', 'sk-no-key-required', '<your-api-key>'])(
  'the dummy key %s stays in source code',
  (key) => expect(knowing(key).scrub(`apiKey: '${key}'`)).toBe(`apiKey: '${key}'`),
)

test.for(['correct-horse-battery', 'test-key-8f3a2b', 'my-secret-value'])('%s is no dummy', (key) =>
  expect(knowing(key).scrub(key)).toBe('{{secret}}'),
)

test.for([
  ['AUTH_TOKEN_TTL', '86400000'],
  ['TOKEN_ENCODING', 'cl100k_base'],
  ['BUILDKITE_STEP_KEY', 'unit-tests'],
  ['SORT_KEY', 'created_at'],
  ['AUTH_USERNAME', 'jane.doe'],
  ['GOOGLE_APPLICATION_CREDENTIALS', '/home/runner/work/gha-creds-0123456789abcdef.json'],
])('%s is a setting', ([name, value]) => expect(scrubbedWith(name, value, value)).toBe(value))

test.for([
  ['MYSQL_PWD', TOKEN, TOKEN],
  ['AWS_SECRET_ACCESS_KEY', `/${TOKEN}/${TOKEN}`, `/${TOKEN}/${TOKEN}`],
  ['DB_CONNECTION', `Server=db;Password=${TOKEN};Encrypt=true`, TOKEN],
])('%s holds a secret', ([name, value, secret]) => expect(scrubbedWith(name, value, secret)).toBe('{{secret}}'))

test.for([
  ['code that looks for a key', `if (pem.startsWith('${PEM}')) {\n  return parsePrivateKey(pem, options)\n}`],
  ['a class name', '<label class="sk-toggleable__label-arrow">'],
  ['an image in a page', `<img src="data:image/png;base64,${'QUJD'.repeat(30)}/ABSK${'aB3dE'.repeat(9)}">`],
  ['the prefix of a known key', 'key.startsWith("sk-ant-api03")'],
])('%s is left alone', ([, text]) => expect(knowing(`sk-ant-api03-${TOKEN}`).scrub(text)).toBe(text))

test('a private key is found behind line numbers', () => {
  expect(knowing().scrub(`1\t${PEM}\n2\t${'aB3d'.repeat(16)}\n3\t${PEM.replace('BEGIN', 'END')}`)).toBe('1\t{{secret}}')
})

test('a clipped token is hidden whatever marks the cut', () => {
  expect(knowing(TOKEN).scrub(`${TOKEN.slice(0, -1)}\n[truncated]`)).toBe('{{secret}}\n[truncated]')
})

test('a log that starts like JSON hides a secret made of digits', () => {
  expect(knowing('48151623').scrub('[1] the pin is 48151623 now')).toBe('[1] the pin is {{secret}} now')
})

const form = new FormData()
form.set('api_key', TOKEN)
const search = { parameters: { authentication: { type: 'api_key', key: TOKEN } } }

test.for([
  ['a multipart field', ok, ({ fetch }) => fetch('https://api.example/x', { method: 'POST', body: form })],
  ['a form', ok, ({ post }) => post(`token=${TOKEN}&channel=a`)],
  ['the query', ok, ({ post }) => post({}, `https://api.example/x?private_token=${TOKEN}`)],
  ["a server-side tool's headers", ok, ({ post }) => post({ tools: [{ headers: { 'X-Team-Token': TOKEN } }] }, CHAT)],
  ["a data source's key", ok, ({ post }) => post({ data_sources: [search] }, CHAT)],
  ['a nested client secret', () => Response.json({ client_secret: { value: TOKEN } }), ({ post }) => post({})],
  [
    "a redirect's fragment",
    [Response.redirect(`https://a.example/#access_token=${TOKEN}`), ok()],
    ({ post }) => post({}),
  ],
  ['a header parameter', () => new Response(TOKEN), ({ post }) => post({}, CHAT, { auth: `Token token="${TOKEN}"` })],
  [
    'a cookie that is set',
    () => new Response(TOKEN, { headers: { 'set-cookie': `s=${TOKEN}` } }),
    ({ post }) => post({}),
  ],
  ["a wrapped tool's result", [], ({ cassette }) => cassette.tool('login', () => ({ access_token: TOKEN }))()],
])('a credential in %s is not stored', async ([, reply, run]) => {
  const { record, replay, text } = stubbed()
  await record(reply, run)
  expect(text()).not.toContain(TOKEN)
  await replay(run)
})

test('headers and fields that only sound secret damage nothing', async () => {
  const { record, replay } = stubbed()
  const body = { project: 'pypi/requests', scopes: 'read:org', assertion: 'expected 1 to equal 2' }
  const headers = { 'surrogate-key': body.project, 'x-oauth-scopes': body.scopes }
  const get = async ({ post }) => (await post({})).json()
  await record(() => Response.json(body, { headers }), get)
  expect(await replay(get)).toEqual(body)
})

test('a miss does not show the key of an earlier call to another host', async () => {
  const { record, replay } = stubbed()
  const run = (text) => (parts) =>
    parts.post({}, 'https://other.example/', { 'x-api-key': TOKEN }).then(() => parts.post({ text }))
  await record(ok, run('none'))
  expect(await failureOf(replay(run(`key ${TOKEN}`)))).toContain('+ key {{secret.x-api-key}}')
})
