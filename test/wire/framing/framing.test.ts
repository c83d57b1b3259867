import { crc32 } from 'node:zlib'
import { createParser } from 'eventsource-parser'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { awsEventStream } from '../../../src/wire/framing/aws-event-stream.ts'
import { BodySplitter, framingOf, splitBody } from '../../../src/wire/framing/body-splitter.ts'
import { jsonArray, ndjson, sse } from '../../../src/wire/framing/text-framings.ts'

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'{}[]"\\,\n\r') }))
const cuts = fc.array(fc.integer({ min: 0, max: 30 }), { maxLength: 60 })

function splitAt(contentType, body, sizes) {
  const splitter = new BodySplitter(contentType, true)
  const frames = []
  let at = 0
  for (const size of [...sizes, body.length]) {
    frames.push(...splitter.push(body.subarray(at, at + size)))
    at += size
  }
  return [...frames, ...splitter.end()].map((frame) => Buffer.from(frame))
}

describe.each([sse, ndjson, jsonArray, awsEventStream])('$name', (framing) => {
  const name = framing === sse || framing === awsEventStream ? 'delta' : null

  test('reads back what it wrote, at any split', async () => {
    const property = fc.property(fc.array(text, { minLength: 1 }), cuts, (texts, sizes) => {
      const events = texts.map((value) => ({ name, data: JSON.stringify({ value, list: [{}] }) }))
      const written = framing.write(events)
      const frames = splitAt(framing.contentType, Buffer.concat(written), sizes)
      expect(frames).toEqual(written)
      expect(frames.flatMap((frame) => framing.read(frame))).toEqual(events)
      expect(frames.map((frame) => framing.fromText(framing.toText(frame)))).toEqual(frames)
    })
    await fc.assert(property, { seed: 1 })
  })

  test('cuts any bytes the same way at any split, and loses none', async () => {
    const bytes = fc.oneof(fc.uint8Array({ maxLength: 200 }), text).map((value) => Buffer.from(value))
    const property = fc.property(bytes, cuts, (body, sizes) => {
      const frames = splitAt(framing.contentType, body, sizes)
      expect(Buffer.concat(frames)).toEqual(body)
      expect(frames).toEqual(splitAt(framing.contentType, body, []))
      for (const frame of frames) framing.read(frame)
    })
    await fc.assert(property, { seed: 1, numRuns: 300 })
  })
})

test.each([
  ['CRLF', 'data: a\r\n\r\ndata: b\r\n\r\n', ['a', 'b']],
  ['lone CRs', 'data: a\r\rdata: b\r\r', ['a', 'b']],
  ['a lone CR inside a frame', 'data: a\rdata: b\n\n', ['a\nb']],
  ['a byte order mark', '\ufeffdata: a\n\n', ['a']],
  ['comments, ids and no space', ': hi\n\nid: 1\nretry: 5\ndata:a\n\n', ['a']],
  ['data on several lines', 'data: a\ndata: b\n\n', ['a\nb']],
  ['no last blank line', 'data: a\n\ndata: b', ['a', 'b']],
])('SSE with %s', (_what, body, data) => {
  const events = splitBody(sse.contentType, Buffer.from(body), true).flatMap((frame) => sse.read(frame))
  expect(events.map((event) => event.data)).toEqual(data)
})

test.each([
  ['text/event-stream', '{"error":1}', true, 'whole'],
  ['application/json', 'data: {}\n\n', true, 'sse'],
  [undefined, 'event: ping\n', true, 'sse'],
  ['application/json', '\n [{}]', true, 'json-array'],
  ['application/json', '[{}]', false, 'whole'],
  ['text/plain', 'data: prose', false, 'whole'],
  [awsEventStream.contentType, '{"message":""}', true, 'whole'],
])('%s that starts %j (model call: %s) is %s', (contentType, body, isModelCall, name) => {
  expect(framingOf(contentType, [Buffer.from(body)], isModelCall).name).toBe(name)
})

describe("the chunks of Bedrock's InvokeModel", () => {
  const HEAD = '{":event-type":"chunk"}\n'
  const base64 = (event) => Buffer.from(event).toString('base64')
  const dataOf = (payload) => awsEventStream.read(awsEventStream.fromText(HEAD + payload))[0].data

  test('show their event in the text form, from which the very bytes come back', async () => {
    const layout = fc.constantFrom('{"bytes":"$"}', '{"bytes":"$","p":"abc"}', '{"p": "a}", "bytes": "$"}')
    const object = fc.dictionary(fc.constantFrom('p', 'bytes', 'é'), fc.jsonValue()).map((it) => JSON.stringify(it))
    const property = fc.property(layout, object, fc.constantFrom('', ' \n'), (around, json, padding) => {
      const event = json + padding
      const frame = awsEventStream.fromText(HEAD + around.replace('$', base64(event)))
      const text = awsEventStream.toText(frame)
      expect(awsEventStream.read(frame)).toEqual([{ name: 'chunk', data: event }])
      expect(text).toBe(HEAD + around.replace('"$"', () => event))
      expect(awsEventStream.fromText(text)).toEqual(frame)
    })
    await fc.assert(property, { seed: 1 })
  })

  test.each([
    ['plain text', base64('Hello.')],
    ['bytes that are no UTF-8', base64([0x7b, 0xff, 0x7d])],
    ['base64 without its padding', 'e30'],
  ])('stay closed around %s', (_, bytes) => {
    expect(dataOf(JSON.stringify({ bytes }))).toBe(JSON.stringify({ bytes }))
  })
})

describe('AWS checksums', () => {
  const [frame] = awsEventStream.write([{ name: 'delta', data: '{"text":"secret"}' }])

  test("agree with AWS's test vector for a message with no headers", () => {
    const sample = Buffer.from('AAAAHQAAAAD9Uoxaeydmb28nOidiYXInfcNlOTY=', 'base64')
    expect(awsEventStream.read(sample)).toEqual([{ name: null, data: "{'foo':'bar'}" }])
    expect(awsEventStream.fromText("{}\n{'foo':'bar'}")).toEqual(sample)
  })

  test('follow an edit of the text form', () => {
    const edited = awsEventStream.fromText(awsEventStream.toText(frame).replace('secret', 'é'))
    expect(edited.readUInt32BE(0)).toBe(edited.length)
    expect(edited.readUInt32BE(8)).toBe(crc32(edited.subarray(0, 8)))
    expect(awsEventStream.read(edited)).toEqual([{ name: 'delta', data: '{"text":"é"}' }])
  })

  test('catch a change to any byte', () => {
    for (let at = 0; at < frame.length; at++) {
      expect(awsEventStream.read(frame.map((byte, i) => (i === at ? byte ^ 1 : byte)))).toEqual([])
    }
  })
})

test('any SSE frame holds the events that eventsource-parser finds in it', async () => {
  const words = ['data', 'event', 'id', ':', ': ', ' ', '\n', '\n\n', '\r', '\r\n', 'x', '\u2028', 'data: ', 'event: ']
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...words), { size: 'medium' }), (parts) => {
      const expected = []
      const parser = createParser({ onEvent: ({ event, data }) => expected.push({ name: event || null, data }) })
      parser.feed(`${parts.join('')}\n\n`)
      expect(sse.read(Buffer.from(parts.join('')))).toEqual(expected)
    }),
    { seed: 1, numRuns: 2000 },
  )
})
