import { isUtf8 } from 'node:buffer'
import { type Coding, inflate } from '../core/decompress.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import { BadEntry } from './tree.ts'

const MAX_LAYERS = 4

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

/**
 * A body as the client saw it. The header is only a hint: many recorders store the plain body and keep the header,
 * and some keep the compressed body and drop or redact the header.
 */
export function plainBody(stored: Buffer, contentEncoding: string, contentType: string): Buffer {
  const expectsText = /^text\/|json|xml/i.test(contentType)
  const labels = contentEncoding.toLowerCase().match(/[^\s,]+/g) ?? []
  const layers = labels.filter((label) => label !== 'identity').reverse()
  if (layers.length > MAX_LAYERS) throw new BadEntry(`has a body that is compressed over ${MAX_LAYERS} times`)
  if (layers.length === 0 && expectsText) layers.push('unlabelled')
  return layers.reduce((body, label) => unwrap(body, label, expectsText), stored)
}

function unwrap(body: Buffer, label: string, expectsText: boolean): Buffer {
  const announced = codingByMagic(body)
  const coding = announced ?? (label === 'br' || label === 'deflate' ? label : undefined)
  // Some plain texts happen to be valid Brotli, so trying to decompress is no test.
  if (!coding || isText(body)) return body
  const plain = inflate(body, coding, LIMITS.bodyBytes)
  if (plain === 'too-big') {
    throw new BadEntry(`has a body that decompresses past the limit of ${mebibytes(LIMITS.bodyBytes)}`)
  }
  if (plain !== 'damaged') return plain
  if (announced || expectsText) throw new BadEntry(`has a damaged ${coding} body`)
  return body
}

function isText(body: Buffer): boolean {
  return isUtf8(body) && !/[\0-\x08\x0e-\x1a]/.test(body.toString('latin1', 0, 4096))
}
