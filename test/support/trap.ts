import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'

/** A loopback server that stands for the network. It answers `real`, and notes each request that reaches it. */
export async function trap() {
  const reached = []
  const server = createServer((request, response) => {
    reached.push(`${request.method} ${request.url}`)
    response.end('real')
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, reached }
}
