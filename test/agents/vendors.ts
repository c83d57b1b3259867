// A stand-in for Anthropic and OpenAI, all on loopback. Codex and pi have their vendor's host built in, so it is also
// the HTTPS proxy that respool is told to go through. It answers for their hosts, and refuses every other.

import { writeFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import { startScriptedServer } from '../../src/index.ts'
import { tempDir } from '../support/temp-dir.ts'
import { certificate, listen } from '../transport/servers.ts'

const HOSTS = ['api.anthropic.com', 'api.openai.com', 'chatgpt.com']

/** Codex's tool takes free text, and a scripted server calls only functions. */
const withCustomToolCalls = (events) =>
  events
    .replaceAll('function_call_arguments', 'custom_tool_call_input')
    .replaceAll('"function_call"', '"custom_tool_call"')
    .replaceAll('"arguments":', '"input":')

/** Joins a client's socket to one of the scripted server's. */
const relayTo = (model) => (client, request) => {
  const server = new WebSocket(model.url + request.url).on('error', () => client.terminate())
  const opened = new Promise((resolve) => server.on('open', resolve))
  client.on('message', (data) => opened.then(() => server.send(String(data)))).on('close', () => server.terminate())
  server.on('message', (data) => client.send(withCustomToolCalls(String(data))))
}

/**
 * Gives the variables that lead to it, and a way to stop it before the test ends.
 * With `sockets` it takes model calls only over WebSocket, and otherwise only over HTTP.
 */
export async function startVendors(script, { sockets = false } = {}) {
  const model = await startScriptedServer(script)
  onTestFinished(model.close)
  async function forward(request, response) {
    // Codex also asks for lists of models and plugins, and does without them.
    if (sockets || request.method !== 'POST') return response.writeHead(404).end()
    const reply = await fetch(model.url + request.url, { method: 'POST', body: await buffer(request) })
    const text = await reply.text()
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') })
    response.end(request.url.endsWith('/responses') ? withCustomToolCalls(text) : text)
  }

  const identity = certificate(HOSTS.map((host) => `DNS:${host}`).join())
  const secure = https.createServer(identity, forward)
  if (sockets) new WebSocketServer({ server: secure }).on('connection', relayTo(model))
  const proxy = http.createServer().on('connect', ({ url }, socket) => {
    socket.on('error', () => socket.destroy())
    if (!HOSTS.includes(url.replace(/:443$/, ''))) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    secure.emit('connection', socket)
  })
  const trusted = join(tempDir(), 'vendors.pem')
  writeFileSync(trusted, identity.cert)
  const tunnels = await listen(proxy)
  const env = {
    ANTHROPIC_BASE_URL: model.baseUrl('anthropic'),
    OPENAI_BASE_URL: model.baseUrl('openai-responses'),
    HTTPS_PROXY: tunnels.origin,
    NO_PROXY: '127.0.0.1',
    NODE_EXTRA_CA_CERTS: trusted,
  }
  return { env, stop: () => Promise.all([tunnels.stop(), model.close()]) }
}
