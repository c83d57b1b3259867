import { RespoolError } from '../core/errors.ts'
import { readText, writeAtomically } from '../core/files.ts'
import { type Json, jsonEqual } from '../core/json/values.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import { decodeCassette } from './format/decode.ts'
import { encodeCassette } from './format/encode.ts'
import { type Entry, isExchange, type Recording, sameFrames } from './log.ts'

export function readCassette(path: string): Recording {
  return decodeCassette(readText(path, 'cassette'), path)
}

/** `undefined` if the cassette is missing or damaged. */
export function readCassetteIfSound(path: string): Recording | undefined {
  try {
    return readCassette(path)
  } catch (error) {
    if (error instanceof RespoolError) return undefined
    throw error
  }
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

/** The text to save. Throws unless it is within the limits and reads back as `recording`. */
export function checkedText(path: string, recording: Recording): string {
  const refuse = (why: string) => new RespoolError('write-failed', `${path}: not written, and left as it was: ${why}`)
  const text = encodeCassette(recording)
  if (Buffer.byteLength(text) > LIMITS.fileBytes)
    throw refuse(`it would be over the limit of ${mebibytes(LIMITS.fileBytes)}.`)
  const wrong = firstDifference(recording, decodeCassette(text, path))
  if (wrong) throw refuse(`${wrong} would not read back exactly. This is a bug in respool.`)
  return text
}

/** Names the first part of `written` that is not the same in `read`. */
export function firstDifference(written: Recording, read: Recording): string | undefined {
  const heading = ({ test, rules, variables }: Recording) => [test, { ...rules }, variables] as Json
  if (!jsonEqual(heading(written), heading(read))) return 'its test, rules or variables'
  if (written.entries.length !== read.entries.length) return 'its list of entries'

  // History is shared on both sides, so each pair of a request's parts is compared once.
  const equalTo = new Map<Json, Json | undefined>()
  const sameParts = (a: Json[], b: Json[]) =>
    a.length === b.length &&
    a.every((part, i) => equalTo.get(part) === b[i] || (jsonEqual(part, b[i]) && equalTo.set(part, b[i])))
  const [placesWritten, placesRead] = [placesOf(written), placesOf(read)]
  const wrong = written.entries.findIndex((entry, i) => {
    const [a, b] = [contentOf(entry, placesWritten), contentOf(read.entries[i] as Entry, placesRead)]
    return !(jsonEqual(a.members, b.members) && sameParts(a.body, b.body) && sameFrames(a.bytes, b.bytes))
  })
  return wrong < 0 ? undefined : `entry ${wrong + 1}`
}

/** For each id, where its entry is in the list. A file keeps that, and not the id. */
type Places = Map<number | undefined, number>

const placesOf = ({ entries }: Recording): Places => new Map(entries.map(({ id }, i) => [id, i]))

/** All that a file stores of an entry. Members are left out by name, so one that the format forgets is noticed. */
function contentOf(entry: Entry, places: Places): { members: Json; body: Json[]; bytes: Uint8Array[] } {
  const waits = (entry.waits ?? []).flatMap((wait) =>
    places.has(wait.entry) ? { ...wait, entry: places.get(wait.entry) } : [],
  )
  const common = { ...entry, waits, id: undefined, number: undefined, line: undefined }
  if (!isExchange(entry))
    return { members: { ...common, unfinished: entry.unfinished === true } as Json, body: [], bytes: [] }
  const { json, bytes, ...request } = entry.request
  const { frames, delays, unread = false, ...response } = entry.response
  const members = {
    ...common,
    accepted: entry.accepted === true,
    verbatim: undefined,
    continues: undefined,
    request: { ...request, method: request.method.toUpperCase(), size: bytes?.length },
    response: { ...response, unread, delays: frames.length > 0 && delays },
  }
  const body =
    typeof json === 'object' && json !== null ? Object.entries(json).flat(2) : json === undefined ? [] : [json]
  return { members: members as Json, body, bytes: [bytes ?? Buffer.of(), ...frames] }
}
