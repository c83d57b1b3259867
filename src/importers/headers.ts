import { optionalFields, textOf } from './tree.ts'

export type HeaderList = [string, string][]

/** Leaves out HTTP/2's pseudo-headers, which browsers list with the rest. */
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/

/** Headers from pairs whose value is one text or a list of them. */
export function headerList(pairs: [unknown, unknown][]): HeaderList {
  return pairs.flatMap(([key, values]) => {
    const name = textOf(key)?.toLowerCase() ?? ''
    if (!HEADER_NAME.test(name)) return []
    // Browsers join repeated headers with line breaks.
    const lines = [values].flat(2).flatMap((value) => textOf(value)?.split(/[\r\n\0]+/) ?? [])
    return lines.map((line): [string, string] => [name, byteString(line.trim())])
  })
}

export const headerMap = (value: unknown): HeaderList => headerList(Object.entries(optionalFields(value)))

export function headerValue(headers: HeaderList, name: string): string {
  return headers.flatMap(([key, value]) => (key === name ? [value] : [])).join(', ')
}

/** `fetch` takes header values as one byte a character. */
function byteString(text: string): string {
  return /[^\0-\xff]/.test(text) ? Buffer.from(text).toString('latin1') : text
}
