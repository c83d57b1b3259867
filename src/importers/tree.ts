import { isExactNumber } from '../core/json/values.ts'

/** A mapping in another tool's file. Its values are JSON, or bytes where YAML said `!!binary`. */
export type Fields = { [key: string]: unknown }

export interface Tree {
  root: unknown
  lineOf(fields: Fields): number | undefined
}

/** What is wrong with one entry. The caller adds the path and the entry's line. */
export class BadEntry extends Error {}

export function isFields(value: unknown): value is Fields {
  if (typeof value !== 'object' || value === null) return false
  return !Array.isArray(value) && !(value instanceof Uint8Array) && !isExactNumber(value)
}

export const optionalFields = (value: unknown): Fields => (isFields(value) ? value : {})

export function requiredFields(value: unknown, name: string): Fields {
  if (isFields(value)) return value
  throw new BadEntry(`has no ${name}`)
}

/** A scalar as text. Python and Ruby write even header names as binary when they held them as bytes. */
export function textOf(value: unknown): string | undefined {
  if (Buffer.isBuffer(value)) return value.toString()
  if (isExactNumber(value)) return value.rawJSON
  return typeof value === 'object' || value === undefined ? undefined : String(value)
}

export function requiredText(value: unknown, name: string): string {
  const text = textOf(value)
  if (text) return text
  throw new BadEntry(`has no ${name}`)
}
