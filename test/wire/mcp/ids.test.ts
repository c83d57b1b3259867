import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { sse } from '../../../src/wire/framing/text-framings.ts'
import { IdPairs, storedMessages, withoutIds } from '../../../src/wire/mcp/ids.ts'

const jsonrpc = '2.0'
const request = (id, progressToken = id) => ({
  jsonrpc,
  id,
  method: 'tools/call',
  params: { _meta: { progressToken } },
})
const live = (pairs, text) => Buffer.from(pairs.liveFrame(Buffer.from(text), sse)).toString()

test("the server's messages get this run's id and token, and no other byte changes", async () => {
  const id = fc.oneof(fc.nat(), fc.string())
  const frames = (requestId, token, data) =>
    [
      { jsonrpc, id: requestId, result: { data, id: data } },
      { jsonrpc, method: 'notifications/progress', params: { progressToken: token, data } },
      {
        jsonrpc,
        method: 'notifications/a',
        params: { _meta: { 'io.modelcontextprotocol/subscriptionId': requestId } },
      },
      [{ jsonrpc, error: { data }, id: requestId }],
    ].map((message) => `id: 7\r\ndata: ${JSON.stringify(message, null, 1).replaceAll('\n', '')}\r\n\r\n`)
  const property = fc.property(id, id, id, id, (oldId, oldToken, newId, newToken) => {
    const pairs = new IdPairs()
    pairs.add([request(oldId, oldToken)], [request(newId, newToken)])
    expect(frames(oldId, oldToken, oldId).map((it) => live(pairs, it))).toEqual(frames(newId, newToken, oldId))
  })
  await fc.assert(property, { seed: 1 })
})

test("a request of the server's keeps its own id, and data on several lines is mapped", () => {
  const pairs = new IdPairs()
  pairs.add([request(0)], [request(9)])
  const asking = 'data: {"jsonrpc":"2.0","id":0,"method":"roots/list"}\n\n'
  expect(live(pairs, asking)).toBe(asking)
  expect(live(pairs, 'data: {"jsonrpc":"2.0",\ndata: "id":0}\n\n')).toBe('data: {"jsonrpc":"2.0",\ndata: "id":9}\n\n')
})

test('each reply keeps its own pair when two recorded requests have one id', () => {
  const all = new IdPairs()
  const [first, second] = [new IdPairs(all), new IdPairs(all)]
  first.add([request(1)], [request(5)])
  second.add([request(1)], [request(6)])
  const result = 'data: {"jsonrpc":"2.0","id":1}\n\n'
  expect([first, second].map((pairs) => /\d(?=\})/.exec(live(pairs, result))[0])).toEqual(['5', '6'])
})

test("a tool's arguments are compared even where they are named like bookkeeping", () => {
  const compared = (args) => withoutIds(storedMessages({ ...request(1), params: { name: 'a', arguments: args } }))
  for (const of of [
    (id) => ({ id }),
    (version) => ({ clientInfo: { version } }),
    (it) => ({ _meta: { baggage: it } }),
  ]) {
    expect(compared(of('a'))).not.toEqual(compared(of('b')))
  }
})
