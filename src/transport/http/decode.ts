import { pipeline, Readable, type Transform } from 'node:stream'
import zlib from 'node:zlib'
import { RespoolError } from '../../core/errors.ts'
import { upToLimit } from './message.ts'

type Chunks = AsyncIterable<Uint8Array>

const ZSTD_MAGIC = 0x28
// Like fetch, accept a body whose compressed stream was flushed but never finished.
const LENIENT = { finishFlush: zlib.constants.Z_SYNC_FLUSH }
const gunzip = () => zlib.createGunzip(LENIENT)

const DECODERS = new Map<string, (firstByte: number) => Transform | undefined>([
  ['gzip', gunzip],
  ['x-gzip', gunzip],
  // Some servers leave out the zlib header that `deflate` calls for.
  ['deflate', (first) => ((first & 0x0f) === 8 ? zlib.createInflate(LENIENT) : zlib.createInflateRaw(LENIENT))],
  ['br', () => zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH })],
  // Only newer versions of fetch decode zstd, and all leave the header in place, so the bytes have to tell.
  ['zstd', (first) => (first === ZSTD_MAGIC ? zlib.createZstdDecompress() : undefined)],
])

/** A response body, decompressed as it arrives. It errors as the body of a `fetch` does. */
export function decodedBody(
  raw: Chunks,
  contentEncoding: string | null,
  signal: AbortSignal,
): ReadableStream<Uint8Array> {
  const codings = (contentEncoding ?? '').toLowerCase().split(',')
  const chunks = codings.reduceRight((inner, coding) => decode(inner, coding.trim()), raw)
  return ReadableStream.from(failingAsFetch(upToLimit(chunks, 'A response', ' once decompressed'), signal))
}

async function* decode(source: Chunks, coding: string): Chunks {
  const iterator = source[Symbol.asyncIterator]()
  const rest = { [Symbol.asyncIterator]: () => iterator }
  const first = await iterator.next()
  if (first.done) return
  const decoder = DECODERS.get(coding)?.(first.value[0] ?? 0)
  if (!decoder) {
    yield first.value
    return yield* rest
  }
  // A broken connection is raised only after the decoder has given up what arrived before it.
  let broken: { error: unknown } | undefined
  async function* compressed() {
    try {
      yield first.value
      yield* rest
    } catch (error) {
      broken = { error }
    }
  }
  yield* pipeline(Readable.from(compressed()), decoder, () => {})
  if (broken) throw broken.error
}

async function* failingAsFetch(chunks: Chunks, signal: AbortSignal): Chunks {
  try {
    yield* chunks
  } catch (cause) {
    if (cause instanceof RespoolError) throw cause
    throw signal.aborted ? signal.reason : new TypeError('terminated', { cause })
  }
}
