// Pure functions only: nothing here opens a connection.

import { describe, expect, test } from 'vitest'
import { hostsOf } from '../../../src/transport/proxy/https/hosts.ts'
import { HttpsProxy } from '../../../src/transport/proxy/https/https-proxy.ts'
import { RecordedUrls } from '../../../src/transport/proxy/recorded-urls.ts'
import { Routes } from '../../../src/transport/proxy/routes.ts'
import { tunnelFor } from '../../../src/transport/proxy/upstream.ts'

/** `target` may start with a variable's name, which stands for what the program finds there. */
function destination(target, { env = {}, upstream = undefined, headers = {}, method = 'POST' } = {}) {
  const routes = new Routes(env, upstream)
  const variables = routes.variables('')
  const { pathname: path, search: query } = new URL(`http://proxy${target.replace(/^\w+/, (name) => variables[name])}`)
  return routes.destination({ method, path, query, headers: new Headers(headers) }).href
}

const GENERATE = '/v1beta/models/m:generateContent'

test.each([
  ['OPENAI_BASE_URL/chat/completions', 'https://api.openai.com/v1/chat/completions'],
  ['OPENAI_API_BASE/v1/responses', 'https://api.openai.com/v1/responses'],
  ['OPENAI_BASE_URL//models?limit=1', 'https://api.openai.com/v1/models?limit=1'],
  ['ANTHROPIC_BASE_URL/v1/models', 'https://api.anthropic.com/v1/models'],
  ['ANTHROPIC_BASE_URL/messages', 'https://api.anthropic.com/v1/messages'],
  ['ANTHROPIC_BASE_URL/v1/chat/completions', 'https://api.anthropic.com/v1/chat/completions'],
  ['ANTHROPIC_BASE_URL/api/hello', 'https://api.anthropic.com/api/hello'],
  [`GOOGLE_GEMINI_BASE_URL${GENERATE}`, `https://generativelanguage.googleapis.com${GENERATE}`],
  ['OLLAMA_HOST/v1/chat/completions', 'http://127.0.0.1:11434/v1/chat/completions'],
  ['/chat/completions', 'https://api.openai.com/v1/chat/completions'],
  ['/v1/v1/embeddings', 'https://api.openai.com/v1/embeddings'],
  ['/messages', 'https://api.anthropic.com/v1/messages'],
  ['/v1/messages/count_tokens', 'https://api.anthropic.com/v1/messages/count_tokens'],
  ['/api/tags', 'http://127.0.0.1:11434/api/tags'],
  ['/model/a%3A0/converse', 'https://bedrock-runtime.us-east-1.amazonaws.com/model/a%3A0/converse'],
])('by default %s goes to %s', (target, url) => {
  expect(destination(target)).toBe(url)
})

test('headers place a path that vendors share, and an unknown path goes nowhere', () => {
  const headers = { 'anthropic-version': '2023-06-01' }
  expect(destination('/v1/models', { method: 'GET', headers })).toBe('https://api.anthropic.com/v1/models')
  expect(() => destination('/mcp')).toThrow(/no vendor has that path.*--upstream/)
})

test.each([
  ['OPENAI_BASE_URL', 'https://gw.test/team/v1/', '/chat/completions', 'https://gw.test/team/v1/chat/completions'],
  ['OPENAI_BASE_URL', 'https://gw.test/v1', '/v1/models', 'https://gw.test/v1/models'],
  ['OPENAI_BASE_URL', 'https://gw.test/compat', '/models', 'https://gw.test/compat/models'],
  ['OPENAI_BASE_URL', 'https://api.openai.com', '/responses', 'https://api.openai.com/v1/responses'],
  ['OPENAI_API_BASE', 'https://gw.test/v4?team=a', '/embeddings?x=1', 'https://gw.test/v4/embeddings?team=a&x=1'],
  ['ANTHROPIC_BASE_URL', 'https://gw.test/v1/a', '/v1/messages', 'https://gw.test/v1/a/v1/messages'],
  ['ANTHROPIC_BASE_URL', 'https://gw.test/v1', '/v1/messages', 'https://gw.test/v1/messages'],
  ['ANTHROPIC_BASE_URL', 'https://gw.test', '/messages', 'https://gw.test/v1/messages'],
  ['ANTHROPIC_BASE_URL', 'https://gw.test/anthropic', '/messages', 'https://gw.test/anthropic/messages'],
  ['OLLAMA_HOST', 'gpu.test', '/api/chat', 'http://gpu.test:11434/api/chat'],
  ['GOOGLE_VERTEX_BASE_URL', 'https://gw.test/', GENERATE, `https://gw.test${GENERATE}`],
])('with %s=%s, %s goes to %s', (name, value, path, url) => {
  expect(destination(name + path, { env: { [name]: value } })).toBe(url)
})

test.each([
  ['https://gw.test', 'OPENAI_BASE_URL/chat/completions', '/v1/chat/completions'],
  ['https://gw.test/v1/', '/chat/completions', '/v1/chat/completions'],
  ['https://gw.test/team', '/v1/v1/responses', '/team/v1/responses'],
  ['https://gw.test/v1beta/openai', 'OPENAI_BASE_URL/chat/completions', '/v1beta/openai/chat/completions'],
  ['https://gw.test/v1', 'ANTHROPIC_BASE_URL/v1/messages', '/v1/messages'],
  ['https://gw.test/v1', `GOOGLE_GEMINI_BASE_URL${GENERATE}`, GENERATE],
  ['https://gw.test/v1', '/api/chat', '/api/chat'],
  ['https://gw.test', '/openai/deployments/d/chat/completions', '/openai/deployments/d/chat/completions'],
  ['https://gw.test/team', '/mcp', '/team/mcp'],
])('with --upstream %s, %s goes to %s', (upstream, target, path) => {
  const env = { OPENAI_BASE_URL: 'https://other.test/v1' }
  expect(destination(target, { upstream, env })).toBe(`https://gw.test${path}`)
})

test('Bedrock follows the region, and Azure its endpoint', () => {
  const env = { AWS_REGION: 'eu-west-1', AZURE_OPENAI_ENDPOINT: 'https://azure.test/' }
  expect(destination('/model/m/converse', { env })).toContain('//bedrock-runtime.eu-west-1.amazonaws.com/')
  const call = '/deployments/d/chat/completions?api-version=1'
  expect(destination(`AZURE_OPENAI_ENDPOINT/openai${call}`, { env })).toBe(`https://azure.test/openai${call}`)
})

describe('keys', () => {
  const env = { OPENAI_API_KEY: 'first-0001', GROQ_API_KEY: 'second-0002', AZURE_OPENAI_API_KEY: 'third-0003' }
  const bearer = (key) => ({ authorization: `Bearer ${key}` })

  test.each([
    ['/v1/chat/completions', bearer(env.GROQ_API_KEY), undefined, 'GROQ_API_KEY'],
    ['OPENAI_BASE_URL/responses', { 'api-key': env.AZURE_OPENAI_API_KEY }, undefined, 'AZURE_OPENAI_API_KEY'],
    ['/v1/models', { 'x-api-key': ['sk', 'ant', 'x'].join('-') }, undefined, 'a key for anthropic'],
    [`${GENERATE}?key=${env.OPENAI_API_KEY}`, {}, undefined, 'OPENAI_API_KEY'],
    ['OPENAI_BASE_URL/responses', bearer(env.OPENAI_API_KEY), 'https://api.anthropic.com', 'OPENAI_API_KEY'],
    ['/model/m/converse', { authorization: 'AWS4-HMAC-SHA256 Signature=0' }, undefined, 'AWS_BEARER_TOKEN_BEDROCK'],
  ])('%s with %j is refused', (target, headers, upstream, named) => {
    expect(() => destination(target, { env, headers, upstream })).toThrow(named)
  })

  test("a vendor's own key goes to it, and any key goes where the user said", () => {
    expect(destination('/v1/responses', { env, headers: bearer(env.OPENAI_API_KEY) })).toContain('api.openai.com')
    const headers = bearer(env.GROQ_API_KEY)
    expect(destination('/v1/responses', { env, headers, upstream: 'https://gw.test' })).toContain('gw.test')
    const chosen = { ...env, OPENAI_BASE_URL: 'https://gw.test/v1' }
    expect(destination('OPENAI_BASE_URL/responses', { env: chosen, headers })).toContain('gw.test')
  })
})

test('a base URL that is not HTTP is named', () => {
  expect(() => new Routes({}, 'localhost:4000')).toThrow(/--upstream must be a URL/)
  expect(() => destination('/v1/responses', { env: { OPENAI_BASE_URL: 'nope' } })).toThrow(/OPENAI_BASE_URL must be/)
})

test('HTTPS_PROXY is a tunnel, except for NO_PROXY and loopback', () => {
  const env = { HTTPS_PROXY: 'me:p%40ss@corp.test:3128', NO_PROXY: 'a.test, .inside.test' }
  const { underlying, options } = tunnelFor(new URL('https://gw.test/v1'), env)
  expect(options).toEqual({ host: 'gw.test', port: 443, servername: 'gw.test' })
  expect(underlying).toMatchObject({ options: { host: 'corp.test', port: 3128 }, tunnel: { authority: 'gw.test:443' } })
  expect(underlying.tunnel.headers.get('proxy-authorization')).toBe(`Basic ${btoa('me:p@ss')}`)
  for (const host of ['a.test', 'x.inside.test', 'localhost']) {
    expect(tunnelFor(new URL(`https://${host}`), env)).toBeUndefined()
  }
  expect(tunnelFor(new URL('https://nota.test'), env)).toBeDefined()
})

test('a replay finds the prefix in the cassette', () => {
  const paths = ['/a/v1/chat/completions', '/b/chat/completions', '/c/v1/completions', `/d${GENERATE}`]
  const exchanges = paths.map((path) => ({ request: { method: 'POST', url: `https://gw.test${path}?x=1` } }))
  const used = []
  const urls = new RecordedUrls(exchanges, () => used)
  expect(urls.pathFor('POST', '/v1/chat/completions')).toBe(paths[0])
  used.push(exchanges[0])
  expect(urls.pathFor('POST', '/v1/chat/completions')).toBe(paths[1])
  expect(urls.pathFor('POST', '/v1/completions')).toBe(paths[2])
  expect(urls.pathFor('POST', GENERATE.replace('/m:', '/other:'))).toBe('/d/v1beta/models/other:generateContent')
  expect(urls.pathFor('GET', '/v1/models')).toBe('/v1/models')
})

describe('intercepted hosts', () => {
  const recorded = ['https://gw.test:8443/v1/models', 'http://plain.test/', 'https://localhost:8443/']
  const { hosts } = new Routes({}, undefined, { hosts: ['*.Llm.test', 'port.test:444', ...hostsOf(recorded)] })

  test.each([
    ['api.openai.com', true],
    ['API.anthropic.com.', true],
    ['bedrock-runtime.eu-west-1.amazonaws.com', true],
    ['europe-west4-aiplatform.googleapis.com', true],
    ['mine.openai.azure.com', true],
    ['a.llm.test:9', true],
    ['port.test:444', true],
    ['gw.test', true],
    ['localhost:8443', true],
    ['localhost:8444', false],
    ['port.test', false],
    ['plain.test', false],
    ['a.b.llm.test', false],
    ['llm.test', false],
    ['api.openai.com.other.test', false],
    ['s3.eu-west-1.amazonaws.com', false],
    ['github.com', false],
  ])('%s: %s', (host, isIntercepted) => {
    expect(hosts.has(new URL(`https://${host}`))).toBe(isIntercepted)
  })

  test('NO_PROXY loses only the entries that cover one', () => {
    const variables = (env) => new HttpsProxy(new Routes(env).hosts, env).variables('http://127.0.0.1:1')
    const NO_PROXY = 'corp.test, .openai.com,*.eu-west-1.amazonaws.com,s3.amazonaws.com,api.x.ai:443,10.0.0.0/8'
    expect(variables({ NO_PROXY }).no_proxy).toBe('corp.test,s3.amazonaws.com,10.0.0.0/8,127.0.0.1,localhost,::1')
    const all = variables({ no_proxy: '*', http_proxy: 'corp.test' })
    expect(all).toMatchObject({ NO_PROXY: '127.0.0.1,localhost,::1', http_proxy: '' })
  })

  test.each([
    [undefined, 'https://llm.test/chat/completions'],
    ['https://gw.test/team', 'https://gw.test/team/v1/chat/completions'],
    ['https://llm.test/chat', 'https://llm.test/chat/completions'],
    ['https://api.mistral.ai', 'https://llm.test/chat/completions'],
  ])('with --upstream %s, a request goes to %s', (upstream, url) => {
    const request = { method: 'POST', path: '/chat/completions', query: '', headers: new Headers() }
    const asked = new URL('https://llm.test/chat/completions')
    expect(new Routes({}, upstream).destinationOfIntercepted(request, asked).href).toBe(url)
  })

  test.each([
    ['https://gw.test/team/v1/responses', true],
    ['https://api.x.ai/v1/responses', false],
    ['https://api.openai.com/v1/responses', false],
    ['https://gw.test/v1/files', false],
  ])("a call to OpenAI's host may have been recorded as %s: %s", (url, expected) => {
    const urls = new RecordedUrls([{ request: { method: 'POST', url } }], () => [])
    expect(urls.isBehindGateway('POST', new URL('https://api.openai.com/v1/responses'))).toBe(expected)
  })
})

test.each([
  ['ANTHROPIC_BEDROCK_BASE_URL', 'https://gw.test/b', '/model/m/invoke'],
  ['ANTHROPIC_BEDROCK_MANTLE_BASE_URL', 'https://gw.test/anthropic', '/v1/messages'],
  [
    'ANTHROPIC_VERTEX_BASE_URL',
    'https://gw.test/v1',
    '/projects/p/locations/l/publishers/anthropic/models/m:rawPredict',
  ],
  ['ANTHROPIC_FOUNDRY_BASE_URL', 'https://gw.test/anthropic', '/v1/messages'],
])('%s is replaced only if it is set', (name, value, path) => {
  expect(destination(name + path, { env: { [name]: value, AWS_BEARER_TOKEN_BEDROCK: 'key' } })).toBe(value + path)
  expect(new Routes({}).variables('')).not.toHaveProperty(name)
})

test('a client that signs its URL keeps it while recording, and its host is intercepted', () => {
  const [name, env] = ['ANTHROPIC_BEDROCK_BASE_URL', { ANTHROPIC_BEDROCK_BASE_URL: 'https://vpc.test' }]
  const recording = new Routes(env)
  expect(Object.keys(recording.variables('')).filter((it) => it.includes('BEDROCK'))).toEqual([])
  expect(recording.hosts.has(new URL(env[name]))).toBe(true)
  expect(new Routes(env, undefined, { replays: true }).variables('')).toHaveProperty(name)
  expect(new Routes(env, 'https://gw.test').variables('')).toHaveProperty(name)
})

test("Azure's settings leave OPENAI_BASE_URL unset, if Node can be caught at OpenAI's host instead", () => {
  const env = { AZURE_OPENAI_API_KEY: 'key' }
  const routes = new Routes(env, undefined, { replays: true })
  expect('OPENAI_BASE_URL' in routes.variables('')).toBe(!process.allowedNodeEnvironmentFlags.has('--use-env-proxy'))
  expect(routes.hosts.has(new URL('https://api.openai.com'))).toBe(true)
  expect(new Routes({ ...env, OPENAI_BASE_URL: 'https://gw.test' }).variables('')).toHaveProperty('OPENAI_BASE_URL')
})
