import { expect, test } from 'vitest'
import { isCaptured } from '../../../src/api/options.ts'
import { commandLineOf, serverNameOf } from '../../../src/wire/mcp/stdio.ts'
import { dispensableIn } from '../../../src/wire/mcp/traffic.ts'

const accept = 'application/json, text/event-stream'

test.for([
  [true, 'POST', { accept }, { jsonrpc: '2.0', id: 0, method: 'initialize', params: { protocolVersion: '1' } }],
  [true, 'POST', { accept, 'mcp-session-id': 'a' }, { jsonrpc: '2.0', id: 1, method: 'acme/custom' }],
  [true, 'GET', { accept: 'text/event-stream', 'mcp-protocol-version': '1' }],
  [true, 'DELETE', { 'mcp-session-id': 'a' }],
  [false, 'POST', { accept }, { jsonrpc: '2.0', id: 1, method: 'eth_blockNumber' }],
  [false, 'POST', { accept }, { question: 'Hello?' }],
  [false, 'GET', { accept: 'text/event-stream' }],
])('on loopback, captured is %s for a %s with %j', ([expected, method, headers, json]) => {
  const sent = { method, headers: () => new Headers(headers), body: () => ({ json }) }
  expect(isCaptured(new URL('http://localhost:3000/rpc'), {}, sent)).toBe(expected)
})

test.for([
  ['server-filesystem', 'npx -y @modelcontextprotocol/server-filesystem@1.2 /tmp/a'],
  ['server-everything', '/usr/bin/node /app/node_modules/@modelcontextprotocol/server-everything/dist/index.js'],
  ['weather', 'uv run C:\\servers\\Weather.py'],
  ['docker', 'docker run -i acme/wiki'],
  ['node', 'node dist/index.js'],
  ['node', 'node -e console.log(1)'],
])('%s names %s', ([name, line]) => {
  const [command, ...args] = line.split(' ')
  expect(serverNameOf(command, args)).toBe(name)
})

test('where a program or a package is installed is not compared', () => {
  expect(commandLineOf('/opt/node/bin/node', ['/ci/repo/node_modules/a/main.js', '/data'])).toEqual({
    command: 'node',
    args: ['node_modules/a/main.js', '/data'],
  })
})

test('a second read of a resource may go unused only if the first could be cached', () => {
  const read = (uri, ttlMs) => ({
    request: {
      method: 'POST',
      url: 'stdio://a',
      json: { jsonrpc: '2.0', id: 1, method: 'resources/read', params: { uri } },
    },
    response: { headers: {}, frames: [Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: 1, result: { ttlMs } }))] },
  })
  const reads = [read('a', 500), read('b', 0), read('a', 500), read('b', 0)]
  expect(dispensableIn(reads, () => false).map((it) => reads.indexOf(it))).toEqual([2])
})

test.for([
  ['the call in which the server asked', { asking: [0, 9], later: [10, 20], answer: [5, 5] }, false],
  ['a call that was under way when the server asked', { asking: [0, 9], later: [1, 20], answer: [15, 15] }, false],
  ['only a call that began after the server asked', { asking: [0, 9], later: [10, 20], answer: [15, 15] }, true],
])("a client's response was sent during %s", ([, spans, mayGoUnused]) => {
  const exchange = (span, sent, received) => ({
    span,
    request: { method: 'POST', url: 'stdio://a', json: { jsonrpc: '2.0', ...sent } },
    response: { headers: {}, frames: received ? [Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...received }))] : [] },
  })
  const exchanges = [
    exchange(spans.asking, { id: 1, method: 'tools/call' }, { id: 0, method: 'roots/list' }),
    exchange(spans.later, { id: 2, method: 'tools/call' }, { id: 2, result: {} }),
    exchange(spans.answer, { id: 0, result: { roots: [] } }),
  ]
  const dispensable = dispensableIn(exchanges, (other, it) => other.span[0] < it.span[1])
  expect(dispensable).toEqual(mayGoUnused ? [exchanges[2]] : [])
})
