import { randomBytes } from 'node:crypto'
import { gunzipSync, gzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { awsEventStream } from '../../../src/wire/framing/aws-event-stream.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'
import { base64, ENCODERS, reveals } from '../decodings.ts'
import { echo, passes } from '../say.ts'

const [KEY, OTHER] = ['Wn4hT7qLx2Zc9RbV6sKd', 'Pz81mmQe5Yt0Ja3LwXc7vB4']
const URL = 'https://api.example/files'
const useKey = (key) => vi.stubEnv('DEPLOY_TOKEN', key)
beforeEach(() => void useKey(KEY))
afterEach(() => vi.unstubAllEnvs())

const file = (key, word = 'blue') =>
  `# Settings for ~~~ the shop ???\ncolour ${word}\nuse ${key} to log in\n{{secret}} é`
const send =
  (body) =>
  async ({ fetch }) =>
    Buffer.from(await (await fetch(URL, { method: 'POST', body })).arrayBuffer())

test.each(Object.entries(ENCODERS))('a secret in %s is a two-way variable', async (_, encode) => {
  const { record, replay, text } = stubbed()
  await record(echo, send(encode(file(KEY))))
  expect(reveals(text(), KEY)).toBe(false)
  expect(await passes(replay(send(encode(file(KEY, 'pink')))))).toBe(false)
  expect(await passes(replay(send(encode(file(OTHER)))))).toBe(false)
  for (const key of [KEY, OTHER, undefined]) {
    useKey(key)
    const body = Buffer.from(encode(file(key ?? 'dummy')))
    const got = await replay(send(body))
    if (key === KEY) expect(got).toEqual(body)
    else expect(reveals(got, key ?? 'use dummy to log in')).toBe(true)
  }
})

test('no secret survives any nesting of encodings, and the app gets back the very bytes', async () => {
  const layers = fc.array(fc.constantFrom(...Object.keys(ENCODERS)), { minLength: 1, maxLength: 3 })
  const around = fc.string({ maxLength: 90, size: 'max' })
  const property = fc.asyncProperty(layers, around, around, async (names, before, after) => {
    const body = Buffer.from(names.reduce((it, name) => ENCODERS[name](it), `${before} ${KEY} ${after}`))
    expect(reveals(body, KEY)).toBe(true)
    const { record, replay, text } = stubbed()
    await record(echo, send(body))
    expect(reveals(text(), KEY)).toBe(false)
    expect(await replay(send(body))).toEqual(body)
  })
  await fc.assert(property, { seed: 11, numRuns: 100 * Number(process.env.PROPERTY_RUNS ?? 1) })
}, 120_000)

test.each(['', 'a', 'ab', 'abc'])('base64 in the middle of a token, after "%s", comes back exactly', async (before) => {
  const { record, replay, text } = stubbed()
  const body = Buffer.from(`${before}${base64(`user:${KEY} x`).replace(/=/g, '')}tail${before}`)
  await record(echo, send(body))
  expect(reveals(text(), KEY)).toBe(false)
  expect(await replay(send(body))).toEqual(body)
})

test('the path around base64 stays as it is, and a key of another length matches', async () => {
  const { record, replay, text } = stubbed()
  const get = (key) => (it) =>
    it.fetch(`${URL}/${Buffer.from(`id:${key}`).toString('base64url')}/content`).then((r) => r.text())
  await record(ok, get(KEY))
  expect(text()).toMatch(/\/files\/[\w=]+\/content/)
  expect(reveals(text(), KEY)).toBe(false)
  useKey(`${OTHER}x`)
  await replay(get(`${OTHER}x`))
})

test('one content in two layouts gets each back', async () => {
  const { record, replay } = stubbed()
  const body = Buffer.from(`${ENCODERS['a data URL'](file(KEY))} ${ENCODERS['MIME lines'](file(KEY))}`)
  await record(echo, send(body))
  expect(await replay(send(body))).toEqual(body)
})

test("a gzip file in a form matches whatever its header's time is", async () => {
  const { record, replay, text } = stubbed()
  const upload = (key, time) => {
    const form = new FormData()
    const bytes = gzipSync(file(key))
    bytes.writeUInt32LE(time, 4)
    form.set('file', new Blob([bytes]), 'settings.gz')
    form.set('purpose', 'batch')
    return send(form)
  }
  await record(ok, upload(KEY, 1))
  expect(reveals(text(), KEY)).toBe(false)
  useKey(OTHER)
  await replay(upload(OTHER, 2))
})

test('a download is still gzip for a run that has no key', async () => {
  const { record, replay } = stubbed()
  await record(() => new Response(gzipSync(`use ${KEY}.`)), send('get'))
  useKey(undefined)
  expect(gunzipSync(await replay(send('get'))).toString()).toMatch(/^use standin\w{13}\.$/)
})

test("a key of a known form is taken out of a wrapped tool's base64", async () => {
  const key = ['sk', 'proj', 'Hq3xV8mNp1Tb6RkW5nYc2JdE'].join('-')
  const { record, replay, text } = stubbed()
  const read = ({ cassette }) => cassette.tool('read', async () => ({ content: base64(`use ${key}`) }))()
  await record([], read)
  expect(reveals(text(), key)).toBe(false)
  expect(atob((await replay(read)).content)).toMatch(/^use sk-proj-standin\w+$/)
})

test("a wrapped tool's bytes are filled again", async () => {
  const { record, replay, text } = stubbed()
  const read = ({ cassette }) => cassette.tool('read', async () => gzipSync(`use ${KEY}.`))()
  await record([], read)
  expect(reveals(text(), KEY)).toBe(false)
  useKey(OTHER)
  expect(gunzipSync(await replay(read)).toString()).toBe(`use ${OTHER}.`)
})

test("base64 matches as an object's key and inside a call's arguments, and a miss does not show it", async () => {
  const { record, replay } = stubbed()
  const body = (key, word) => {
    const args = JSON.stringify({ mail: ENCODERS['MIME lines'](file(key, word)) })
    return send(JSON.stringify({ [base64(`id:${key}`)]: { args } }))
  }
  await record(ok, body(KEY))
  useKey(OTHER)
  await replay(body(OTHER))
  expect(reveals(await failureOf(replay(body(OTHER, 'pink'))), OTHER)).toBe(false)
})

test('what holds no secret is stored as it was, with no mark', async () => {
  const { record, text } = stubbed()
  const blobs = [base64(randomBytes(200_000)), base64(gzipSync('plain words')), base64('{{secret.DEPLOY_TOKEN}}')]
  await record(echo, send(blobs.join(' ')))
  // A very long line is folded.
  for (const blob of blobs)
    expect(
      text()
        .replace(/\\\n */g, '')
        .includes(blob),
    ).toBe(true)
  expect(text()).not.toContain('variables')
})

const sse = (events) =>
  new Response(events.map((it) => `data: ${JSON.stringify(it)}\n\n`).join(''), {
    headers: { 'content-type': 'text/event-stream' },
  })
const eventsIn = (body) => [...body.toString().matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data))
const pieces = (text) => text.match(/.{1,5}/g)
const [SAID, BESIDE] = [`It is ${KEY}.`, 'Nothing to see in this one.']

test.each([
  ['an index', (part, text) => ({ index: part, text }), (it) => [it.index, it.text]],
  ['an id', (part, text, n) => ({ id: `c${part}`, index: n, text }), (it) => [Number(it.id[1]), it.text]],
  [
    'an index in a list',
    (part, text, n) => ({ id: `e${n}`, calls: [{ index: part, fn: { text } }] }),
    ({ calls: [it] }) => [it.index, it.fn.text],
  ],
  [
    'an index inside base64',
    (part, text) => ({ bytes: base64(JSON.stringify({ index: part, text })) }),
    (it) => Object.values(JSON.parse(atob(it.bytes))),
  ],
])('a secret is taken out of parts that take turns by %s', async (_, write, read) => {
  const { record, replay, text } = stubbed()
  const turns = pieces(SAID).flatMap((piece, i) => [write(0, piece, 2 * i), write(1, pieces(BESIDE)[i], 2 * i + 1)])
  await record(() => sse(turns), send('go'))
  useKey(OTHER)
  const got = eventsIn(await replay(send('go'))).map(read)
  const joined = [0, 1].map((part) => got.flatMap(([index, piece]) => (index === part ? piece : [])).join(''))
  expect(joined).toEqual([`It is ${OTHER}.`, BESIDE])
  expect(text()).not.toContain(pieces(SAID)[2])
})

test('a secret is taken out of the base64 payloads of an event stream', async () => {
  const { record, replay } = stubbed()
  const chunk = (text) => ({
    name: 'part',
    data: JSON.stringify({ bytes: base64(JSON.stringify({ delta: { text } })) }),
  })
  const body = Buffer.concat(awsEventStream.write(pieces(SAID).map(chunk)))
  await record(() => new Response(body, { headers: { 'content-type': awsEventStream.contentType } }), send('go'))
  useKey(OTHER)
  const events = awsEventStream
    .splitter()
    .push(await replay(send('go')))
    .flatMap(awsEventStream.read)
  const texts = events.map(({ data }) => JSON.parse(atob(JSON.parse(data).bytes)).delta.text)
  expect(texts.join('')).toBe(`It is ${OTHER}.`)
})
