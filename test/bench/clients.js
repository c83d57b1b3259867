// How a test consumes the replies. Each client gives `(origin, afterTurn?) => results`, to be checked after the timing.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { request } from 'node:http'
import { eventsOf, requestsOf } from './workloads.js'

const HEADERS = { 'content-type': 'application/json', authorization: 'Bearer test' }

/** Without `keep` it drops each chunk, as a parser does, and gives nothing to check. */
export function fetchClient(talk, { keep = true } = {}) {
  const bodies = requestsOf(talk).map((body) => JSON.stringify(body))
  return async (origin, afterTurn) => {
    const replies = []
    for (const body of bodies) {
      const response = await fetch(`${origin}/v1/chat/completions`, { method: 'POST', headers: HEADERS, body })
      const chunks = []
      for await (const chunk of response.body) if (keep) chunks.push(chunk)
      replies.push(chunks)
      afterTurn?.()
    }
    return replies
  }
}

const overHttp = (chunksOf) => (talk) => {
  const bodies = requestsOf(talk).map((body) => JSON.stringify(body))
  return async (origin) => {
    const replies = []
    for (const body of bodies) {
      const sent = request(`${origin}/v1/chat/completions`, { method: 'POST', headers: HEADERS }).end(body)
      replies.push(await new Promise((read, fail) => sent.on('response', (it) => read(chunksOf(it))).on('error', fail)))
    }
    return replies
  }
}

export const httpClient = overHttp(async (response) => {
  const chunks = []
  await once(
    response.on('data', (chunk) => chunks.push(chunk)),
    'end',
  )
  return chunks
})

export const iteratingHttpClient = overHttp((response) => Array.fromAsync(response))

export async function sdkClient(talk) {
  const { default: OpenAI } = await import('openai')
  const bodies = requestsOf(talk)
  return async (origin) => {
    const client = new OpenAI({ apiKey: 'test', baseURL: `${origin}/v1` })
    const replies = []
    for (const body of bodies) {
      let text = ''
      for await (const chunk of await client.chat.completions.create(body))
        text += chunk.choices[0]?.delta.content ?? ''
      replies.push(text)
    }
    return replies
  }
}

const recorded = new WeakMap()

/** Throws unless the replies are the recorded bytes, or where that cannot be asked, the recorded text. */
export function check(talk, replies, exact = true) {
  assert.equal(replies.length, talk.turns.length)
  for (const [i, turn] of talk.turns.entries()) {
    const reply = replies[i]
    if (typeof reply === 'string' || !exact) {
      const text = typeof reply === 'string' ? reply : textOf(Buffer.concat(reply).toString())
      assert.ok(text === turn.deltas.join(''), `The text of turn ${i + 1} is wrong.`)
      continue
    }
    // Compared in place, so that the check leaves no garbage for the next replay to collect.
    if (!recorded.has(turn)) recorded.set(turn, Buffer.from(eventsOf(turn).join('')))
    const bytes = recorded.get(turn)
    const end = reply.reduce(
      (at, chunk) =>
        at >= 0 && bytes.compare(chunk, 0, chunk.length, at, at + chunk.length) === 0 ? at + chunk.length : -1,
      0,
    )
    assert.equal(end, bytes.length, `The bytes of turn ${i + 1} are wrong.`)
  }
}

const textOf = (body) =>
  [...body.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data).choices[0]?.delta.content ?? '').join('')
