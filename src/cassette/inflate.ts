import * as zlib from 'node:zlib'
import { unzstd } from './zstd.ts'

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

/** The bytes, or why there are none. */
export function inflate(bytes: Buffer, coding: Coding, limit: number): Buffer | 'too-big' | 'damaged' {
  try {
    return INFLATE[coding](bytes, { maxOutputLength: limit })
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too-big' : 'damaged'
  }
}
