import { isUtf8 } from 'node:buffer'
import { inflate, isCoding } from '../core/decompress.ts'
import { asArray, isIdentical, isObject, type Json, type JsonObject, own, parseJson } from '../core/json/values.ts'
import { LIMITS } from '../core/limits.ts'
import { asBuffer } from '../wire/framing/framing.ts'
import type { RecordedRequest } from './log.ts'

export type RequestBody = Pick<RecordedRequest, 'json' | 'bytes'>

/** The cassette's own mappings around a body take up the rest of the limit. */
const DEEPEST_BODY = LIMITS.depth - 10
const BOUNDARY = 'respool-boundary'

/** A request's body in the form that is stored and compared: JSON as a value, multipart with one fixed boundary. */
export function readRequestBody(sent: string | Uint8Array | null, headers: () => Headers): RequestBody {
  if (sent === null || sent.length === 0) return {}
  const body = typeof sent === 'string' ? sent : decompressed(asBuffer(sent), headers)
  const text = typeof body === 'string' ? body : isUtf8(body) ? body.toString() : ''
  const json = /^\s*[[{]/.test(text) ? parseJson(text, DEEPEST_BODY) : undefined
  if (json !== undefined) return { json }
  return { bytes: withFixedBoundary(Buffer.from(body)) }
}

/** A body that does not decompress is stored as it was sent. */
function decompressed(body: Buffer, headers: () => Headers): Buffer {
  const coding = isUtf8(body) ? null : headers().get('content-encoding')
  const plain = isCoding(coding) ? inflate(body, coding, LIMITS.bodyBytes) : body
  return typeof plain === 'string' ? body : plain
}

/** Clients draw a boundary at random, and spell the headers of the parts in either case. */
function withFixedBoundary(body: Buffer): Buffer {
  const boundary = /^--([^\r\n]{1,70})\r\ncontent-/i.exec(body.toString('latin1', 0, 100))?.[1]
  if (!boundary) return body
  const parts = body.toString('latin1').split(`--${boundary}`)
  const normal = parts.map((part) =>
    part.replace(/^(?:\r\n[\w-]+:[^\r\n]*)+/, (head) => head.replace(/\n[\w-]+:/g, (name) => name.toLowerCase())),
  )
  return Buffer.from(`${normal.join(`--${BOUNDARY}`).trimEnd()}\r\n`, 'latin1')
}

/**
 * Makes equal parts of different requests one object. A conversation sends its whole history every turn,
 * and this is what keeps memory, scrubbing and deltas proportional to what is new.
 */
export class SharedParts {
  readonly #parts = new Map<string, Json>()
  #latest: JsonObject = {}

  /** `onNew` is given each member, or each item of a member that is a list, the first time it is seen. */
  share(body: Json, onNew: (part: Json) => void): Json {
    const one = (part: Json, likely: Json | undefined): Json => {
      // Most parts stand where they did in the request before, and comparing is far quicker than making a key.
      if (isIdentical(part, likely)) return likely as Json
      const key = JSON.stringify(part)
      const known = this.#parts.get(key)
      if (known !== undefined) return known
      this.#parts.set(key, part)
      onNew(part)
      return part
    }
    const each = (value: Json, before?: Json) =>
      Array.isArray(value) ? value.map((item, i) => one(item, asArray(before)[i])) : one(value, before)
    if (!isObject(body)) return each(body)
    const members = Object.entries(body).map(([key, value = null]) => [key, each(value, own(this.#latest, key))])
    this.#latest = Object.fromEntries(members)
    return this.#latest
  }
}
