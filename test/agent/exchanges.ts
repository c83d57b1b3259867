// Builds recorded exchanges by hand, on any wire.
import { expect } from 'vitest'
import { modelRequest } from '../../src/agent/providers/model-request.ts'
import { reportOf } from '../../src/agent/report-of.ts'
import { brokenInvariants } from '../../src/report/schema/invariants.ts'
import { wireNamed } from '../../src/wire/registry.ts'
import { encodeReply } from '../../src/wire/scripted/replies.ts'

export const user = (content) => ({ role: 'user', content })
export const said = (content) => ({ role: 'assistant', content })
export const asks = (id, name = 'f', args = {}) => ({ toolCalls: [{ id, name, arguments: args }] })
/** A reply as a harness echoes it, and its results. */
export const answered = (reply, ...outputs) => [
  { role: 'assistant', content: null, tool_calls: reply.toolCalls },
  { role: 'tool', results: reply.toolCalls.map(({ id, name }, i) => ({ id, name, ok: true, content: outputs[i] })) },
]
export const failure = (status) => ({ error: { status, message: `Failed with ${status}` } })

export function exchange(messages, reply, { wire: name = 'openai-chat', end = 'complete', ...more } = {}) {
  const wire = wireNamed(name)
  const request = { ...modelRequest({ messages }, { model: 'm' }), ...more }
  const { url, body } = wire.writeRequest(request, { baseUrl: 'http://127.0.0.1/v1', apiKey: undefined })
  const encoded = encodeReply(wire, reply, { url, stream: true })
  return {
    request: { method: 'POST', url, json: body },
    response: { ...encoded, delays: encoded.frames.map(() => 7), end },
  }
}

/** The exchanges of an agent that makes one call and then answers. */
export const agent = (prompt, reply, output, answer, more = {}) => [
  exchange([user(prompt)], reply, more),
  exchange([user(prompt), ...answered(reply, output)], answer, more),
]

/** Each conversation as `status turns outputs answer`. */
export async function outline(exchanges) {
  const report = await reportOf(exchanges)
  expect(brokenInvariants(report)).toEqual([])
  return [report, ...report.conversations].map(
    (run) => `${run.status} ${run.turns} [${run.tool_calls.map((call) => call.output)}] ${run.final_message}`,
  )
}
