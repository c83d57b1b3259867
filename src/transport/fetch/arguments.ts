// Reads the arguments of `fetch` as a call.

import type { Call } from '../../engine/call.ts'
import type { Sent } from '../../wire/model-traffic.ts'
import { callOf, copyOfHeaders, lazyHeaders, parseHttpUrl } from '../http/message.ts'

export type FetchInput = Parameters<typeof fetch>[0]

export interface FetchArguments {
  call: Call
  redirect: Request['redirect']
  /** What to give the real `fetch`. A `Request` may hold options that a call lacks, such as its `dispatcher`. */
  input: URL | Request
}

/** The URL of a `fetch` call. `null` when it is malformed or not HTTP, which the real `fetch` deals with. */
export function httpUrlOf(input: FetchInput): URL | null {
  return parseHttpUrl(typeof input === 'object' && 'url' in input ? input.url : String(input))
}

/** The method and headers of a `fetch` call. Headers that are invalid count as none, and are for `fetch` to reject. */
export function headOfArguments(input: FetchInput, init?: RequestInit): Sent {
  const request = typeof input === 'object' && 'url' in input ? input : undefined
  const headers = () => {
    try {
      return copyOfHeaders(init?.headers ?? request?.headers)
    } catch {
      return new Headers()
    }
  }
  return { method: String(init?.method ?? request?.method ?? 'GET').toUpperCase(), headers }
}

/**
 * The usual arguments of an SDK: a URL with a GET, or with a POST of a string. They are read without building a
 * `Request` or `Headers`, which would take most of a replay's time. `undefined` for any others.
 */
export function readUsualArguments(url: URL, input: FetchInput, init?: RequestInit): FetchArguments | undefined {
  if ((typeof input !== 'string' && !(input instanceof URL)) || url.username || url.password) return undefined
  const method = init?.method?.toUpperCase() ?? 'GET'
  const body = init?.body ?? null
  if (body !== null && typeof body !== 'string') return undefined
  if (method !== 'POST' && (method !== 'GET' || body !== null)) return undefined
  const headers = lazyHeaders(init?.headers, body === null ? undefined : 'text/plain;charset=UTF-8')
  // Half of a surrogate pair is sent as U+FFFD, which is then what a recording holds.
  const call = { method, url, headers, body: body?.toWellFormed() ?? null, signal: init?.signal ?? null }
  return { call, redirect: init?.redirect ?? 'follow', input: url }
}

/** Any arguments. `Request` checks them and encodes the body exactly as `fetch` would. */
export async function readArguments(url: URL, input: FetchInput, init?: RequestInit): Promise<FetchArguments> {
  const request = new Request(input, init)
  // A Request follows its source's signal only until it is collected, which can be sooner than the reply ends.
  const signal = init?.signal === undefined && input instanceof Request ? input.signal : (init?.signal ?? null)
  const call = await callOf(request, url, signal)
  return { call, redirect: request.redirect, input: input instanceof Request ? request : url }
}
