// What redaction needs to know about a reply's strings. A stream cuts a text anywhere, so a secret may span events:
//
//   {"delta":{"text":"the key is sk-a"}}    {"delta":{"text":"nt-123"}}
//
// Each event gives the fragment { channel: 'text', path: ['delta', 'text'] }. Redaction joins the fragments of a
// channel, finds the secret in the whole, and edits each event at its path.
import { asArray, asObject, type Json, type JsonPath } from '../../core/json/values.ts'
import type { Fragment } from '../contract.ts'

/** The fragment at `path`, if `value` is a string with something in it. */
export function fragmentAt(channel: string, path: JsonPath, value: Json | undefined): Fragment[] {
  return typeof value === 'string' && value !== '' ? [{ channel, path }] : []
}

/** The tokens in a list of log probabilities, which repeat the text. Their bytes and alternatives are `echoes`. */
export function tokenFragments(channel: string, path: JsonPath, logprobs: Json | undefined): Fragment[] {
  return asArray(logprobs).flatMap((item, i) => {
    const entry = asObject(item)
    const echoes = ['bytes', 'top_logprobs'].filter((key) => Array.isArray(entry[key])).map((key) => [...path, i, key])
    return fragmentAt(channel, [...path, i, 'token'], entry.token).map((fragment) => ({ ...fragment, echoes }))
  })
}

const OPAQUE_KEY = /^(?:(?:thought_?)?signature|encrypted_\w+|redacted(?:Content|Data)|reasoningEncryptedContent)$/i

/** Whether a member holds a signed or encrypted blob, which means nothing once a byte of it changes. */
export function isOpaque(key: string, value: string): boolean {
  return OPAQUE_KEY.test(key) && !/\s/.test(value)
}
