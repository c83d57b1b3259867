import { asArray, asObject, type Json, type JsonPath } from '../../core/json/values.ts'
import type { Fragment } from '../contract.ts'

/** The fragment at `path`, if `value` is a string with something in it. */
export function fragmentAt(channel: string, path: JsonPath, value: Json | undefined): Fragment[] {
  return typeof value === 'string' && value !== '' ? [{ channel, path }] : []
}

/** A list of log probabilities spells its text again: as tokens, as their bytes, and among the alternatives. */
export function tokenFragments(channel: string, path: JsonPath, logprobs: Json | undefined): Fragment[] {
  return asArray(logprobs).flatMap((item, i) => {
    const entry = asObject(item)
    const echoes = ['bytes', 'top_logprobs'].filter((key) => Array.isArray(entry[key])).map((key) => [...path, i, key])
    return fragmentAt(channel, [...path, i, 'token'], entry.token).map((fragment) => ({ ...fragment, echoes }))
  })
}
