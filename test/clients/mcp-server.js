// A server on version 2 of the MCP SDK. With PORT it serves HTTP, and with BROKEN it shows that it was started.
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

if (process.env.BROKEN) process.exit(9)

const said = (text) => ({ content: [{ type: 'text', text }] })

function build() {
  const server = new McpServer({ name: 'travel', version: '1.0.0' })
  server.registerTool('weather', { inputSchema: z.object({ city: z.string() }) }, async ({ city }, { mcpReq }) => {
    const { progressToken } = mcpReq._meta
    await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress: 1 } })
    await sleep(50)
    return said(`Rain in ${city}.`)
  })
  server.registerTool('book', { inputSchema: z.object({}) }, (_, { mcpReq }) => {
    if (acceptedContent(mcpReq.inputResponses, 'confirm')?.sure) return said('Booked.')
    const requestedSchema = { type: 'object', properties: { sure: { type: 'boolean' } } }
    return inputRequired({ inputRequests: { confirm: inputRequired.elicit({ message: 'Sure?', requestedSchema }) } })
  })
  server.registerTool('grow', { inputSchema: z.object({}) }, () => {
    server.registerTool('new', {}, () => said('New.'))
    return said('Grown.')
  })
  return server
}

if (process.env.PORT) {
  const handler = createMcpHandler(build)
  createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming
    const body = method === 'POST' ? await buffer(incoming) : undefined
    const response = await handler.fetch(new Request(`http://${headers.host}${url}`, { method, headers, body }))
    outgoing.writeHead(response.status, Object.fromEntries(response.headers))
    for await (const chunk of response.body ?? []) outgoing.write(chunk)
    outgoing.end()
  }).listen(Number(process.env.PORT), '127.0.0.1', () => console.error('listening'))
} else serveStdio(build)
