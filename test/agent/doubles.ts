import { onTestFinished, vi } from 'vitest'
import { httpProvider } from '../../src/agent/providers/http-provider.ts'
import { splitBody } from '../../src/wire/framing/body-splitter.ts'
import { startScriptedServer } from '../../src/wire/scripted/server.ts'

/** A provider that gives these completions in turn, and throws those that are errors. */
export const replying = (...replies) => ({
  complete: vi.fn(async (_request) => {
    const reply = replies.shift()
    if (reply instanceof Error) throw reply
    return reply
  }),
})

export const tool = (name, execute = (_args, _context): unknown => 'ok', more = {}) => ({
  name,
  description: name,
  parameters: { type: 'object' },
  execute: vi.fn(execute),
  ...more,
})

/** A provider on a scripted server, and the exchanges that pass between them. */
export async function served(wire, script, settings = {}) {
  const server = await startScriptedServer(script)
  onTestFinished(() => server.close())
  const exchanges = []
  const tapped = async (url, init) => {
    const response = await fetch(url, init)
    const headers = Object.fromEntries(response.headers)
    const frames = splitBody(headers['content-type'], await response.clone().bytes(), true)
    exchanges.push({
      request: { method: 'POST', url, json: JSON.parse(init.body) },
      response: { status: response.status, headers, frames, delays: null, end: 'complete' },
    })
    return response
  }
  const provider = httpProvider({ wire, baseUrl: server.baseUrl(wire), model: 'm-1', fetch: tapped, ...settings })
  return { provider, server, exchanges }
}
