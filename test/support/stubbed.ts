import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { openFor } from '../../src/api/open-cassette.ts'
import { withHeaders } from '../../src/engine/call.ts'
import { sessionOf } from '../../src/engine/session-of.ts'
import { httpProvider, scriptedResponse } from '../../src/index.ts'
import { fetchThrough } from '../../src/transport/fetch/fetch.ts'
import { tempDir } from './temp-dir.ts'

/**
 * A cassette in a new folder, with a function in place of the network, so that a test may name any host.
 * `use` gets `{ cassette, fetch, post, provider }`. A reply is a Response, or a scripted reply on `wire`.
 */
export function stubbed(wire = 'openai-chat') {
  const path = join(tempDir(), 'run.yaml')

  async function open({ test, ...options }, replies, use) {
    const cassette = await openFor({ test }, path, options)
    let turn = 0
    const upstream = async (call) => {
      const next = Array.isArray(replies) ? replies[turn++] : replies
      const reply = typeof next === 'function' ? await next(call) : next
      const encoding = { seed: crypto.randomUUID(), split: (text) => text.match(/.{1,3}/gsu) ?? [] }
      return reply instanceof Response ? reply : scriptedResponse(wire, reply, encoding)
    }
    const fetch = fetchThrough((call) =>
      sessionOf(cassette).handle(call, (_, headers) => upstream(withHeaders(call, headers))),
    )
    const post = (body, url = 'https://api.example/v1/things', headers = {}) =>
      fetch(url, { method: 'POST', headers, body: typeof body === 'string' ? body : JSON.stringify(body) })
    const provider = (settings) => httpProvider({ wire, model: 'm', fetch, ...settings })
    const result = await Promise.resolve()
      .then(() => use({ cassette, fetch, post, provider }))
      .catch(async (error) => {
        await cassette.discard()
        throw sessionOf(cassette).failure ?? error
      })
    await cassette.close()
    return result
  }

  return {
    path,
    text: () => readFileSync(path, 'utf8'),
    record: (replies, use, options) => open({ mode: 'record', ...options }, replies, use),
    update: (replies, use, options) => open({ mode: 'update', ...options }, replies, use),
    replay: (use, options) => open({ ...options }, () => Promise.reject(new Error('A replay went upstream.')), use),
  }
}

export const ok = () => Response.json({ ok: true })

/** The message of the error that a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('Expected a failure.')),
    (error) => error.message,
  )
