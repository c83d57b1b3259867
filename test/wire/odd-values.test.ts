// A member of a type or a size that no vendor sends must not cost a recording. test/stress searches for more of these.
import { expect, test } from 'vitest'
import { diffReports } from '../../src/index.ts'
import { respool } from '../support/respool.ts'
import { stubbed } from '../support/stubbed.ts'

const BIG = '12345678901234567890'
const DEEP = `${'['.repeat(20_000)}${']'.repeat(20_000)}`
const CALL = `{"index":0,"id":"${'a'.repeat(40_000)}","function":{"name":"f","arguments":"{}"}}`

test.for([
  ['deep JSON', '/v1/responses', '{}', `{"type":"response.output_text.delta","output_index":${DEEP},"delta":"a"}`],
  ['a big integer for a role', '/v1/responses', `{"input":[{"id":"i","role":${BIG}}]}`, '{}'],
  ['a big integer for an index', '/v1beta/interactions', '{}', `{"index":${BIG},"delta":{"arguments":"{"}}`],
  [
    'a big integer for a method',
    '/mcp',
    '{"jsonrpc":"2.0","id":1,"method":"tools/list"}',
    `{"jsonrpc":"2.0","method":${BIG}}`,
  ],
  [
    'a long id',
    '/v1/chat/completions',
    '{}',
    `{"choices":[{"delta":{"tool_calls":[${CALL}]},"finish_reason":"stop"}]}`,
  ],
])('traffic with %s is recorded, replayed, compared and shown', async ([, route, body, event]) => {
  const { path, record, replay } = stubbed()
  const stream = `data: ${event}\n\n`
  const agent = async ({ post, cassette }) => {
    expect(await (await post(body, `https://api.example${route}`)).text()).toBe(stream)
    return cassette.report()
  }
  const report = await record([new Response(stream, { headers: { 'content-type': 'text/event-stream' } })], agent)
  expect(diffReports(report, await replay(agent))).toEqual([])
  expect(await respool(['show', path])).toMatchObject({ code: 0 })
})
