import { hash } from 'node:crypto'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import { readCassette } from '../../../src/cassette/file.ts'
import { decodeCassette } from '../../../src/cassette/format/decode.ts'
import { encodeCassette } from '../../../src/cassette/format/encode.ts'
import { acceptedNotes } from '../../../src/cli/read-run.ts'
import { STAGE_VARIABLES } from '../../../src/engine/stage.ts'
import { failureOf, stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'

afterEach(() => vi.unstubAllEnvs())

const URL = 'https://api.openai.com/v1/embeddings'
const DOCUMENTS = Array.from({ length: 20 }, (_, i) => `Document ${i}`)
const EDITED = DOCUMENTS.with(7, 'Document 7, revised')

function vectorOf(text) {
  const seed = hash('sha256', text, 'buffer').readUInt32LE()
  return Array.from({ length: 1536 }, (_, i) => Math.sin(seed + i))
}
const ENCODINGS = {
  floats: (vector) => vector,
  base64: (it) => Buffer.from(Float32Array.from(it).buffer).toString('base64'),
}
const bodyFor = (documents, encode = ENCODINGS.floats) =>
  JSON.stringify({ data: documents.map((it, index) => ({ index, embedding: encode(vectorOf(it)) })), model: 'e' })
const replyWith = (body) => [new Response(body, { headers: { 'content-type': 'application/json' } })]
const embed =
  (input, rest) =>
  async ({ post }) =>
    (await post({ model: 'e', input, ...rest }, URL)).text()

test.for(Object.keys(ENCODINGS))(
  'a batch of %s has short lines, and an update changes those of one vector',
  async (name) => {
    const { record, replay, text } = stubbed()
    const [old, fresh] = [DOCUMENTS, EDITED].map((documents) => bodyFor(documents, ENCODINGS[name]))
    await record(replyWith(old), embed(DOCUMENTS))
    const before = text().split('\n')
    expect(Math.max(...before.map(({ length }) => length))).toBeLessThan(2100)
    expect(await replay(embed(DOCUMENTS))).toBe(old)
    expect(parse(text()).entries[0].response.text).toBe(old)

    await record(replyWith(fresh), embed(EDITED), { mode: 'update' })
    expect(await replay(embed(EDITED))).toBe(fresh)
    const changed = new Set(text().split('\n')).difference(new Set(before))
    expect([...changed].join('').length).toBeLessThan(old.length / 15)
  },
)

test('any long line reads back exactly, also with CRLF', async () => {
  const piece = fc.constantFrom(
    '\\',
    '\\n',
    '"',
    ' ',
    ',',
    '},',
    '\n',
    '{{',
    '😀',
    '\t',
    'é',
    '#',
    '\u2028',
    'x'.repeat(333),
  )
  const run = fc
    .tuple(piece, fc.integer({ min: 1, max: 2500 }))
    .map(([it, times]) => it.repeat(it.length > 9 ? 3 : times))
  const property = fc.property(fc.array(fc.oneof(piece, run), { maxLength: 12 }), (parts) => {
    const body = `${parts.join('')}${'y'.repeat(16_001)}${parts.join('')}`
    const response = { status: 200, headers: {}, frames: [Buffer.from(body)], delays: null, end: 'complete' }
    const text = encodeCassette({ variables: {}, entries: [{ request: { method: 'GET', url: URL }, response }] })
    for (const form of [text, text.replaceAll('\n', '\r\n')])
      expect(Buffer.from(decodeCassette(form, 'file').entries[0].response.frames[0]).toString() === body).toBe(true)
    expect(parse(text).entries[0].response.text === body).toBe(true)
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('accept keeps the old vector for an edited document, until an update', async () => {
  const { record, replay, path } = stubbed()
  await record(replyWith(bodyFor(DOCUMENTS)), embed(DOCUMENTS))
  expect(await failureOf(replay(embed(EDITED)))).toMatch(/changed at input\.7.*respool accept/s)
  const stage = tempDir()
  vi.stubEnv(STAGE_VARIABLES.accept, stage)
  await replay(embed(EDITED))
  vi.unstubAllEnvs()
  writeFileSync(path, JSON.parse(readFileSync(join(stage, readdirSync(stage)[0]), 'utf8')).text)
  expect(await replay(embed(EDITED))).toBe(bodyFor(DOCUMENTS))
  expect(acceptedNotes(readCassette(path))).toEqual([expect.stringContaining('its old embedding')])
  expect(await record(replyWith(bodyFor(EDITED)), embed(EDITED), { mode: 'update' })).toBe(bodyFor(EDITED))
})

const gemini = (texts, outputDimensionality = 8) => ({
  requests: texts.map((text) => ({ model: 'e', content: { parts: [{ text }] }, outputDimensionality })),
})

test.for([
  ['another number of documents', { input: ['a', 'b', 'c'] }, { input: ['a', 'b'] }],
  ['has moved', { input: ['a', 'b', 'c'] }, { input: ['a', 'x', 'b'] }],
  ['no document of the batch', { input: ['a'] }, { input: ['x'] }],
  ['not a recorded batch', { input: 'a' }, { input: 'x' }],
  ['not a recorded batch', { input: [1, 2] }, { input: [1, 3] }],
  ['the model or the options', { input: ['a', 'b'] }, { input: ['a', 'x'], dimensions: 8 }],
  ['the model or the options', gemini(['a', 'b']), gemini(['a', 'x'], 16)],
  ['has moved', gemini(['a', 'b', 'c']), gemini(['a', 'c', 'b'])],
])('accept refuses: %s', async ([reason, before, after]) => {
  const { record, replay } = stubbed()
  await record(replyWith('{}'), embed(undefined, before))
  vi.stubEnv(STAGE_VARIABLES.accept, tempDir())
  expect((await failureOf(replay(embed(undefined, after)))).split('\n')[0]).toContain(reason)
})
