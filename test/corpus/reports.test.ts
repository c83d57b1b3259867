import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { modelCallsOf } from '../../src/report/calls/model-calls.ts'
import { cacheBreaksIn } from '../../src/report/conversations/cache-breaks.ts'
import { diffReports } from '../../src/report/diff/diff-reports.ts'
import { brokenInvariants } from '../../src/report/schema/invariants.ts'
import { formatReport, parseReport } from '../../src/report/schema/parse-report.ts'
import { splitBody } from '../../src/wire/framing/body-splitter.ts'
import { bodyBytes, CORPUS, conversations, exchanges } from './corpus.ts'

const reportText = (name) => readFileSync(join(CORPUS, '../reports', `${name}.json`), 'utf8')

test.each(['oldest-provider-key', 'before-context-usage', 'current-reconstructed'])(
  '%s parses and rewrites',
  (name) => {
    const report = parseReport(reportText(name))
    const { provider, ...written } = JSON.parse(reportText(name))
    expect(JSON.parse(formatReport(report))).toMatchObject({ ...written, api_schema: 'anthropic' })
    expect(parseReport(formatReport(report))).toStrictEqual(report)
    expect(diffReports(report, parseReport(reportText('current-reconstructed')))).toEqual([])
    expect(brokenInvariants(report)).toEqual([])
  },
)

test('the current form is rewritten byte for byte', () => {
  const text = reportText('current-reconstructed')
  expect(formatReport(parseReport(text))).toBe(`${text.trimEnd()}\n`)
})

const exchangeOf = ({ request, response }) => ({
  request: { method: request.method, url: request.url, json: request.body },
  response: {
    status: response.status,
    headers: response.headers,
    frames: splitBody(response.headers['content-type'], bodyBytes(response), true),
    delays: null,
    end: 'complete',
  },
})

/** The tool results in a request's body, read here without the product's wires. */
function sentResults({ messages, input, contents }) {
  const text = (content) => (Array.isArray(content) ? content.map((part) => part.text ?? part.json) : [content])[0]
  return (messages ?? input ?? contents).flatMap((message) => {
    if (message.role === 'tool') return [{ id: message.tool_call_id, output: text(message.content) }]
    if (message.type === 'function_call_output') return [{ id: message.call_id, output: text(message.output) }]
    return [message.content ?? message.parts ?? []].flat().flatMap((part) => {
      if (part.type === 'tool_result') return [{ id: part.tool_use_id, output: text(part.content) }]
      if (part.toolResult) return [{ id: part.toolResult.toolUseId, output: text(part.toolResult.content) }]
      const response = (part.functionResponse ?? part.function_response)?.response
      return response ? [{ output: response.output ?? response }] : []
    })
  })
}

test('reading a history a stretch at a time gives what reading it whole does', () => {
  const calls = modelCallsOf(exchanges().map(exchangeOf))
  expect(calls.length).toBeGreaterThan(100)
  for (const { wire, request, exchange } of calls) {
    expect(request).toEqual(wire.readRequest(new URL(exchange.request.url), exchange.request.json))
  }
})

test.each(exchanges())('$id never passes for an idle run', async (exchange) => {
  const report = await reportOf([exchangeOf(exchange)])
  expect([report.status, report.turns]).not.toEqual(['completed', 0])
  expect(brokenInvariants(report)).toEqual([])
})

test('the corpus has its 26 conversations', () => expect(conversations()).toHaveLength(26))

test('no conversation of a real client breaks its cached prefix', () => {
  const found = conversations().flatMap(({ id, exchanges }) =>
    cacheBreaksIn(modelCallsOf(exchanges.map(exchangeOf))).map(({ blocks, at }) => [id, blocks[0][at], blocks[1][at]]),
  )
  expect(found).toEqual([])
})

test.each(conversations())('$id gives the right Report', async ({ wire, exchanges }) => {
  const report = await reportOf(exchanges.map(exchangeOf))
  const replies = exchanges.map((exchange) => exchange.expected)
  const last = replies.at(-1)
  const answered = last.tool_calls.length === 0
  expect(report).toMatchObject({
    status: answered ? 'completed' : 'max_turns',
    api_schema: wire,
    turns: replies.length,
    final_message: answered ? last.text : null,
    stop_reason: answered ? 'end_turn' : 'tool_use',
    conversations: [],
  })

  const sent = sentResults(exchanges.at(-1).request.body)
  const calls = replies.flatMap((reply) => reply.tool_calls)
  expect(report.tool_calls.map(({ kind, ...call }) => call)).toEqual(
    calls.map(({ id, name, arguments: args }, i) => {
      // Some harnesses give the calls ids of their own.
      const result = sent.find((it) => it.id === id) ?? sent[i]
      return { id: id ?? expect.any(String), name, args, ok: result !== undefined, output: result?.output ?? null }
    }),
  )
  expect(sent).toHaveLength(calls.length - last.tool_calls.length)

  const totals = (usage) => [
    usage.input_tokens + usage.cache_read_tokens + usage.cache_creation_tokens,
    usage.output_tokens,
  ]
  const sum = (list) =>
    ['prompt_tokens', 'completion_tokens'].map((key) => list.reduce((n, it) => n + (it.usage?.[key] ?? 0), 0))
  expect(totals(report.usage)).toEqual(sum(replies))
  expect(totals(report.context_usage)).toEqual(sum([last]))
  expect(brokenInvariants(report)).toEqual([])
})
