// node flooded.js <flood> <cassette>: records a peer that never stops, and prints the error and the peak of memory.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { WebSocket, WebSocketServer } from 'ws'
import { withCassette } from '../../dist/index.js'

const [flood, path] = process.argv.slice(2)
const MEBIBYTE = Buffer.alloc(2 ** 20, 'x')

function pour(stream, chunk) {
  stream.on('error', () => {})
  const more = () => stream.destroyed || stream.write(chunk, (error) => error || setImmediate(more))
  more()
}

const server = createServer((request, response) => {
  request.resume()
  pour(response.writeHead(200, { 'content-type': 'text/event-stream' }), 'data: 1\n\n'.repeat(5000))
})
await once(server.listen(0, '127.0.0.1'), 'listening')
const host = `127.0.0.1:${server.address().port}`

/** The server writes these frames to the socket again and again. */
async function socketWith(frames, first = '') {
  new WebSocketServer({ server }).on('connection', (_, { socket }) => socket.write(first, () => pour(socket, frames)))
  await once(new WebSocket(`ws://${host}/talk`), 'close')
}

/** The server is a shell script. */
async function mcpWith(
  cassette,
  script,
  input = (stdin) => stdin.write('{"jsonrpc":"2.0","id":0,"method":"initialize"}\n'),
) {
  const { command, args } = await cassette.mcp({ command: 'sh', args: ['-c', script] })
  const bridge = spawn(command, args, {
    env: { PATH: process.env.PATH, NODE_OPTIONS: '--max-old-space-size=700' },
    stdio: ['pipe', 'ignore', 'inherit'],
  })
  input(bridge.stdin)
  await once(bridge, 'exit')
}

const FLOODS = {
  'events over HTTP': async () => (await fetch(`http://${host}/`)).body.pipeTo(new WritableStream()),
  'large socket messages': () => socketWith(Buffer.concat([Buffer.of(0x81, 127, 0, 0, 0, 0, 0, 16, 0, 0), MEBIBYTE])),
  'one socket message': () =>
    socketWith(Buffer.concat([Buffer.of(0, 127, 0, 0, 0, 0, 0, 16, 0, 0), MEBIBYTE]), Buffer.of(1, 1, 0x78)),
  "an MCP server's line": (cassette) => mcpWith(cassette, 'cat /dev/zero'),
  "an MCP client's line": (cassette) => mcpWith(cassette, 'cat', (stdin) => pour(stdin, MEBIBYTE)),
  'an MCP line that grows when escaped': (cassette) => mcpWith(cassette, 'head -c 100000000 /dev/zero; echo; cat'),
  async "a child's upload"() {
    const script = 'cat /dev/zero | curl -s -X POST -T - "$OPENAI_BASE_URL/chat/completions"'
    await once(spawn('sh', ['-c', script], { env: { ...process.env, OPENAI_BASE_URL: `http://${host}/v1` } }), 'exit')
  },
}

const swallowing = (cassette) => FLOODS[flood](cassette).catch(() => {})
const error = await withCassette(path, { mode: 'record', capture: () => true }, swallowing).catch((error) => error)
console.log(JSON.stringify({ error: error?.message, mebibytes: process.resourceUsage().maxRSS / 1024 }))
server.close().closeAllConnections()
