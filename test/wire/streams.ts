import { onTestFinished } from 'vitest'
import { parseJson } from '../../src/core/json/values.ts'
import { readCompletion } from '../../src/wire/reply/read-reply.ts'
import { startScriptedServer } from '../../src/wire/scripted/server.ts'

export const SSE = { 'content-type': 'text/event-stream' }

export const sseText = (events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('')

/** The completion of these events, or the error. */
export const readEvents = (wire, events) =>
  readCompletion(wire, new Response(sseText(events), { headers: SSE })).catch((error) => error)

export const chatChunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })

export const request = (members = {}) => ({
  model: 'm',
  system: null,
  messages: [],
  tools: [],
  stream: false,
  outputSchema: null,
  previous: null,
  options: {},
  ...members,
})

export const write = (wire, members, baseUrl = wire.client.baseUrl) =>
  wire.writeRequest(request(members), { baseUrl, apiKey: 'dummy' })

/** The messages of the next request, when this completion and these tool results are sent back. */
export function sentBack(wire, { text, tool_calls, native }, results = []) {
  const answer = results.length > 0 ? [{ role: 'tool', results }] : []
  const { body } = write(wire, { messages: [{ role: 'assistant', content: text, tool_calls, native }, ...answer] })
  return parseJson(JSON.stringify(body)).messages
}

/** The text that each channel's fragments spell, in order of first appearance. */
export function channelTexts(wire, events) {
  const texts = new Map()
  for (const event of events) {
    for (const { channel, path } of wire.fragments(event, null)) {
      texts.set(channel, (texts.get(channel) ?? '') + path.reduce((value, step) => value[step], event))
    }
  }
  return [...texts.values()]
}

export async function serve(script, options) {
  const server = await startScriptedServer(script, options)
  onTestFinished(() => server.close())
  return server
}
