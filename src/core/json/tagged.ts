// JavaScript values as JSON that people can read. JSON data stays as it is, and any other value becomes an object whose
// one key is a tag:
//
//   { at: new Date(0), ids: new Set([7n]) }
//   { "at": { "$date": "1970-01-01T00:00:00.000Z" }, "ids": { "$set": [{ "$bigint": "7" }] } }
//
// Data that only looks tagged gets one more dollar sign, so MongoDB's `{ $set: … }` is stored as `{ "$$set": … }`.
// Text stays in plain strings under its own keys, also in a Map or a Buffer, so that whatever walks JSON still finds it.

import { isUtf8 } from 'node:buffer'
import { types } from 'node:util'
import { isError } from '../errors.ts'
import { LIMITS } from '../limits.ts'
import { testRealm } from '../realm.ts'
import {
  asObject,
  formatPath,
  isExactNumber,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  numberFrom,
} from './values.ts'

/** An error as data. `$hidden` has the members that are not enumerable, and `$class` a class that `name` does not tell. */
export type TaggedError = { name: string; message: string } & JsonObject

/** A value that would not come back as it was. The message completes "it …". */
export class NotData extends Error {
  readonly path: JsonPath

  constructor(problem: string, path: JsonPath) {
    super(path.length > 0 ? `${problem} at ${formatPath(path)}` : problem)
    this.path = path
  }
}

/** A tag holds something that it cannot, which only an edit of the JSON can cause. */
class BadTag extends Error {
  constructor(tag: string) {
    super(`"${tag}" holds a value that it cannot stand for.`)
  }
}

/** Whether a value is an object literal, of this realm or another. */
export const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null

const TYPED_ARRAY = /^(?:(?:Int|Uint)(?:8|16|32)|Uint8Clamped|Float(?:16|32|64)|Big(?:Int|Uint)64)Array$/
const isBinaryClass = (name: string) => name === 'ArrayBuffer' || name === 'DataView' || TYPED_ARRAY.test(name)

const ERROR_CLASSES = [
  'TypeError',
  'RangeError',
  'SyntaxError',
  'ReferenceError',
  'URIError',
  'EvalError',
  'AggregateError',
  'DOMException',
] as const
const errorClass = (name: unknown) => ERROR_CLASSES.find((it) => it === name) ?? 'Error'

/** Members of an error that are stored apart, or differ in every run. */
const NO_MEMBERS = ['name', 'message', 'stack', 'pid', 'constructor']
/** Keys that mean something else in a stored error. A member of such a name is stored among the hidden ones. */
const RESERVED = ['thrown', '$class', '$hidden']

// Writing

/** Where the walk is, and what it does there with a part that is no data. */
interface Place {
  path: JsonPath
  /** The objects that it is inside of. */
  parents: object[]
  others: 'refuse' | 'omit' | 'salvage'
}

/** A tag adds up to three levels, and the file that holds the value a few more. */
const DEEPEST = LIMITS.depth - 10
const LEVELS_IN_TAG = 3

/**
 * Throws `NotData` for a function, a symbol, a class instance or a circle, or with `others: 'omit'` leaves them out.
 * A member that is `undefined` is left out, as it is from JSON.
 */
export function toTagged(value: unknown, others: 'refuse' | 'omit' = 'refuse'): Json {
  return write(value, { path: [], parents: [], others }, 0)
}

/** Never throws: an error must be stored whatever hangs on it, such as a socket. What is data is kept. */
export function toTaggedError(error: Error): TaggedError {
  return writeError(error, { path: [], parents: [error], others: 'salvage' }, 0)
}

function write(value: unknown, place: Place, depth: number): Json {
  if (value === undefined) return { $undefined: true }
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || isExactNumber(value)) return value
  if (typeof value === 'bigint') return { $bigint: String(value) }
  if (Object.is(value, -0)) return { $number: '-0' }
  // Past 2^53 a file reads back as an exact number, so an argument must be one too.
  if (typeof value === 'number') return Number.isFinite(value) ? numberFrom(String(value)) : { $number: String(value) }
  if (typeof value !== 'object') throw new NotData(`holds a ${typeof value}`, place.path)
  if (place.parents.includes(value)) throw new NotData('is circular', place.path)
  if (depth > DEEPEST) throw new NotData('is nested too deeply', [])
  return writeObject(value, { ...place, parents: [...place.parents, value] }, depth)
}

function writeObject(value: object, place: Place, depth: number): Json {
  if (Array.isArray(value)) return writeItems(value, place, depth + 1)
  if (isPlainObject(value)) return escapeKey(writeMembers(Object.entries(value), place, depth + 1))
  if (isError(value)) return { $error: writeError(value, { ...place, others: 'salvage' }, depth) }
  if (types.isDate(value)) return { $date: Number.isNaN(value.getTime()) ? 'invalid' : value.toISOString() }
  if (Buffer.isBuffer(value)) return writeBytes(value)

  // A subclass would come back without its methods, so these go by the name of the class.
  const name = String(value.constructor?.name)
  if (name === 'URL' && 'href' in value) return { $url: String(value.href) }
  if (name === 'RegExp' && types.isRegExp(value)) return { $regexp: String(value) }
  if (name === 'Set' && types.isSet(value)) return { $set: writeItems([...value], place, depth + LEVELS_IN_TAG) }
  if (name === 'Map' && types.isMap(value)) return { $map: writeMap([...value], place, depth + LEVELS_IN_TAG) }
  if (isBinaryClass(name) && types.isArrayBuffer(value)) return { $binary: [name, writeBytes(Buffer.from(value))] }
  if (isBinaryClass(name) && ArrayBuffer.isView(value)) {
    return { $binary: [name, writeBytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength))] }
  }

  const members = Object.entries(value)
  if (place.others !== 'salvage' || members.length === 0) throw new NotData(`holds an instance of ${name}`, place.path)
  // On an error, an instance that is nothing but data is kept as an object. A request or a socket is more than that.
  return escapeKey(writeMembers(members, { ...place, others: 'refuse' }, depth + 1))
}

/** `undefined` for a part that is left out. */
function writePart(step: string | number, value: unknown, place: Place, depth: number): Json | undefined {
  try {
    return write(value, { ...place, path: [...place.path, step] }, depth)
  } catch (error) {
    // On an error, even a getter that throws must not stop the walk.
    if (place.others === 'salvage' || (place.others === 'omit' && error instanceof NotData)) return undefined
    throw error
  }
}

function writeItems(items: unknown[], place: Place, depth: number): Json[] {
  return Array.from(items, (item, i) => {
    const written = writePart(i, item, place, depth)
    return written === undefined ? { $undefined: true } : written
  })
}

function writeMembers(members: [string, unknown][], place: Place, depth: number): JsonObject {
  const written = members.map(([key, value]) => [
    key,
    value === undefined ? value : writePart(key, value, place, depth),
  ])
  return Object.fromEntries(written.filter(([, value]) => value !== undefined))
}

/** An object where that keeps every key in its order, and else a list of pairs. */
function writeMap(pairs: [unknown, unknown][], place: Place, depth: number): Json {
  const fits = pairs.every(([key, value]) => typeof key === 'string' && !/^\d+$/.test(key) && value !== undefined)
  return fits ? writeMembers(pairs as [string, unknown][], place, depth) : writeItems(pairs, place, depth)
}

function writeBytes(bytes: Buffer): Json {
  const text = isUtf8(bytes) ? bytes.toString() : undefined
  return text === undefined || /[\0-\x08]/.test(text) ? { $bytes: bytes.toString('base64') } : { $utf8: text }
}

function writeError(error: Error, place: Place, depth: number): TaggedError {
  const name = String(error.name)
  const Class =
    ERROR_CLASSES.find((it) => error instanceof globalThis[it] || error instanceof testRealm()[it]) ?? 'Error'
  const shownKeys = Object.keys(error).filter((key) => !RESERVED.includes(key))
  const writeKeys = (keys: string[]) => {
    const members = keys.filter((key) => !NO_MEMBERS.includes(key)).map((key) => memberOf(error, key))
    return writeMembers(members, place, depth + LEVELS_IN_TAG)
  }
  const hiddenKeys = [...Object.getOwnPropertyNames(error), ...gettersOf(error)]
  const hidden = writeKeys(hiddenKeys.filter((key) => !shownKeys.includes(key)))
  if (name !== Class && !shownKeys.includes('name')) hidden.name = name
  return {
    name,
    message: String(error.message),
    ...(Class !== errorClass(name) && { $class: Class }),
    ...writeKeys(shownKeys),
    ...(Object.keys(hidden).length > 0 && { $hidden: hidden }),
  }
}

function memberOf(error: Error, key: string): [string, unknown] {
  try {
    return [key, Reflect.get(error, key)]
  } catch {
    return [key, undefined]
  }
}

/** The getters of an error's classes. LangGraph, for one, tells its interrupts by the getter `is_bubble_up`. */
function gettersOf(object: object): string[] {
  const prototype = Object.getPrototypeOf(object)
  if (!prototype || !Object.getPrototypeOf(prototype)) return []
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype)).flatMap(([key, { get }]) => (get ? key : []))
  return [...own, ...gettersOf(prototype)]
}

// Reading

/** For each tag, the value that its content stands for. Each throws if the content is wrong. */
const READERS: Record<string, (content: Json) => unknown> = {
  $undefined: () => undefined,
  $bigint: (content) => BigInt(expectText(content, /^-?\d+$/)),
  $number: (content) => Number(expectText(content, /^(?:NaN|-?Infinity|-0)$/)),
  $date: (content) =>
    new (testRealm().Date)(content === 'invalid' ? Number.NaN : new Date(expectText(content)).toISOString()),
  $url: (content) => new URL(expectText(content)),
  $regexp(content) {
    const [, source = '', flags] = /^\/(.*)\/(\w*)$/s.exec(expectText(content, /^\/.*\/\w*$/s)) ?? []
    return new (testRealm().RegExp)(source, flags)
  },
  $utf8: (content) => Buffer.from(expectText(content)),
  $bytes: (content) => Buffer.from(expectText(content, /^[\w+/=\s-]*$/), 'base64'),
  $binary(content) {
    const [name, bytes] = expectList(content)
    if (typeof name !== 'string' || !isBinaryClass(name) || !Buffer.isBuffer(bytes)) throw new TypeError()
    const { buffer } = new Uint8Array(bytes)
    return name === 'ArrayBuffer' ? buffer : new (Reflect.get(testRealm(), name))(buffer)
  },
  $set: (content) => new (testRealm().Set)(expectList(content)),
  $map: (content) =>
    new (testRealm().Map)(isObject(content) ? readMembers(content) : (expectList(content) as [unknown, unknown][])),
  $error: (content) => fromTaggedError(asObject(content)),
}

function expectText(content: Json | undefined, pattern = /^/): string {
  if (typeof content !== 'string' || !pattern.test(content)) throw new TypeError()
  return content
}

function expectList(content: Json): unknown[] {
  if (!Array.isArray(content)) throw new TypeError()
  return content.map(fromTagged)
}

/** A new copy of the value that `toTagged` was given, of the test's own classes. Throws `BadTag`. */
export function fromTagged(json: Json): unknown {
  if (Array.isArray(json)) return testRealm().Array.from(json, fromTagged)
  if (isExactNumber(json)) return Number(json.rawJSON)
  if (!isObject(json)) return json
  const tag = tagOf(json)
  if (tag === undefined) return testRealm().Object.fromEntries(readMembers(json))
  const content = json[tag] ?? null
  const read = READERS[tag]
  if (!read) return { [tag.slice(1)]: fromTagged(content) }
  try {
    return read(content)
  } catch (error) {
    throw error instanceof BadTag ? error : new BadTag(tag)
  }
}

const readMembers = (object: JsonObject) =>
  Object.entries(object).map(([key, value = null]): [string, unknown] => [key, fromTagged(value)])

/** An error of the nearest of JavaScript's own classes, with every member that was stored. Throws `BadTag`. */
export function fromTaggedError({ name, message, $class = name, $hidden, ...members }: JsonObject): Error {
  if (typeof name !== 'string' || typeof message !== 'string') throw new BadTag('$error')
  const Class = errorClass($class)
  const error: Error = Reflect.construct(testRealm()[Class], Class === 'AggregateError' ? [[], message] : [message])
  const define = (object: JsonObject, enumerable: boolean) => {
    for (const [key, value] of readMembers(object)) {
      Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true })
    }
  }
  define({ ...(name !== Class && { name }), ...members }, true)
  define(asObject($hidden), false)
  return error
}

// Tags and escapes

/** An object's one key, if that is a tag or an escaped tag. */
function tagOf(object: JsonObject): string | undefined {
  const [key, other] = Object.keys(object)
  return other === undefined && key?.[0] === '$' && Object.hasOwn(READERS, key.replace(/^\$+/, '$')) ? key : undefined
}

function escapeKey(object: JsonObject): JsonObject {
  const tag = tagOf(object)
  return tag === undefined ? object : { [`$${tag}`]: object[tag] }
}

/** JSON data that has no tags, as `toTagged` would store it. */
export function escapeTags(json: Json): Json {
  if (Array.isArray(json)) return json.map(escapeTags)
  return isObject(json) ? escapeKey(mapMembers(json, escapeTags)) : json
}

const mapMembers = (object: JsonObject, map: (member: Json) => Json): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, member = null]) => [key, map(member)]))

/** Tagged JSON for a person, without its escapes. Placeholders may stand anywhere in it, so nothing is parsed. */
export function describeTagged(json: Json): Json {
  if (Array.isArray(json)) return json.map(describeTagged)
  if (!isObject(json)) return json
  const tag = tagOf(json)
  if (tag === undefined) return mapMembers(json, describeTagged)
  const content = describeTagged(json[tag] ?? null)
  if (!READERS[tag]) return { [tag.slice(1)]: content }
  if (tag === '$undefined') return '<undefined>'
  if (tag === '$bytes') return `<${Buffer.byteLength(String(content), 'base64')} bytes>`
  if (tag === '$utf8') return content
  return typeof content === 'string' ? `<${tag.slice(1)} ${content}>` : { [`<${tag.slice(1)}>`]: content }
}
