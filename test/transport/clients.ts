import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import * as undici from 'undici'

// Each client is `(url, { body, headers, signal }, cassette) => { status, chunks }`: one POST, redirects followed.

export const earlierFetch = globalThis.fetch

const viaFetch = (pick) => async (url, init, cassette) => {
  const response = await pick(cassette)(url, { method: 'POST', ...init })
  return { status: response.status, chunks: response.body }
}

/** For the clients that leave redirects to their caller. */
const following = (client) => async (url, init) => {
  const reply = await client(url, { method: 'POST', ...init })
  if (!reply.headers.location) return reply
  await read(reply)
  return following(client)(new URL(reply.headers.location, url).href, reply.status === 307 ? init : { method: 'GET' })
}

export const nodeHttp = following(async (url, { body, ...options }) => {
  const request = (url.startsWith('https') ? https : http).request(url, options).on('error', () => {})
  const [response] = await once(request.end(body), 'response')
  return { status: response.statusCode, headers: response.headers, chunks: response }
})

export const undiciRequest = following(async (url, options) => {
  const { statusCode, headers, body } = await undici.request(url, options)
  return { status: statusCode, headers, chunks: body }
})

const viaSdk = (sdk) => async (url, options) => {
  try {
    const headers = { 'content-type': 'text/plain', 'anthropic-version': null, ...options.headers }
    const response = await sdk.post(url, { ...options, headers }).asResponse()
    return { status: response.status, chunks: response.body }
  } catch (error) {
    if (!error.status) throw error
    return { status: error.status, chunks: [] }
  }
}

// Built at module scope, as apps do, so each keeps the fetch from before interception.
const settings = { apiKey: 'dummy', baseURL: 'http://127.0.0.1:9', maxRetries: 0 }
export const openai = new OpenAI(settings)
export const anthropic = new Anthropic(settings)

export const CLIENTS = {
  'global fetch': viaFetch(() => globalThis.fetch),
  'a fetch captured earlier': viaFetch(() => earlierFetch),
  'node:http': nodeHttp,
  undici: undiciRequest,
  'cassette.fetch': viaFetch((cassette) => cassette.fetch),
  openai: viaSdk(openai),
  '@anthropic-ai/sdk': viaSdk(anthropic),
}

/** Reads a reply to its end. `onChunk` is awaited after each chunk. */
export async function read({ status, chunks }, onChunk = (_count) => {}) {
  const parts = []
  let error: unknown
  try {
    for await (const chunk of chunks) await onChunk(parts.push(Buffer.from(chunk)))
  } catch (thrown) {
    error = thrown
  }
  const bytes = Buffer.concat(parts)
  return { status, bytes, text: String(bytes), parts: parts.map(String), error }
}

/** Posts `hi`, and gives the text of the reply. */
export const post = async (client, url, init = {}) => (await read(await client(url, { body: 'hi', ...init }))).text
