import * as zlib from 'node:zlib'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { NothingToImport } from '../../src/importers/format.ts'
import { readForeign } from '../../src/importers/read-foreign.ts'
import {
  ADDRESS,
  ANSWER,
  ASKED,
  DIALECTS,
  har,
  harEntry,
  httpResponse,
  httprr,
  nock,
  ruby,
  rVcr,
  rVcr1,
  SAMPLES,
  vcrpy,
  vcrpyBinary,
} from './dialects.ts'

const read = (file) => readForeign(Buffer.from(file), 'in')
const only = (file) => read(file).traffic[0]
const reply = (file) => only(file).responseBody.toString()

describe.each(SAMPLES)('$format, $dialect', ({ format, file }) => {
  test('gives the exchange', () => {
    expect(read(file)).toMatchObject({ format, leftOut: 0, warnings: [], traffic: { length: 1 } })
    const { requestBody, responseBody, requestHeaders: _, ...rest } = only(file)
    expect([`${requestBody}`, `${responseBody}`]).toEqual([ASKED, ANSWER])
    const responseHeaders = [['content-type', 'application/json']]
    expect(rest).toEqual({ method: 'POST', url: ADDRESS, status: 200, responseHeaders })
  })

  test.runIf(typeof file === 'string')('reads the same with a BOM, CRLF and trailing blank lines', () => {
    expect(read(`\ufeff${file}\n\n`.replaceAll('\n', '\r\n'))).toEqual(read(file))
  })
})

describe('a reformatted file', () => {
  const reversed = (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value
  test.each([vcrpy(), DIALECTS['go-vcr']['version 2'], DIALECTS['Ruby VCR'].JSON, DIALECTS.HAR.browser])(
    'reads the same %#',
    (file) => {
      const value = parse(file)
      expect(read(JSON.stringify(value, reversed, '\t'))).toEqual(read(file))
      expect(read(`# edited\n${stringify(value, reversed, { indent: 6, lineWidth: 30 })}...\n`)).toEqual(read(file))
      expect(read(stringify(value, { collectionStyle: 'flow' }))).toEqual(read(file))
    },
  )
})

describe('YAML', () => {
  const parsed = (yaml) => reply(vcrpy({ response: `parsed_body: ${yaml}` }))

  test('types scalars as the recorders wrote them', () => {
    expect(parsed('[y, n, 1e3, 0o7, 089, 2026-01-05, 1.0e-05, -3, null, true, "true", 123456789012345678901]')).toBe(
      '["y","n","1e3","0o7","089","2026-01-05",0.00001,-3,null,true,"true",123456789012345678901]',
    )
  })

  test('keeps __proto__ as a key', () => {
    expect(parsed('{__proto__: {a: 1}}')).toBe('{"__proto__":{"a":1}}')
  })

  test('follows anchors, merges and any number of ordinary aliases', () => {
    expect(parsed('[&a {x: 1, y: 2}, {y: 3, <<: *a}]')).toBe('[{"x":1,"y":2},{"y":3,"x":1}]')
    expect(JSON.parse(parsed(`[&a {x: 1}${', *a'.repeat(5000)}]`))).toEqual(Array(5001).fill({ x: 1 }))
  })

  test('reads a closing quote in the first column', () => {
    expect(reply(ruby("string: 'it''s ''done''\n\n\n'"))).toBe("it's 'done'\n\n")
  })

  // Each expected value is what PyYAML, Psych or go-yaml reads.
  test.each([
    ["'a\nb: c\n  - d'", 'a b: c - d'],
    ['"a\\\nb\n\n# c"', 'ab\n# c'],
    ["!!str &x 'a\n\tb'", 'a b'],
    ["\n      'a\n b'", 'a b'],
    ['{"a": [1,\n2], b: two\nwords, # c\n"d": \'e\nf\'\n}', { a: [1, 2], b: 'two words', d: 'e f' }],
    ["\n    - - k: 'a\n b'\n        l: [\n]", [[{ k: 'a b', l: [] }]]],
    ["['a'#b\n]#c", ['a']],
    ['"it\\\'s \\\\\'"', "it's \\'"],
    ['{a: 1, a: 2}', { a: 2 }],
    ["it\n      'goes [on", "it 'goes [on"],
    ["|#c\n      'a\n\n      b: [\\'", "'a\n\nb: [\\'\n"],
    ['|\n      a\n\u2028      b', 'a\n\u2028b\n'],
    ["'a\n\n\u2028      b'", 'a\n\u2028b'],
  ])('reads %j as libyaml does', (yaml, value) => {
    expect(JSON.parse(parsed(yaml))).toEqual(value)
  })

  test('a quoted text reads the same at any indentation', async () => {
    const line = fc.tuple(fc.nat(9), fc.constantFrom('a', 'k: v', '- x', '# y', '[', '"', "''", '|', '}', '\\'))
    const property = fc.property(fc.array(line), (lines) => {
      const quoted = (indentOf) =>
        `'x${lines.map(([spaces, text]) => `\n${' '.repeat(indentOf(spaces))}${text}`).join('')}'`
      expect(JSON.parse(parsed(quoted((spaces) => spaces)))).toBe(parse(quoted(() => 1)))
    })
    await fc.assert(property, { seed: 1 })
  })

  test('drops the indentation that YAML 1.1 puts after a Unicode line separator', () => {
    expect(reply(ruby("string: 'a\u2028        b'"))).toBe('a\u2028b')
    expect(reply(ruby('string: |\n        a\u2028         b'))).toBe('a\u2028 b\n')
  })

  test('reads a long double-quoted body, and refuses a bad escape in one', () => {
    const long = 'caf\\xE9\\n\\\n        \\ '.repeat(200)
    expect(reply(ruby(`string: "${long}"`))).toBe('café\n '.repeat(200))
    expect(() => read(ruby(`string: "${long}\\q"`))).toThrow(/^in:220: this is not valid YAML/)
  })

  test('treats a call of Python code as a body that was not saved', () => {
    const { traffic, warnings } = read(vcrpy({ request: 'body: !!python/object/apply:os.system [exit 1]' }))
    expect(traffic[0].requestBody).toBeNull()
    expect(warnings).toEqual([expect.stringContaining('1 entry whose request body was not saved')])
  })

  test('warns of a file that ends between entries', () => {
    expect(read(vcrpy().replace('version: 1\n', '')).warnings).toEqual([expect.stringContaining('cut short')])
  })
})

describe('compression', () => {
  const CODINGS = [
    ['gzip', zlib.gzipSync],
    ['deflate', zlib.deflateSync],
    ['deflate', zlib.deflateRawSync],
    ['br', zlib.brotliCompressSync],
    ['zstd', zlib.zstdCompressSync],
    ['zstd', (text) => Buffer.concat([text.slice(0, 9), text.slice(9)].map((part) => zlib.zstdCompressSync(part)))],
    ['gzip, br', (text) => zlib.brotliCompressSync(zlib.gzipSync(text))],
  ]
  test.each(CODINGS)('%s is decoded, a stale header ignored, and a cut body refused', (coding, compress) => {
    expect(reply(vcrpyBinary(compress(ANSWER), coding))).toBe(ANSWER)
    for (const plain of [ANSWER, '3', '']) expect(reply(vcrpyBinary(plain, coding))).toBe(plain)
    expect(() => read(vcrpyBinary(compress(ANSWER).subarray(0, 40), coding))).toThrow(/^in:2: .* damaged/)
  })

  test('a downloaded archive stays compressed', () => {
    const archive = zlib.gzipSync('data')
    const content = { text: archive.toString('base64'), encoding: 'base64', mimeType: 'application/gzip' }
    expect(only(har([harEntry(content)])).responseBody).toEqual(archive)
  })
})

describe('a browser HAR', () => {
  const at = (url, rest) => harEntry(undefined, [], { request: { method: 'GET', url }, ...rest })

  test('counts what is no exchange', () => {
    const { traffic, leftOut, warnings } = read(
      har([
        at('data:image/png;base64,AAAA'),
        at('wss://example.com/socket'),
        at(ADDRESS, { response: { status: 0, _error: 'net::ERR_BLOCKED_BY_CLIENT' } }),
        harEntry({ size: 500 }),
        at(ADDRESS, { response: { status: 999 } }),
        harEntry(),
      ]),
    )
    expect([traffic.length, leftOut]).toEqual([1, 5])
    expect(warnings).toEqual([
      '2 entries left out: not HTTP (such as data: or a WebSocket).',
      '1 entry left out: with no response (blocked, failed or cancelled).',
      '1 entry left out: saved without the response body.',
      '1 entry left out: with a status above 599.',
    ])
  })

  test('is put in the order of sending', () => {
    const { traffic } = read(har([at(`${ADDRESS}?b`), at(`${ADDRESS}?a#top`, { startedDateTime: '2025-01-01' })]))
    expect(traffic.map(({ url }) => url)).toEqual([`${ADDRESS}?a`, `${ADDRESS}?b`])
  })

  test('has no body for a 304, and a form for params', () => {
    const postData = { mimeType: 'application/x-www-form-urlencoded', params: [{ name: 'q', value: 'a b' }] }
    const request = { method: 'POST', url: ADDRESS, postData }
    const exchange = only(har([{ request, response: { status: 304, content: { text: 'cached' } } }]))
    expect([`${exchange.requestBody}`, `${exchange.responseBody}`]).toEqual(['q=a+b', ''])
  })
})

describe("R's vcr", () => {
  test('says so when a request was saved without its body, or a response in another file', () => {
    expect(read(rVcr().replace(/ {4}body:\n.*\n/, '')).warnings).toEqual([expect.stringContaining('was not saved')])
    for (const file of [rVcr('on_disk: files/a.png'), rVcr1('file: yes\n      string: files/a.png')]) {
      expect(() => read(file)).toThrow(/1 entry left out: saved without the response body/)
    }
  })

  test('tells no body from the word "no", and base64 from plain text', () => {
    expect(reply(rVcr1('string: no'))).toBe('')
    expect(reply(rVcr1("string: 'no'"))).toBe('no')
    expect(reply(rVcr1('string: Done').replace('application/json', 'text/plain'))).toBe('Done')
  })
})

describe('an httprr trace', () => {
  const bodies = ['{\n  "a": 1\n}\n', 'data: 1\r\n\r\ndata: é\r\n\r\n', '12 34\n56', '', 'data: 2\n\n']
  const trace = httprr(bodies.map((body) => httpResponse(body))).toString()

  test.each([
    ['as it was written', trace],
    ['with LF', trace.replaceAll('\r\n', '\n')],
    ['with CRLF', trace.replace(/\r?\n/g, '\r\n')],
    ['with a BOM and blank lines', `\ufeff${trace}\n\n`],
  ])('gives the exact bodies %s', (_name, file) => {
    expect(read(file).traffic.map(({ responseBody }) => `${responseBody}`)).toEqual(bodies)
  })
})

describe('an intact file is not called damaged', () => {
  test.each([
    ['JSON with comments', '{\n  // strict\n  "compilerOptions": {},\n}'],
    ['a template', 'kind: {{ .Values.kind }}\n{{- end }}\n---\nkind: Pod\n'],
    ['a Pact contract', '{"interactions":[{"request":{"method":"GET","path":"/"},"response":{"status":200}}]}'],
    ["an empty cassette of R's", 'http_interactions:\n'],
    ['an empty trace', 'httprr trace v1\n'],
    ['a later trace', 'httprr trace v2\n1 2\n'],
  ])('%s has nothing to import', (_name, file) => {
    expect(() => read(file)).toThrow(NothingToImport)
  })

  test.each([
    ['a WebSocket handshake', (entry) => entry.replace('code: 200', 'code: 101')],
    ['a status of 999', (entry) => entry.replace('code: 200', 'code: 999')],
    ['a Unix socket', (entry) => entry.replace('https:', 'http+docker:')],
  ])('%s costs only its own entry', (_name, edit) => {
    const file = vcrpy().replace(/^- request.*(?=version)/ms, (entry) => edit(entry) + entry)
    expect(read(file)).toMatchObject({ leftOut: 1, traffic: { length: 1 } })
  })

  test('an entry in an unknown form is blamed on no cut', () => {
    expect(() => read(vcrpy({ response: 'body: {custom: 1}' }))).toThrow(/binary. respool cannot read it in this form/)
  })
})

test('nock text that only looks like hex stays text', () => {
  expect(reply(nock({ response: 'beef', responseIsBinary: false }))).toBe('beef')
  expect(reply(nock({ response: ['ab', 'cd'] }))).toBe('["ab","cd"]')
  expect(only(nock({ body: 'ff00' })).requestBody).toEqual(Buffer.from([255, 0]))
  expect(only(nock({ body: '' })).requestBody).toBeNull()
})

test.each(['<API_BASE>', 'https://bedrock.<REGION>.example.com'])('the filtered host %s becomes localhost', (host) => {
  const { traffic, warnings } = read(ruby().replace('https://api.example.com', host))
  expect(traffic[0].url).toBe('http://localhost/v1/chat/completions')
  expect(warnings).toEqual([expect.stringContaining('placeholder')])
})

test.each([
  ['empty', ' \n', /^in:1: the file is empty/],
  ['unknown', 'name: ci\n', /^in:1: this is not a cassette of VCR.py/],
  ['our own', 'respool: 1\nexchanges: []\n', /respool cassette already/],
  ['without exchanges', '[]', /holds no HTTP exchange/],
  ['in Git LFS', 'version https://git-lfs.github.com/spec/v1\n', /git lfs pull/],
  ['UTF-16', Buffer.from(`\ufeff${vcrpy()}`, 'utf16le'), /not UTF-8/],
  ['conflicted', vcrpy().replace('  response', '<<<<<<< HEAD\n  response'), /^in:9: unresolved merge conflict/],
  ['cut in a quoted text', vcrpy().slice(0, 60), /^in:3: this is not valid YAML/],
  ['cut before the status', vcrpy().split('    status:')[0], /^in:2: entry 1 of this VCR.py file has no response st/],
  ['cut in a Ruby body', ruby('string: |\n        part').split('  recorded_at')[0], /^in:3: .* no recorded_at/],
  ['cut JSON', nock().split('\n').slice(0, 4).join('\n'), /^in:4: the JSON ends too early/],
  ['cut gzip', zlib.gzipSync(vcrpy()).subarray(0, 50), /gzip data is damaged/],
  ['JSON with a stray word', '[\n{"scope":\nsecret\n}]', /^in:3: this is not valid JSON(?!.*secret)/],
  ['JSON with a bad entry', '[\n{"scope":"http://a","path":"/","method":"GET"},\n{}]', /^in:3: entry 2 .* no scope/],
  ['bad base64', vcrpy({ request: 'body: !!binary a?b' }), /^in:3: this binary value is not base64/],
  ['bad hex', nock({ response: 'xyz', responseIsBinary: true }), /should be hex/],
  [
    'a cut trace',
    httprr([httpResponse(), httpResponse()]).subarray(0, -1),
    /^in:\d+: record 2 .* length that it states/,
  ],
  ['two entries run together', vcrpy().replace('version: 1', '  request: {}'), /^in:19: the key "request" is repeated/],
  ['two cassettes', `${ruby()}${ruby()}`, /^in:23: a second YAML document/],
  ['a repeated key', `${vcrpy()}${vcrpy()}`, /^in:20: the key "interactions" is repeated/],
  ['an alias of itself', 'interactions: &a [*a]', /^in:1: the alias \*a has no finished anchor/],
])('refuses a file that is %s', (_name, file, message) => {
  expect(() => read(file)).toThrow(
    expect.objectContaining({ code: 'invalid-file', message: expect.stringMatching(message) }),
  )
})
