import { text } from 'node:stream/consumers'
import zlib from 'node:zlib'
import { expect, test } from 'vitest'
import { LIMITS } from '../../../src/core/limits.ts'
import { decodedBody } from '../../../src/transport/http/decode.ts'

const decode = (chunks, coding) => decodedBody(ReadableStream.from(chunks), coding, new AbortController().signal)

test.each([
  ['deflate', zlib.deflateRawSync('hello')],
  ['GZIP, br', zlib.brotliCompressSync(zlib.gzipSync('hello'))],
  ['zstd', zlib.zstdCompressSync('hello')],
  ['zstd', Buffer.from('hello')],
  ['unknown', Buffer.from('hello')],
])('decodes %s, a byte at a time', async (coding, bytes) => {
  const split = Array.from(bytes, (byte) => Uint8Array.of(byte))
  expect(await text(decode(split, coding))).toBe('hello')
})

test('damaged data errors as it does in fetch', async () => {
  await expect(text(decode([Buffer.from('not gzip')], 'gzip'))).rejects.toBeInstanceOf(TypeError)
})

test('a decompression bomb is refused at the limit', async () => {
  const member = zlib.gzipSync(Buffer.alloc(LIMITS.bodyBytes / 64))
  const drained = decode(Array(1000).fill(member), 'gzip').pipeTo(new WritableStream())
  await expect(drained).rejects.toThrow('over 256 MiB once decompressed')
})
