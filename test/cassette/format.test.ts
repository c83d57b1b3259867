import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Validator } from '@cfworker/json-schema'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { readCassette } from '../../src/cassette/file.ts'
import { decodeCassette } from '../../src/cassette/format/decode.ts'
import { encodeCassette } from '../../src/cassette/format/encode.ts'
import { exchangesOf, toolEntriesOf } from '../../src/cassette/log.ts'
import { RespoolError } from '../../src/core/errors.ts'
import { parseJson } from '../../src/core/json/values.ts'
import { recordings } from '../../src/properties/invariants/exchange-arbitraries.ts'
import { tempDir } from '../support/temp-dir.ts'

const FORMAT_1 = readFileSync(join(import.meta.dirname, 'fixtures/format-1.yaml'), 'utf8')
const EMPTY = { status: 200, headers: {}, frames: [], delays: null, end: 'complete' }

const encode = (list) => encodeCassette({ entries: list, variables: {} })
const ofBodies = (bodies) =>
  bodies.map((json) => ({ request: { method: 'POST', url: 'https://h/x', json }, response: EMPTY }))
const plain = ({ test, entries, variables }) => ({
  test,
  tools: toolEntriesOf({ entries }).map(({ line, id, ...tool }) => tool),
  variables,
  exchanges: exchangesOf({ entries }).map(({ request, response: { unread, ...response }, accepted }) => ({
    accepted,
    request: { ...request, bytes: request.bytes && Buffer.from(request.bytes).toString('latin1') },
    response: { ...response, frames: response.frames.map((frame) => Buffer.from(frame).toString('latin1')) },
  })),
})

function saved(content) {
  const path = join(tempDir(), 'run.yaml')
  writeFileSync(path, content)
  return path
}

describe('format 1, whose sample uses every key', () => {
  test('reads as it always has', () =>
    expect(`${JSON.stringify(plain(decodeCassette(FORMAT_1, 'sample')), null, 1)}\n`).toMatchFileSnapshot(
      'fixtures/format-1.json',
    ))

  test.for(
    Object.entries({
      'a BOM and CRLF': `\ufeff${FORMAT_1.replaceAll('\n', '\r\n')}`,
      'sorted keys and other indentation': stringify(parse(FORMAT_1, { intAsBigInt: true }), {
        sortMapEntries: true,
        indent: 4,
      }),
      'other spellings of true': FORMAT_1.replace('complete: true', 'complete: True'),
      'flow style': stringify(parse(FORMAT_1, { intAsBigInt: true }), { collectionStyle: 'flow' }),
      'document markers': `%YAML 1.2\n---\n${FORMAT_1}...\n`,
      'unknown keys': FORMAT_1.replace('exchanges:', 'later: [1]\nexchanges:').replace(
        'status: 200',
        'later: x\n      status: 200',
      ),
    }),
  )('reads the same with %s', ([, text]) =>
    expect(plain(readCassette(saved(text)))).toEqual(plain(decodeCassette(FORMAT_1, 'sample'))),
  )

  test('does not know whether a reply was read, or which headers were sent', () => {
    const known = exchangesOf(decodeCassette(FORMAT_1, 'x')).map((it) => [it.response.unread, it.request.headers])
    expect(known).toEqual(Array(4).fill([true, undefined]))
  })

  test('keeps a broken string that was recorded from a stream of no JSON', () => {
    const [{ response }] = decodeCassette(FORMAT_1.replace('" read it."', '"C:\\dir"'), 'x').entries
    expect(Buffer.concat(response.frames).toString()).toContain('"C:\\dir"')
  })
})

test('whatever is written fits the JSON Schema', async () => {
  const schema = new Validator(
    JSON.parse(readFileSync(join(import.meta.dirname, '../../docs/cassette.schema.json'), 'utf8')),
    '2020-12',
  )
  const converted = encodeCassette(decodeCassette(FORMAT_1, 'x'))
  expect(schema.validate(parse(converted)).errors).toEqual([])
  expect(schema.validate(parse(converted.replace('status: 200', 'status: fine'))).valid).toBe(false)
  const written = fc.property(recordings(), (recording) => {
    expect(schema.validate(parse(encodeCassette(recording))).errors).toEqual([])
  })
  await fc.assert(written, { seed: 1, numRuns: 40 })
})

test('JSON that YAML treats differently comes back exactly', () => {
  const text = `{"big":12345678901234567890,"huge":1e400,"tiny":1e-7,"__proto__":{"<<":1},"${'k'.repeat(2000)}":[[],{}],"s":[" \\n","no","0o7","1_0","~","a: b","a #b","\\ud800","a\\n\\n","\\ta"]}`
  const [{ request }] = decodeCassette(encode(ofBodies([parseJson(text)])), 'x').entries
  expect(JSON.stringify(request.json)).toBe(text)
})

describe('size is linear', () => {
  const message = (i, extra) => ({
    role: 'user',
    content: [{ type: 'text', text: `${i} ${'word '.repeat(40)}`, ...extra }],
  })
  const history = (n, from = 0) => Array.from({ length: n - from }, (_, i) => message(from + i))
  const system = 'Be careful.\n'.repeat(500)

  test.for(
    Object.entries({
      'a growing history': (n) => ({ system, messages: history(n) }),
      'twenty interleaved conversations': (n) => ({
        system,
        messages: history(Math.floor(n / 20) + 1).map((it) => ({ ...it, of: n % 20 })),
      }),
      'a moving cache marker': (n) => ({
        system,
        messages: [...history(n), message(n, { cache_control: { type: 'ephemeral' } })],
      }),
      'old results being cleared': (n) => ({
        messages: history(n).map((it, i) => (i < n - 5 ? { role: 'user', content: `cleared ${i}` } : it)),
      }),
      'a sliding window': (n) => ({ messages: [message(-1), ...history(n, Math.floor(n / 2))] }),
      'a reminder that stays last': (n) => ({ messages: [...history(n), { role: 'user', content: 'Remember.' }] }),
      'a clock in the system prompt': (n) => ({ system: `${system}Step ${n}.\n${system}`, messages: history(n) }),
      'one prompt that grows in the middle': (n) => ({
        prompt: `${system}${history(n)
          .map((it) => it.content[0].text)
          .join('\n')}Next:`,
      }),
      'a big value in unrelated requests': (n) => ({ [`key${n}`]: { system } }),
    }),
  )('with %s', ([, bodyAt]) => {
    const bodies = Array.from({ length: 200 }, (_, n) => bodyAt(n))
    const text = encode(ofBodies(bodies))
    expect(text.length / bodies.length).toBeLessThan(900)
    expect(decodeCassette(text, 'x').entries.map(({ request }) => request.json)).toEqual(bodies)
  })

  test('with a 10 MB prompt in every turn', () => {
    const prompt = 'A line of a long document.\n'.repeat(370_000)
    const text = encode(ofBodies([1, 2, 3].map((n) => ({ messages: [{ content: prompt }, ...history(n)] }))))
    expect(text.split('A line').length - 1).toBe(370_000)
  })

  test('with streams that repeat the instructions', () => {
    const stream = (id) =>
      ['created', 'completed'].map((type) => Buffer.from(`data: ${JSON.stringify({ [type]: { id, system } })}\n\n`))
    const list = ofBodies([{}, {}, {}]).map((it, id) => ({
      ...it,
      response: { ...EMPTY, headers: { 'content-type': 'text/event-stream' }, frames: stream(id) },
    }))
    const text = encode(list)
    expect(text.split('Be careful').length - 1).toBe(500)
    expect(plain(decodeCassette(text, 'x'))).toEqual(plain({ entries: list, variables: {} }))
  })
})

describe('bad input gets one clear message', () => {
  const lineOf = (text) => FORMAT_1.split('\n').findIndex((line) => line.includes(text)) + 1
  const edited = (old, fresh, message) => [message, FORMAT_1.replace(old, fresh), lineOf(old)]

  test.for([
    ['the cassette is empty', ' \n'],
    ['this is not a respool cassette', 'interactions: []\n'],
    ['the file is not UTF-8', Buffer.from(`\ufeff${FORMAT_1}`, 'utf16le')],
    ['this cassette is in format 3', 'respool: 3\n]{'],
    edited('  - call: 2', '<<<<<<< HEAD\n  - call: 2', 'unresolved merge conflict'),
    edited('status: 429', 'status: [429]', '"status" must be a whole number'),
    edited('continues: 1', 'continues: 9', 'there is no call 9'),
    edited('14 0 " read it."', '14 7 " read it."', 'this row names a shape past the last'),
    edited('14 0 " read it."', '14 0 " read it.', 'a string in this row has no closing quote'),
    edited('14 0 " read it."', '14 0', 'this row has 0 values'),
    edited('14 0 " read it."', '14 0 it', 'a value here is no JSON'),
    edited('text: |-', 'txt: |-', 'the key "txt" is unknown. Did you mean "text"?'),
    edited('text: |-', 'body: |-', 'the key "body" is unknown'),
    edited('end: reset', 'ends: reset', 'the key "ends" is unknown. Did you mean "end"?'),
    edited('end: reset', 'end: maybe', '"end" must be one of'),
    edited('method: GET', 'method: GET: x', 'this is not valid YAML'),
  ])('%s', ([message, content, line]) => {
    const path = saved(content)
    expect(() => readCassette(path)).toThrow(`${path}${line ? `:${line}` : ''}: ${message}`)
  })

  const FORMATS = [FORMAT_1, readFileSync(join(import.meta.dirname, 'fixtures/format-2.yaml'), 'utf8')]

  test.for([1, 2])('wherever a file of format %i is cut', (format) => {
    const sample = FORMATS[format - 1]
    for (let end = 0; end < sample.trimEnd().length; end += 7) {
      expect(() => decodeCassette(sample.slice(0, end), 'x')).toThrow(RespoolError)
    }
  })

  test.for([1, 2])('or a result, however a file of format %i is damaged', async (format) => {
    const sample = FORMATS[format - 1]
    const scrap = fc.constantFrom(
      '',
      '\n',
      ' ',
      '"',
      '§',
      '¤',
      '¤@9;',
      '-1',
      '999999999999',
      '*a',
      '&a ',
      '[',
      '{}',
      'null',
      '/',
      ': ',
      '\\',
    )
    const damage = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(12), scrap), { minLength: 1, maxLength: 3 })
    const property = fc.property(damage, (edits) => {
      const text = edits.reduce((it, [at, drop, insert]) => it.slice(0, at) + insert + it.slice(at + drop), sample)
      try {
        expect(exchangesOf(decodeCassette(text, 'x')).every(({ request }) => URL.canParse(request.url))).toBe(true)
      } catch (error) {
        if (!(error instanceof RespoolError)) throw error
      }
    })
    await fc.assert(property, { seed: 1, numRuns: 600 * Number(process.env.PROPERTY_RUNS ?? 1) })
  })
})

test('a line of a text that only looks like a JSON member stays text', () => {
  const body = { config: { a: { b: { c: [1, 2, 3, 4, 5] } } }, text: 'first\nkey: {"a":1}\nlist: [{"b":2}]\n' }
  const text = encode(ofBodies([body]))
  expect(text).toContain('b: {"c":[1,2,3,4,5]}')
  expect(decodeCassette(text, 'x').entries[0].request.json).toEqual(body)
})
