import { EventStreamCodec } from '@smithy/eventstream-codec'
import { expect, test } from 'vitest'
import { awsEventStream } from '../../src/wire/framing/aws-event-stream.ts'

const smithy = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
)
const string = (value) => ({ type: 'string', value })

test.each([
  ['event', 'contentBlockDelta', '{"text":"☃"}'],
  ['event', 'messageStop', ''],
  ['event', 'metadata', 'x'.repeat(70_000)],
  ['exception', 'throttlingException', '{"message":"No."}'],
])("an %s named %s has smithy's bytes", (type, name, data) => {
  const headers = {
    [`:${type}-type`]: string(name),
    ':content-type': string('application/json'),
    ':message-type': string(type),
  }
  const theirs = smithy.encode({ headers, body: Buffer.from(data) })
  expect(awsEventStream.write([{ name, data }])).toEqual([Buffer.from(theirs)])
  expect(awsEventStream.read(theirs)).toEqual([{ name, data }])
})

test('headers of the other types are stepped over', () => {
  const headers = {
    yes: { type: 'boolean', value: true },
    no: { type: 'boolean', value: false },
    byte: { type: 'byte', value: 7 },
    short: { type: 'short', value: 7 },
    integer: { type: 'integer', value: 7 },
    binary: { type: 'binary', value: Uint8Array.of(1, 2, 3) },
    timestamp: { type: 'timestamp', value: new Date(7) },
    uuid: { type: 'uuid', value: '01020304-0506-0708-090a-0b0c0d0e0f10' },
    ':event-type': string('metadata'),
  }
  const frame = smithy.encode({ headers, body: Buffer.from('{}') })
  expect(awsEventStream.read(frame)).toEqual([{ name: 'metadata', data: '{}' }])
})

test('a frame whose text was edited passes the checksums', () => {
  const [frame] = awsEventStream.write([{ name: 'contentBlockDelta', data: '{"text":"short"}' }])
  const edited = awsEventStream.fromText(awsEventStream.toText(frame).replace('short', 'longer ☃'))
  expect(Buffer.from(smithy.decode(edited).body).toString()).toBe('{"text":"longer ☃"}')
})
