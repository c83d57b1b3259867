import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { importCassettes } from '../../src/cli/commands/import/import.ts'
import { verifyCassettes } from '../../src/cli/commands/verify/verify.ts'
import { STAGE_VARIABLES } from '../../src/engine/stage.ts'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'
import { base64, reveals } from '../values/decodings.ts'

const KEY = 'Wn4hT7qLx2Zc9RbV6sKd'
const FILE = `${'Some settings. '.repeat(8)}Use ${KEY} to log in.`
const useKey = (key) => vi.stubEnv('DEPLOY_TOKEN', key)
let notices
beforeEach(() => {
  useKey(KEY)
  vi.stubEnv('TMPDIR', tempDir())
  notices = vi.spyOn(console, 'error').mockImplementation(() => {})
})
afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

const bytes = (...parts) => Buffer.concat(parts.map((it) => Buffer.from(it, 'latin1')))
const zip = (data) => bytes('PK\x03\x04', Buffer.alloc(22), '\x01\0\0\0a', data, 'PK\x05\x06', Buffer.alloc(18))
const png = (chunk) => bytes('\x89PNG\r\n\x1a\n\0\0\0\x09', chunk, '\0\0\0\0IEND\xaeB`\x82')
const stream = KEY.match(/.{4}/g).flatMap((text) => [
  { pipe: 'out', text },
  { pipe: 'err', text: '.' },
])
const get =
  (url = 'https://api.example/file') =>
  async ({ fetch }) =>
    (await fetch(url)).arrayBuffer()
const problemsOf = async (path) => (await verifyCassettes({ paths: [path], update: true })).runs[0].problems.join()

test.each([
  ['a zip file', zip(deflateRawSync(FILE))],
  ['a zip file', zip(FILE)],
  ['base64, inside a zip file', JSON.stringify({ file: base64(zip(deflateRawSync(FILE))) })],
  ['base64, inside a PNG image', base64(png(`tEXtNote\0${FILE}`))],
  ['deflate', png(bytes('zTXtNote\0\0', deflateSync(FILE)))],
  ['deflate', deflateRawSync(FILE)],
  ['zstd', zstdCompressSync(FILE)],
  ['brotli', brotliCompressSync(FILE)],
  ['gzip', gzipSync(FILE).subarray(0, -8)],
  ['hex', `dump ${Buffer.from(FILE).toString('hex')}`],
  ['UTF-16', Buffer.from(`\ufeff${FILE}`, 'utf16le')],
  ["a header's name", '', { [`x-ratelimit-${KEY}`]: '1' }],
  [
    'the fragments of several events',
    stream.map((it) => `${JSON.stringify(it)}\n`).join(''),
    { 'content-type': 'application/x-ndjson' },
  ],
])('a secret inside %s is neither saved nor set aside, and verify finds it (%#)', async (inside, body, headers) => {
  const { record, path } = stubbed()
  const replies = [ok, () => new Response(body, { headers })]
  const run = async (it) => [await get()(it), await get()(it)]
  const message = await failureOf(record(replies, run))
  expect(message).toContain(`in the reply of call 2, inside ${inside}. Keep the secret out of it`)
  expect(message).not.toContain(KEY)
  expect(existsSync(path)).toBe(false)
  const aside = readFileSync(/is in (\S+yaml)/.exec(notices.mock.calls.join('\n'))[1], 'utf8')
  expect(aside).toContain('{"ok":true}')
  expect(aside.split('call: 2')[1]).not.toMatch(/text:|base64:|events:|ratelimit/)

  useKey(undefined)
  await record(replies, run)
  expect(await problemsOf(path)).toBe('')
  useKey(KEY)
  expect(await problemsOf(path)).toContain(`the reply of call 2, inside ${inside})`)
})

test('a secret in a host name is refused', async () => {
  const message = await failureOf(stubbed().record(ok, get(`https://${KEY}.example/`)))
  expect(message).toContain('the request of call 1, inside the host name')
  const aside = readFileSync(/is in (\S+yaml)/.exec(notices.mock.calls.join('\n'))[1], 'utf8')
  expect(aside + message).not.toMatch(new RegExp(KEY, 'i'))
})

test('the copy that is set aside has none of the requests that share a leak', async () => {
  const messages = [{ file: base64(zip(FILE)) }]
  const run = async ({ post }) => {
    for (const turn of [1, 2]) await (await post({ messages, turn })).text()
  }
  await failureOf(stubbed().record(ok, run))
  expect(reveals(readFileSync(/is in (\S+yaml)/.exec(notices.mock.calls.join('\n'))[1]), KEY)).toBe(false)
})

test('accept stages nothing from a cassette whose secret cannot be taken out', async () => {
  const { record, replay } = stubbed()
  const run = (system) => async (it) => {
    await get()(it)
    await it.provider().complete({
      messages: [
        { role: 'system', content: system },
        { role: 'user', content: 'Hi' },
      ],
    })
  }
  useKey(undefined)
  await record([() => new Response(zip(FILE)), 'Hello'], run('Be brief.'))
  useKey(KEY)
  vi.stubEnv(STAGE_VARIABLES.accept, tempDir())
  expect(await failureOf(replay(run('Be kind.')))).toContain('the reply of call 1, inside a zip file')
})

test('a miss does not show a secret that stands in a zip file as it is', async () => {
  const { record, replay } = stubbed()
  const upload =
    (content) =>
    async ({ fetch }) =>
      (await fetch('https://api.example/up', { method: 'POST', body: zip(content) })).text()
  await record(ok, upload('Use none.'))
  const message = await failureOf(replay(upload(`Use ${KEY}.`)))
  expect(message).not.toContain(KEY.slice(0, 12))
})

test('import refuses what it cannot redact', () => {
  const [input, output] = ['a.har', 'a.yaml'].map((name) => join(tempDir(), name))
  const request = { method: 'GET', url: 'https://api.example/file', headers: [] }
  const response = { status: 200, headers: [], content: { text: base64(zip(FILE)), encoding: 'base64' } }
  writeFileSync(input, JSON.stringify({ log: { entries: [{ request, response }] } }))
  expect(importCassettes({ input, output }).failed[0].reason).toContain('the reply of call 1, inside a zip file')
  expect(existsSync(output)).toBe(false)
})

test('verify finds a secret in base64 that has become known since', async () => {
  const { record, path } = stubbed()
  useKey(undefined)
  await record(() => new Response(base64(gzipSync(FILE))), get())
  useKey(KEY)
  expect(await problemsOf(path)).toContain('inside base64, inside gzip')
})

const FORMED = ['sk', 'proj', 'Hq3xV8mNp1Tb6RkW5nYc2JdE'].join('-')

test.each([`# test data: ${FORMED}`, `# the signature ¶ ${KEY}`, `# ${base64(FILE)}`])(
  'verify reads a comment whatever words it has (%#)',
  async (comment) => {
    const { record, path, text } = stubbed()
    await record(() => Response.json({ signature: `abc/${FORMED}` }), get())
    expect(await problemsOf(path)).toBe('')
    const format1 = 'respool: 1\nexchanges: []\ncomplete: true\n'
    for (const cassette of [text(), format1]) {
      writeFileSync(path, cassette.replace('\n', `\n${comment}\n`))
      expect(await problemsOf(path)).toContain(':2: this line holds a secret')
    }
  },
)
