// Bedrock's InvokeModel passes on each of a model's own events in base64, inside an event named `chunk`.
// Reading and editing need the event itself, so the text form of a chunk has it in the place of its base64:
//
//   sent   {"bytes":"eyJ0eXBlIjoicGluZyJ9","p":"abc"}
//   text   {"bytes":{"type":"ping"},"p":"abc"}
//
// A chunk that would not come back exactly, or holds anything but a JSON object, stays as it was sent.
import { isUtf8 } from 'node:buffer'

export const CHUNK = 'chunk'

const MEMBER = /\s*"\w+":\s*"[^"\\]*"/.source
const around = (value: RegExp) =>
  new RegExp(`^(\\{(?:${MEMBER},)*\\s*"bytes":\\s*)${value.source}((?:,${MEMBER})*\\})$`, 's')

const SENT = around(/"([\w+/=]+)"/)
const OPENED = around(/(\{.*\}\s*)/)

/** The event in a chunk's payload, and the payload's text form. */
export function openChunk(payload: string): { event: string; text: string } | undefined {
  const [, before, digits, after] = SENT.exec(payload) ?? []
  if (!digits) return undefined
  const bytes = Buffer.from(digits, 'base64')
  const event = bytes.toString()
  const isExact = isUtf8(bytes) && bytes.toString('base64') === digits
  return isExact && event.startsWith('{') && event.trimEnd().endsWith('}')
    ? { event, text: before + event + after }
    : undefined
}

/** The payload for a chunk's text form. Any other text is a payload already. */
export function closeChunk(text: string): string {
  const [, before, event, after] = OPENED.exec(text) ?? []
  return event ? `${before}"${Buffer.from(event).toString('base64')}"${after}` : text
}

export const chunkOf = (event: string): string => JSON.stringify({ bytes: Buffer.from(event).toString('base64') })
