// Decompression with a limit on the output, so that a small input cannot exhaust memory.

import * as zlib from 'node:zlib'
import { LIMITS } from './limits.ts'

export type Coding = 'gzip' | 'zstd' | 'deflate' | 'br'

const isZlib = (bytes: Buffer) => bytes.length > 2 && (bytes[0] ?? 0) % 16 === 8 && bytes.readUInt16BE() % 31 === 0

const INFLATE: Record<Coding, (bytes: Buffer, options: { maxOutputLength: number }) => Buffer> = {
  gzip: zlib.gunzipSync,
  zstd: unzstd,
  br: zlib.brotliDecompressSync,
  // Servers disagree on whether `deflate` has the zlib wrapper.
  deflate: (bytes, options) => (isZlib(bytes) ? zlib.inflateSync : zlib.inflateRawSync)(bytes, options),
}

export const isCoding = (name: string | null): name is Coding => name !== null && Object.hasOwn(INFLATE, name)

const MAGIC: [Coding, RegExp][] = [
  ['gzip', /^1f8b08/],
  ['zstd', /^28b52ffd/],
  ['deflate', /^78(01|9c|da)/],
]

/** The compression that the first bytes announce. Brotli and raw deflate announce nothing. */
export function codingByMagic(bytes: Buffer): Coding | undefined {
  const start = bytes.toString('hex', 0, 4)
  return MAGIC.find(([, magic]) => magic.test(start))?.[0]
}

/** The plain bytes, or why there are none. `limit` is the most bytes to give. */
export function inflate(bytes: Buffer, coding: Coding, limit: number): Buffer | 'too-big' | 'damaged' {
  try {
    return INFLATE[coding](bytes, { maxOutputLength: limit })
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-big' : 'damaged'
  }
}

/** Node's decoder stops after one frame and passes a cut one as whole, so the frames are found here first. */
function unzstd(bytes: Buffer, { maxOutputLength }: { maxOutputLength: number }): Buffer {
  const parts: Buffer[] = []
  let room = maxOutputLength
  for (let start = 0; start < bytes.length; ) {
    const end = endOfFrame(bytes, start)
    if (end > bytes.length) throw new RangeError('The last frame is cut short.')
    const part = zlib.zstdDecompressSync(bytes.subarray(start, end), { maxOutputLength: Math.max(room, 1) })
    parts.push(part)
    room -= part.length
    start = end
  }
  return Buffer.concat(parts)
}

const RUN_LENGTH_BLOCK = 1

/** The layout is that of RFC 8878, section 3.1.1. Reading past the end throws. */
function endOfFrame(bytes: Buffer, start: number): number {
  const descriptor = bytes.readUInt8(start + 4)
  const singleSegment = (descriptor >> 5) & 1
  const windowBytes = 1 - singleSegment
  const dictionaryBytes = (1 << (descriptor & 3)) >> 1
  const sizeBytes = descriptor >> 6 === 0 ? singleSegment : 1 << (descriptor >> 6)
  const checksumBytes = descriptor & 4
  let at = start + 5 + windowBytes + dictionaryBytes + sizeBytes
  for (let isLast = false; !isLast; ) {
    const header = bytes.readUIntLE(at, 3)
    isLast = (header & 1) === 1
    at += 3 + (((header >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : header >> 3)
  }
  return at + checksumBytes
}

const OPENERS = {
  gzip: zlib.gunzipSync,
  zlib: zlib.inflateSync,
  raw: zlib.inflateRawSync,
  br: zlib.brotliDecompressSync,
  zstd: zlib.zstdDecompressSync,
}

export type Compression = keyof typeof OPENERS

/** Decompresses what may be compressed data in the middle of other bytes. One limit covers all that it is given. */
export class InflationBudget {
  #room = LIMITS.bodyBytes

  get isExceeded(): boolean {
    return this.#room <= 0
  }

  /** The content, as far as the bytes go, and how many of them it took. `undefined` if they are damaged or too big. */
  inflate(bytes: Buffer, compression: Compression): { content: Buffer; read: number } | undefined {
    if (this.isExceeded) return undefined
    const { BROTLI_OPERATION_FLUSH, ZSTD_e_flush, Z_SYNC_FLUSH } = zlib.constants
    const finishFlush = { br: BROTLI_OPERATION_FLUSH, zstd: ZSTD_e_flush }[compression as string] ?? Z_SYNC_FLUSH
    const options = { info: true, finishFlush, maxOutputLength: this.#room }
    try {
      // With `info`, Node gives the engine too.
      const { buffer, engine } = OPENERS[compression](bytes, options) as unknown as {
        buffer: Buffer
        engine: zlib.Zlib
      }
      this.#room -= buffer.length
      return { content: buffer, read: engine.bytesWritten }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') this.#room = 0
      return undefined
    }
  }
}
