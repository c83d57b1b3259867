import { RespoolError } from '../core/errors.ts'
import { readText, writeAtomically } from '../core/files.ts'
import { jsonEqual } from '../core/json/values.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import { decodeCassette } from './format/decode.ts'
import { encodeCassette } from './format/encode.ts'
import { type Exchange, exchangesOf, type Recording } from './log.ts'

export function readCassette(path: string): Recording {
  return decodeCassette(readText(path, 'cassette'), path)
}

const VERSION_LINE = /^(?:\uFEFF?["']?respool["']?|[ {]*"respool"): *(\d+)\s*(?:[,#]|$)/m
const FIRST_ENTRY = /^(exchanges|entries):\s+- (?:call|tool): \d/m
const FORMAT_WITH_LIST: Record<string, string> = { exchanges: '1', entries: '2' }

/** The format that a text says it is in, without parsing it, so that a damaged cassette is still known for one. */
export function claimedFormat(text: string): number | undefined {
  const version = VERSION_LINE.exec(text)?.[1] ?? FORMAT_WITH_LIST[FIRST_ENTRY.exec(text)?.[1] ?? '']
  return version === undefined ? undefined : Number(version)
}

/** Replaces the file atomically, and only with text that reads back as `recording`. */
export function writeCassette(path: string, recording: Recording): void {
  writeAtomically(path, checkedText(path, recording))
}

export function checkedText(path: string, recording: Recording): string {
  const refuse = (why: string) => new RespoolError('write-failed', `${path}: not written, and left as it was: ${why}`)
  const text = encodeCassette(recording)
  if (Buffer.byteLength(text) > LIMITS.fileBytes)
    throw refuse(`it would be over the limit of ${mebibytes(LIMITS.fileBytes)}.`)
  const back = exchangesOf(decodeCassette(text, path))
  const same = sameExchange()
  const wrong = exchangesOf(recording).findIndex((exchange, i) => !same(exchange, back[i]))
  if (wrong >= 0) throw refuse(`call ${wrong + 1} would not read back exactly. This is a bug in respool.`)
  return text
}

function sameExchange(): (written: Exchange, read: Exchange | undefined) => boolean {
  // History is shared on both sides, so each pair of parts is compared once.
  const equalTo = new Map<unknown, unknown>()
  const sameParts = (a: unknown[], b: unknown[]) =>
    a.length === b.length &&
    a.every(
      (part, i) => equalTo.get(part) === b[i] || (jsonEqual(part as never, b[i] as never) && equalTo.set(part, b[i])),
    )
  const partsOf = ({ request: { json, bytes }, response }: Exchange) => ({
    json: Object.entries(json ?? {}).flat(2),
    bytes: Buffer.concat([bytes ?? Buffer.of(), ...response.frames]),
  })
  return (written, read) => {
    const [a, b] = [partsOf(written), read && partsOf(read)]
    return b !== undefined && sameParts(a.json, b.json) && a.bytes.equals(b.bytes)
  }
}
