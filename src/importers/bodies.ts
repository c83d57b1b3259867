import { BadEntry, textOf } from './tree.ts'

export const EMPTY: Buffer = Buffer.alloc(0)

/** A body stored as text or as binary. An absent one is empty. */
export function storedBody(value: unknown): Buffer {
  if (Buffer.isBuffer(value)) return value
  const text = textOf(value ?? '')
  if (text === undefined) throw new BadEntry('has a body that is neither text nor binary')
  return Buffer.from(text)
}

/** A body that the recorder parsed as JSON. Its original spacing is gone. */
export function parsedBody(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value))
}

export function formBody(fields: [string, unknown][]): Buffer {
  const pairs = fields.flatMap(([name, values]) => [values].flat().map((value) => [name, textOf(value) ?? '']))
  return Buffer.from(new URLSearchParams(pairs as [string, string][]).toString())
}

// `Buffer.from` skips or stops at what it cannot decode, which would turn damage into a wrong body.

export function decodeBase64(text: string): Buffer | undefined {
  const digits = text.replace(/\s+/g, '')
  return digits.length % 4 !== 1 && /^[\w+/-]*={0,2}$/.test(digits) ? Buffer.from(digits, 'base64') : undefined
}

export function isHex(value: unknown): value is string {
  return typeof value === 'string' && value.length % 2 === 0 && !/[^\da-f]/i.test(value)
}

/** A body stored as one encoded string, or as one for each network chunk. */
export function encodedBody(chunks: unknown, encoding: 'hex' | 'base64'): Buffer {
  const decoded = [chunks].flat().map((chunk) => {
    if (encoding === 'hex' && isHex(chunk)) return Buffer.from(chunk, 'hex')
    const bytes = encoding === 'base64' && typeof chunk === 'string' && decodeBase64(chunk)
    if (bytes) return bytes
    throw new BadEntry(`has a body that should be ${encoding} and is not`)
  })
  return Buffer.concat(decoded)
}
