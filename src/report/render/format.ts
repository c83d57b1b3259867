// How values read to a person, in every format.
import { isUtf8 } from 'node:buffer'
import { isObject, type Json } from '../../core/json/values.ts'
import { printable } from '../../core/text/printable.ts'
import type { Media } from '../../wire/model/completion.ts'
import type { Role } from '../schema/report.ts'

export const ROLE_NAMES: Record<Role, string> = { main: 'Conversation', sub_agent: 'Sub-agent', side: 'Side call' }

export const MEDIA_NAMES: Record<Media['kind'], string> = {
  image: 'image',
  audio: 'audio',
  file: 'file',
  approval: 'request for approval',
}

/** A name or a message, whole, on one printable line. */
export const oneLine = (text: string): string => printable(text).replaceAll('\n', '\\n')

/** Text of many lines, safe to show. A CRLF is a line's end, so its CR is not escaped. */
export const manyLines = (text: string): string => printable(text.replaceAll('\r\n', '\n'))

export const indent = (text: string, by = '  '): string => text.replace(/(^|\n)(?=[^\n])/g, `$1${by}`)

const SHORT_JSON = 80

/** Text as it is, and an object as a line for each member, so that a file in a tool's arguments reads as a file. */
export function formatValue(value: Json): string {
  if (typeof value === 'string') return value
  if (!isObject(value)) return formatJson(value)
  const members = Object.entries(value).map(([key, member = null]) => {
    const name = /^[\w$.-]+$/.test(key) ? key : JSON.stringify(key)
    const isBlock = typeof member === 'string' && member.includes('\n')
    return isBlock ? `${name}: |\n${indent(member)}` : `${name}: ${formatJson(member)}`
  })
  return members.join('\n') || '{}'
}

function formatJson(value: Json): string {
  const compact = JSON.stringify(value)
  return compact.length <= SHORT_JSON ? compact : JSON.stringify(value, null, 2)
}

/** Indented JSON. The escapes that keep it from driving a terminal read back as the same characters. */
export const safeJson = (value: unknown): string => printable(JSON.stringify(value, null, 2))

/** 12,345, whatever the locale. `Intl` would take longer to load than most commands take to run. */
export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')

/** $1,234.50, and below ten cents two significant digits, so that a small cost never reads as nothing: $0.00042. */
export function formatDollars(usd: number): string {
  const decimals = usd > 0 && usd < 0.1 ? 1 - Math.floor(Math.log10(usd)) : 2
  const [whole, fraction] = usd.toFixed(decimals).split('.')
  return `$${formatCount(Number(whole))}.${fraction}`
}

/** A body that is text, or `undefined`. Binary framings may be valid UTF-8 by chance, but hold zero bytes. */
export const bodyAsText = (bytes: Buffer): string | undefined =>
  isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined

export const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0)
