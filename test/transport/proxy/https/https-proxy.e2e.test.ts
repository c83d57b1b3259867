import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createHttpsServer } from 'node:https'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../../../src/api/open-cassette.ts'
import { readCassette } from '../../../../src/cassette/file.ts'
import { issue, newAuthority } from '../../../../src/transport/proxy/https/certificates.ts'
import { startScriptedServer } from '../../../../src/wire/scripted/server.ts'
import { respool, run as runProgram } from '../../../support/respool.ts'
import { tempDir } from '../../../support/temp-dir.ts'

const nodeTakesProxy = process.allowedNodeEnvironmentFlags.has('--use-env-proxy')

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return server.address().port
}

/** A company's network: a proxy that leads every name to one HTTPS server, whose authority the user trusts. */
async function company(listener = (incoming, outgoing) => void outgoing.end(`from ${incoming.headers.host}`)) {
  const [authority, cwd, tmp] = [newAuthority(), tempDir(), tempDir()]
  const [requests, tunnels] = [[], []]
  const server = (host) =>
    createHttpsServer(issue(authority, host), async (incoming, outgoing) => {
      requests.push({ url: incoming.url, headers: incoming.headers, body: await text(incoming) })
      listener(incoming, outgoing)
    })
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization']])
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n')
    server(url.replace(/:\d+$/, '')).emit('connection', socket)
  })
  const [address, bundle] = [`http://me:pass@127.0.0.1:${await listening(proxy)}`, join(cwd, 'company.pem')]
  writeFileSync(bundle, authority.certificate)
  const trust = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'CURL_CA_BUNDLE'].map((name) => [name, bundle])
  const env = { ...Object.fromEntries(trust), https_proxy: address, no_proxy: '', NO_PROXY: '', TMPDIR: tmp }
  const run = (mode, flags, command, more = {}) =>
    respool([mode, 'a.yaml', ...flags, '--', ...command], { cwd, env: { ...env, ...more } })
  const urls = () => readCassette(join(cwd, 'a.yaml')).entries.map(({ request }) => request.url)
  return { run, urls, requests, tunnels, authority, tmp, env, cwd }
}

async function scripted() {
  const server = await startScriptedServer(() => 'Hi.')
  onTestFinished(server.close)
  return server
}

const node = (code) => [process.execPath, '--input-type=module', '-e', code]
const sh = (line) => ['sh', '-c', line]
const curl = (...args) => ['curl', '-sS', ...args]
const BODY = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hello.' }] })
const HOST = ['--host', 'llm.test']
const CHAT = 'https://llm.test/v1/chat/completions'

const STRICT_PYTHON = `import ssl, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen('https://llm.test/v1/models', context=context).read().decode(), end='')`

test.for([
  ['curl', curl('https://llm.test/v1/models')],
  ['strict Python', ['python3', '-c', STRICT_PYTHON]],
  ['fetch', node(`process.stdout.write(await (await fetch('https://llm.test/v1/models')).text())`)],
  [
    'node:https',
    node(`(await import('node:https')).get('https://llm.test/v1/models', (it) => it.pipe(process.stdout))`),
  ],
])('%s records with --host, and replays with no flag and no connection', async ([, command], { skip }) => {
  skip(command[0] === process.execPath && !nodeTakesProxy, 'this Node cannot be told to use a proxy')
  const { run, urls, tunnels } = await company()
  expect(await run('record', HOST, command)).toMatchObject({ code: 0, stdout: 'from llm.test' })
  expect(urls()).toEqual(['https://llm.test/v1/models'])
  expect(await run('replay', [], command)).toEqual({ code: 0, stdout: 'from llm.test', stderr: '' })
  expect(tunnels).toEqual([['llm.test:443', `Basic ${btoa('me:pass')}`]])
})

test("another host keeps its own certificate, behind the user's proxy, and is not recorded", async () => {
  const { run, urls, requests } = await company()
  const command = sh('curl -sS --cacert company.pem https://git.test/; curl -sS https://git.test/ https://llm.test/')
  const stdout = 'from git.testfrom git.testfrom llm.test'
  expect(await run('record', HOST, command)).toMatchObject({ code: 0, stdout })
  expect(await run('replay', [], command)).toMatchObject({ code: 0, stdout })
  expect(urls()).toEqual(['https://llm.test/'])
  expect(requests).toHaveLength(5)
})

test("NO_PROXY lets no intercepted host past, and keeps the onward hop from the user's proxy", async () => {
  const { run, urls, tunnels, authority } = await company()
  const port = await listening(
    createHttpsServer(issue(authority, 'localhost'), (_, outgoing) => outgoing.end('direct')),
  )
  const closed = createServer()
  const unused = await listening(closed)
  closed.close()
  const command = sh(`curl -sS https://localhost:${unused}/; curl -sS https://localhost:${port}/a`)
  const result = await run('record', ['--host', `localhost:${port}`], command, { no_proxy: '*' })
  expect(result).toMatchObject({
    code: 0,
    stdout: 'direct',
    stderr: expect.stringMatching(/No connection.*ECONNREFUSED/),
  })
  expect([urls(), tunnels]).toEqual([[`https://localhost:${port}/a`], []])
})

test('under --upstream an intercepted request goes there, and the cassette names the host that was asked', async () => {
  const [{ run, urls, tunnels }, server] = [await company(), await scripted()]
  const command = curl(CHAT, '-d', BODY)
  const recorded = await run('record', [...HOST, '--upstream', server.url], command)
  expect(server.requests[0].headers.host).toBe(new URL(server.url).host)
  expect([urls(), tunnels]).toEqual([[CHAT], []])
  expect(await run('replay', [], command)).toMatchObject({ code: 0, stdout: recorded.stdout })

  const missed = await run('replay', [], curl(CHAT, '-d', BODY.replace('Hello', 'Bye')))
  expect(missed).toMatchObject({ code: 1, stderr: expect.stringContaining('update a.yaml --host llm.test -- curl') })

  const updated = await run('update', ['--upstream', server.url], curl(CHAT, '-d', BODY.replace('Hello', 'Bye')))
  expect(updated).toMatchObject({ code: 0, stderr: expect.stringContaining('0 calls replayed, 1 live') })
})

test('a cassette that was recorded through a base URL replays through the tunnel, and the reverse', async () => {
  const { run, urls } = await company()
  const [direct, based] = [curl(CHAT, '-d', BODY), sh(`curl -sS "$OPENAI_BASE_URL/chat/completions" -d '${BODY}'`)]
  await run('record', [], based, { OPENAI_BASE_URL: 'https://gateway.test/team/v1' })
  expect(urls()).toEqual(['https://gateway.test/team/v1/chat/completions'])
  expect(await run('replay', HOST, direct)).toMatchObject({ code: 0, stdout: 'from gateway.test' })
  await run('record', HOST, direct)
  expect(await run('replay', [], based)).toMatchObject({ code: 0, stdout: 'from llm.test' })
})

test.each([false, true])('a signed request arrives as it was signed (--upstream: %s)', async (isDiverted) => {
  const { run, requests } = await company()
  const url = 'https://bedrock.test/model/a.b-v1%3A0/converse'
  const command = curl('--aws-sigv4', 'aws:amz:test:bedrock', '-u', 'id:dummy', '-H', 'x-amz-meta: 1', url, '-d', BODY)
  const flags = isDiverted ? ['--host', 'bedrock.test', '--upstream', 'https://other.test'] : []
  const { code } = await run('record', flags, command, { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: 'https://bedrock.test' })
  const headers = { host: 'bedrock.test', 'x-amz-meta': '1', authorization: expect.stringMatching(/^AWS4-.*host;/) }
  expect([code, requests]).toMatchObject([0, [{ url: new URL(url).pathname, headers, body: BODY }]])
})

test('a redirect is passed on only if it leads to an intercepted host', async () => {
  const { run, urls, requests } = await company(({ url }, outgoing) => {
    const location = { '/a': '/b', '/b': 'https://away.test/c' }[url]
    outgoing.writeHead(307, { location }).end()
  })
  const command = curl('-L', 'https://llm.test/a')
  const refusal = { code: 0, stdout: expect.stringContaining('redirected to https://away.test, which is not') }
  expect(await run('record', HOST, command)).toMatchObject(refusal)
  expect(await run('replay', [], command)).toMatchObject(refusal)
  expect([urls(), requests.length]).toEqual([['https://llm.test/a', 'https://llm.test/b'], 2])
})

test('HTTP/2 is not offered, and a WebSocket handshake with no key is rejected', async () => {
  const { run } = await company()
  const ask = `curl -so /dev/null -w '%{http_version} %{http_code},' https://llm.test/`
  const command = sh(`${ask} -H 'Upgrade: websocket' -H 'Connection: Upgrade'; ${ask} --http2`)
  expect(await run('record', HOST, command)).toMatchObject({ code: 0, stdout: '1.1 400,1.1 200,' })
})

test('a client that does not trust the authority fails the run, with the reason', async () => {
  const { run } = await company()
  const distrusting = STRICT_PYTHON.replace('context()', 'context(cafile="company.pem")')
  const { stderr } = await run('record', HOST, ['python3', '-c', distrusting])
  expect(stderr).toContain("A client did not trust the proxy's certificate for llm.test.")
})

test('a tunnel needs the token of the run', async () => {
  const { run, tunnels } = await company()
  const ask = (proxy) => `curl -s -w '%{http_connect},' -x "${proxy}" https://git.test/`
  const command = sh(`${ask('$RESPOOL_URL')}; ${ask('$RESPOOL_URL')} -U respool:${'0'.repeat(32)}`)
  expect((await run('record', [], command)).stdout).toBe('407,407,')
  expect(tunnels).toEqual([])
})

test('no key is on disk during a run, and no file after it', async () => {
  const { run, tmp } = await company()
  const { code, stdout } = await run('record', HOST, sh('curl -sS https://llm.test/; grep -rhI BEGIN "$TMPDIR"'))
  expect([code, new Set(stdout.match(/BEGIN [^-]+/g))]).toEqual([0, new Set(['BEGIN CERTIFICATE'])])
  expect(readdirSync(tmp).filter((name) => name.startsWith('respool'))).toEqual([])
})

test('fuzz takes --host', async () => {
  const [{ run }, server] = [await company(), await scripted()]
  await run('record', ['--upstream', server.url], sh(`curl -sS "$OPENAI_BASE_URL/chat/completions" -d '${BODY}'`))
  const flags = [...HOST, '--variations', 'framing', '--runs', '1']
  expect(await run('fuzz', flags, curl('-f', '-o', '/dev/null', CHAT, '-d', BODY))).toMatchObject({ code: 0 })
})

test.each(['https://llm.test', 'llm.test/v1', '*', ''])('--host %j is refused', async (host) => {
  const result = await respool(['record', 'a.yaml', '--host', host, '--', 'true'], { cwd: tempDir() })
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('--host must be a host name') })
})

test.skipIf(!nodeTakesProxy)('AzureOpenAI with an endpoint records, and replays with no Azure settings', async () => {
  const { run } = await company((_, outgoing) => outgoing.setHeader('content-type', 'application/json').end('{}'))
  const program = (options) =>
    node(`const { AzureOpenAI } = await import('${import.meta.resolve('openai')}')
      await new AzureOpenAI({ ${options} apiKey: 'dummy', apiVersion: '1' }).chat.completions.create(${BODY})`)
  const inCode = program(`endpoint: 'https://azure.test',`)
  const recorded = await run('record', ['--host', 'azure.test'], inCode, { AZURE_OPENAI_API_KEY: 'dummy' })
  expect(recorded).toMatchObject({ code: 0 })
  expect(await run('replay', [], inCode)).toMatchObject({ code: 0 })
  expect(await run('replay', [], program(''))).toMatchObject({ code: 0 })
})

describe('a child in a cassette', () => {
  const FETCH = node(`process.stdout.write(await (await fetch('https://llm.test/status')).text())`)
  const CURL = sh('curl -sS https://llm.test/status https://git.test/')

  test.each([
    ['curl', CURL, 'undefined', 'from llm.testfrom git.test'],
    ['Node', FETCH, 'undefined', 'from llm.test'],
    ['curl with cassette.env()', CURL, '{ ...process.env, ...(await cassette.env()) }', 'from llm.testfrom git.test'],
    ['Node with cassette.env()', FETCH, '{ ...process.env, ...(await cassette.env()) }', 'from llm.test'],
  ])('has the `hosts` intercepted: %s', async (_, [program, ...args], childEnv, stdout) => {
    const { env, urls, requests, cwd } = await company()
    const parent = (mode) =>
      node(`const { withCassette } = await import('${import.meta.resolve('../../../../dist/index.js')}')
        const execFile = (await import('node:util')).promisify((await import('node:child_process')).execFile)
        const start = async (cassette) => execFile(...${JSON.stringify([program, args])}, { env: ${childEnv} })
        const { stdout, stderr } = await withCassette('a.yaml', { mode: '${mode}', hosts: ['llm.test'] }, start)
        const left = (await import('node:fs')).readdirSync(process.env.TMPDIR).filter((it) => /^respool/.test(it))
        process.stdout.write(stdout + stderr + left)`).slice(1)
    for (const mode of ['record', 'replay']) {
      expect(await runProgram(process.execPath, parent(mode), { cwd, env })).toEqual({ code: 0, stdout, stderr: '' })
    }
    expect(urls()).toEqual(['https://llm.test/status'])
    expect(requests.filter(({ url }) => url === '/status')).toHaveLength(1)
  })

  test('is refused at such a host if it is synchronous', async () => {
    const { env, tunnels } = await company()
    let output = ''
    const options = { env: { ...env, PATH: process.env.PATH }, encoding: 'utf8' } as const
    const failed = withCassette(join(tempDir(), 'a.yaml'), { mode: 'record', hosts: ['llm.test'] }, () => {
      output = spawnSync('curl', ['-sS', CHAT, '-d', BODY], options).stdout
    })
    await expect(failed).rejects.toThrow(`synchronous child process: POST ${CHAT}`)
    expect([output, tunnels]).toEqual([expect.stringContaining('Nothing was sent'), []])
  })
})
