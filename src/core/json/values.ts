// JSON values: parsing them with big integers kept exact, comparing them, and reading members of unknown type.
import { LIMITS } from '../limits.ts'

/** Any JSON value. */
export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject
export type JsonObject = { [key: string]: Json | undefined }
export type JsonPath = (string | number)[]

/** A number that a double cannot hold. `JSON.stringify` writes its digits back unchanged. */
export interface ExactNumber {
  readonly rawJSON: string
}

// Node 22 has these, and TypeScript's library does not describe them yet.
const Source = JSON as unknown as {
  rawJSON(text: string): ExactNumber
  isRawJSON(value: unknown): value is ExactNumber
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): Json
}

export const isExactNumber = Source.isRawJSON

/** The value of a JSON number, keeping integers beyond 2^53 exact. */
export function numberFrom(source: string): number | ExactNumber {
  const value = Number(source)
  const exact = Number.isSafeInteger(value) || (Number.isFinite(value) && /[.eE]/.test(source))
  return exact ? value : Source.rawJSON(source)
}

/**
 * Whether a text may hold a number that a double cannot: 16 digits in a row, or an exponent of three that ends a value.
 * V8 searches for two patterns more quickly than for one that joins them, and for `\d\d…` more quickly than for `\d{16}`.
 */
const mayOverflow = (text: string) => /\d\d\d\d\d\d\d\d{9}/.test(text) || /\d[eE][+\d]\d\d+(?=[\s,\]}]|$)/.test(text)

/** `JSON.parse` takes any depth, but whatever walks the value would overflow the stack not far past this. */
const DEEPEST_WALK = 500

/** `JSON.parse` with exact big integers. Gives `undefined` for text that is not JSON, or has more than `deepest` levels. */
export function parseJson(text: string, deepest = DEEPEST_WALK): Json | undefined {
  try {
    const value =
      text[0] === '"' || !mayOverflow(text)
        ? JSON.parse(text)
        : Source.parse(text, (_key, value, { source }) => (typeof value === 'number' ? numberFrom(source) : value))
    return text.length > 2 * deepest && depthOf(value, deepest) > deepest ? undefined : value
  } catch {
    return undefined
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isExactNumber(value)
}

/** Equality as JSON values: the order of keys does not count. */
export function jsonEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => jsonEqual(item, b[i]))
  if (isExactNumber(a)) return isExactNumber(b) && a.rawJSON === b.rawJSON
  return isObject(a) && isObject(b) && keysOfBoth(a, b).every((key) => jsonEqual(own(a, key), own(b, key)))
}

/** Equality as JSON text: the order of keys counts. */
export function isIdentical(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((it, i) => isIdentical(it, b[i]))
  if (!isObject(a) || !isObject(b)) return jsonEqual(a, b)
  const [keys, others] = [Object.keys(a), Object.keys(b)]
  return keys.length === others.length && keys.every((key, i) => key === others[i] && isIdentical(a[key], b[key]))
}

/** How many levels a value nests. Past the limit it stops looking, so that no value can overflow the stack. */
export function depthOf(value: Json | undefined, room = LIMITS.depth): number {
  if (typeof value !== 'object' || value === null) return 0
  let deepest = 0
  if (room > 0) for (const member of Object.values(value)) deepest = Math.max(deepest, depthOf(member, room - 1))
  return deepest + 1
}

export function keysOfBoth(a: JsonObject, b: JsonObject): string[] {
  return [...Object.keys(a), ...Object.keys(b).filter((key) => !Object.hasOwn(a, key))]
}

/** A member by a key that came from data, where `constructor` or `__proto__` must not reach the prototype. */
export function own(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined
}

// Providers omit, null and retype fields freely. These read a field as the type it should have, or as empty.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {})
export const asArray = (value: unknown): Json[] => (Array.isArray(value) ? value : [])
export const asString = (value: unknown): string => (typeof value === 'string' ? value : '')
export const asNumber = (value: unknown): number | null => (typeof value === 'number' ? value : null)

/** A path as code would write it: `edits[0].path`. */
export function formatPath(path: JsonPath): string {
  const formatStep = (step: string | number) =>
    typeof step === 'string' && /^[A-Za-z_$][\w$]*$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`
  return path.map(formatStep).join('').replace(/^\./, '')
}

/** Orders by code unit, so the order is the same in every locale. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0)

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, member) =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => compareText(a, b))) : member,
  )
}

export const isNumber = (value: unknown): boolean => typeof value === 'number' || isExactNumber(value)
