import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'

// One made-up exchange, written out the way each recorder stores it.

export const ADDRESS = 'https://api.example.com/v1/chat/completions'
export const ASKED = '{"model":"m","n":1,"seed":9007199254740993,"messages":[{"role":"user","content":"Hi"}]}'
export const ANSWER = '{"id":"c1","choices":[{"index":0,"message":{"content":"Olá"},"finish_reason":"stop"}]}'

const base64 = (bytes) => Buffer.from(bytes).toString('base64')
const gzipped = gzipSync(ANSWER)
const halves = (encoding) => [gzipped.subarray(0, 9), gzipped.subarray(9)].map((half) => half.toString(encoding))
const json = (value) => JSON.stringify(value, null, 2)
const exact = (text) => JSON.parse(text, (key, value, { source }) => (key === 'seed' ? JSON.rawJSON(source) : value))

export const vcrpy = ({
  request = `body: '${ASKED}'`,
  response = `body:\n      string: '${ANSWER}'`,
  header = '',
} = {}) =>
  `interactions:
- request:
    ${request}
    headers:
      Content-Type:
      - application/json
    method: POST
    uri: ${ADDRESS}
  response:
    ${response}
    headers:
      Content-Type:
      - application/json
      ${header}
    status:
      code: 200
      message: OK
version: 1
`

export const vcrpyBinary = (bytes, coding) =>
  vcrpy({
    response: `body:\n      string: !!binary |\n        ${base64(bytes)}`,
    header: `Content-Encoding: [${coding}]`,
  })

export const ruby = (body = `string: '${ANSWER}'`) => `---
http_interactions:
- request:
    method: post
    uri: ${ADDRESS}
    body:
      encoding: UTF-8
      string: ! '${ASKED}'
    headers: {}
  response:
    status:
      code: 200
      message: OK
    headers:
      !binary "${base64('Content-Type')}":
      - !binary |-
        ${base64('application/json')}
    body:
      encoding: ASCII-8BIT
      ${body}
  recorded_at: Mon, 05 Jan 2026 10:00:00 GMT
recorded_with: VCR 6.3.1
`

export const rVcr = (body = `string: '${ANSWER}'`) => `http_interactions:
- request:
    method: POST
    uri: ${ADDRESS}
    body:
      string: '${ASKED}'
  response:
    status: 200
    headers:
      content-encoding: gzip
      content-type: application/json
    body:
      ${body}
  recorded_at: 2026-01-05 10:00:00
recorded_with: VCR-vcr/2.1.0
`

export const rVcr1 = (body) =>
  rVcr(`encoding: UTF-8\n      ${body}`)
    .replace('POST', 'post')
    .replace('status: 200', "status:\n      status_code: '200'\n      message: OK")
    .replace(/^recorded_with.*/m, '  recorded_with: vcr/1.2.2, webmockr/0.9.0')

const httpRequest = `POST ${ADDRESS} HTTP/1.1\r\nHost: api.example.com\r\nContent-Length: ${ASKED.length}\r\n\r\n${ASKED}`
export const httpResponse = (body = ANSWER, header = '') =>
  Buffer.concat(
    [`HTTP/2.0 200 OK\r\nContent-Type: application/json\r\n${header}\r\n`, body].map((part) => Buffer.from(part)),
  )
export const httprr = (responses = [httpResponse()], request = httpRequest) =>
  Buffer.concat([
    Buffer.from('httprr trace v1\n'),
    ...responses.flatMap((response) => [Buffer.from(`${request.length} ${response.length}\n${request}`), response]),
  ])
const chunked = [ANSWER.slice(0, 26), ANSWER.slice(26), '']
  .map((chunk) => `${Buffer.byteLength(chunk).toString(16)}\r\n${chunk}\r\n`)
  .join('')

const go = (version, first) => `---
version: ${version}
interactions:
    - ${first}request:
        body: '${ASKED}'
        form: {}
        url: ${ADDRESS}
        method: POST
      response:
        body: |-
            ${ANSWER}
        headers:
            Content-Type:
                - application/json
        status: 200 OK
        code: 200
        duration: 112ms
`

export const harEntry = (content = { text: ANSWER }, headers = [], rest = {}) => ({
  startedDateTime: '2026-01-05T10:00:00.000Z',
  request: { method: 'POST', url: ADDRESS, headers: [{ name: ':path', value: '/' }], postData: { text: ASKED } },
  response: { status: 200, headers, content: { mimeType: 'application/json', ...content } },
  ...rest,
})
export const har = (entries, name = 'WebInspector') => json({ log: { version: '1.2', creator: { name }, entries } })
const polly = (content) => har([harEntry(content, [{ name: 'content-encoding', value: 'gzip' }])], 'Polly.JS')

export const nock = (fields) =>
  json([
    {
      scope: 'https://api.example.com:443',
      method: 'POST',
      path: '/v1/chat/completions',
      body: exact(ASKED),
      status: 200,
      response: JSON.parse(ANSWER),
      rawHeaders: ['Content-Type', 'application/json'],
      ...fields,
    },
  ])

const pythonRequest = { body: ASKED, headers: {}, method: 'POST', uri: ADDRESS }
const pythonResponse = { body: { string: ANSWER }, headers: {}, status: { code: 200, message: 'OK' } }
const parsedRequest = `
      model: m
      n: 1
      seed: 9007199254740993
      messages:
      - role: user
        content: Hi`

/** By format, then by dialect. */
export const DIALECTS = {
  'VCR.py': {
    plain: vcrpy(),
    'JSON serialiser': json({ version: 1, interactions: [{ request: pythonRequest, response: pythonResponse }] }),
    'gzipped body': vcrpyBinary(gzipped, 'gzip'),
    'Brotli body': vcrpyBinary(brotliCompressSync(ANSWER), 'br'),
    parsed_body: vcrpy({ request: `parsed_body:${parsedRequest}`, response: `parsed_body: ${ANSWER}` }),
    'Cassetter, JSON and text': vcrpy({
      request: `body: {type: json, content: ${ASKED}}`,
      response: `body: {type: text, content: '${ANSWER}'}`,
    }).replace(/status:\n.*\n.*/, 'status: 200'),
    'Cassetter, binary': vcrpy({ response: `body: {type: binary, content: ${Buffer.from(ANSWER).toString('hex')}}` }),
    'older httpx': vcrpy({ response: `content: '${ANSWER}'` }).replace(/status:\n.*\n.*/, 'status_code: 200'),
    aiohttp: vcrpy({
      request: `body:${parsedRequest}`,
      header: '? !!python/object/apply:multidict._multidict.istr\n      - Content-Encoding\n      : gzip',
    }),
    'Python 2': vcrpy({ request: `body: !!python/unicode '${ASKED}'` }),
    BytesIO: vcrpy({
      request: `body: !!python/object/new:_io.BytesIO\n      state: !!python/tuple\n      - !!binary ${base64(ASKED)}\n      - 0`,
    }),
    'streamed upload': vcrpy({
      request: `body: !!python/object/apply:builtins.iter\n      args:\n      - ['{', !!binary ${base64(ASKED.slice(1))}]`,
    }),
    'gzipped file': gzipSync(vcrpy()),
    'two lists with redacted headers': gzipSync(`requests:
- ${JSON.stringify(pythonRequest)}
responses:
- body: {string: !!binary ${base64(gzipped)}}
  headers: {Content-Encoding: '**REDACTED**', Content-Type: '**REDACTED**'}
  status: {code: 200}
`),
  },
  'Ruby VCR': {
    plain: ruby(),
    'a string with instance variables': ruby(`string: !ruby/string:Body\n        str: '${ANSWER}'\n        safe: true`),
    '!binary': ruby(`string: !binary |-\n        ${base64(ANSWER)}`),
    base64_string: ruby(`base64_string: |\n        ${base64(ANSWER).replace(/.{60}/, '$&\n        ')}`),
    'compressed file': deflateSync(ruby()),
    JSON: json({
      http_interactions: [
        {
          request: { method: 'post', uri: ADDRESS, body: { string: ASKED } },
          response: { status: { code: 200 }, headers: null, body: { base64_string: `${base64(ANSWER)}\n` } },
          recorded_at: 'Mon, 05 Jan 2026 10:00:00 GMT',
        },
      ],
      recorded_with: 'VCR 6.3.1',
    }),
  },
  'R vcr': {
    plain: rVcr(),
    raw_gzip: rVcr(`raw_gzip: |-\n        ${base64(deflateSync(ANSWER)).replace(/.{80}/, '$&\n        ')}`),
    'version 1': rVcr1(`file: no\n      string: '${ANSWER}'`),
    'version 1, base64_string': rVcr1(`file: no\n      base64_string: ${base64(ANSWER)}`),
    'version 1, preserved bytes': rVcr1(`string: ${base64(ANSWER)}`),
    JSON: json({
      http_interactions: [
        {
          request: { method: 'POST', uri: ADDRESS, body: { string: ASKED }, headers: [] },
          response: { status: 200, headers: {}, body: { string: ANSWER } },
          recorded_at: '2026-01-05 10:00:00',
        },
      ],
      recorded_with: 'VCR-vcr/2.1.0',
    }),
  },
  httprr: {
    plain: httprr(),
    'gzipped file': gzipSync(httprr()),
    'gzipped body': httprr([httpResponse(gzipped, 'Content-Encoding: gzip\r\n')]),
    chunked: httprr([httpResponse(chunked, 'Transfer-Encoding: chunked\r\n')]),
    scrubbed: httprr([httpResponse(ANSWER, 'Content-Length: 20\r\n')]),
    'no scheme': httprr(undefined, httpRequest.replace('https://api.example.com', '')),
  },
  'go-vcr': { 'version 1': go(1, ''), 'version 2': go(2, 'id: 0\n      ') },
  HAR: {
    browser: har([harEntry(undefined, [{ name: 'content-encoding', value: 'br' }])]),
    'browser, base64': har([harEntry({ text: base64(ANSWER), encoding: 'base64' })]),
    'Polly, stale header': polly({ text: ANSWER }),
    'Polly, base64 chunks': polly({ text: JSON.stringify(halves('base64')), encoding: 'base64' }),
    'Polly, hex chunks': polly({ text: JSON.stringify(halves('hex')), _isBinary: true }),
    'Polly, hex chunks with no flag': polly({ text: JSON.stringify(halves('hex')) }),
    'Polly, hex': polly({ text: gzipped.toString('hex'), _isBinary: true }),
  },
  nock: {
    parsed: nock(),
    'hex chunks': nock({ response: halves('hex'), rawHeaders: { 'content-encoding': 'gzip' } }),
    hex: nock({ response: Buffer.from(ANSWER).toString('hex'), responseIsBinary: true }),
    'stale header': nock({ rawHeaders: { 'content-encoding': 'gzip' } }),
    older: nock({ status: undefined, reply: 200, response: ANSWER, rawHeaders: undefined, headers: {} }),
  },
}

export const SAMPLES = Object.entries(DIALECTS).flatMap(([format, dialects]) =>
  Object.entries(dialects).map(([dialect, file]) => ({ format, dialect, file })),
)
