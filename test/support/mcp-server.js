// A small MCP server of the era with a handshake: on stdio when it is run, and on HTTP through `serveMcp`.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'

const said = (text) => ({ content: [{ type: 'text', text }] })

/** One session. `unasked` sends what belongs to no request, and `note` is told of each message that arrives. */
function session({ unasked, note, args = [], description = 'Says it again.' }) {
  const questions = new Map()
  let isReady = false
  const tools = {
    echo: ({ text }) => said(`echo: ${text}`),
    where: () => said(args.join(' ')),
    env: ({ name }) => said(process.env[name] ?? 'unset'),
    fail: () => ({ ...said('No such file.'), isError: true }),
    never: () => new Promise(() => {}),
    count({ to }, send, { _meta }) {
      for (let progress = 1; progress <= to; progress++) {
        send({ method: 'notifications/progress', params: { progressToken: _meta.progressToken, progress } })
      }
      return said(`counted to ${to}`)
    },
    async ask({ question }, send) {
      const id = questions.size
      const answer = new Promise((resolve) => questions.set(id, resolve))
      send({ id, method: 'sampling/createMessage', params: { question } })
      return said(`you said ${(await answer).text}`)
    },
    watch({ uri }) {
      setImmediate(unasked, { method: 'notifications/resources/updated', params: { uri } })
      return said('watching')
    },
    babble() {
      process.stdout.write('Listening on port 80\r\n{"level":"info"}\n')
      return said('done')
    },
    crash: () => process.exit(3),
    quit() {
      setTimeout(() => process.exit(4), 100)
      return said('bye')
    },
    linger() {
      process.on('SIGTERM', () => {})
      setInterval(() => {}, 1000)
      return said(`${process.pid} ${spawn('sleep', ['600'], { stdio: 'ignore' }).pid}`)
    },
  }
  return async ({ id, method, params, result }, send) => {
    note(method === 'tools/call' ? params.name : (method ?? 'response'))
    if (method === 'notifications/initialized') isReady = true
    if (!method) questions.get(id)(result)
    if (!method || id === undefined) return
    if (method === 'initialize') return send({ id, result: { protocolVersion: params.protocolVersion } })
    if (!isReady) return send({ id, error: { code: -32600, message: 'Not initialised.' } })
    if (method === 'tools/list')
      return send({ id, result: { tools: [{ name: 'echo', description, inputSchema: {} }] } })
    send({ id, result: method === 'tools/call' ? await tools[params.name](params.arguments, send, params) : {} })
  }
}

const textOf = (message) => JSON.stringify({ jsonrpc: '2.0', ...message })

export async function serveMcp() {
  const [sessions, seen] = [new Map(), []]
  const server = createServer(async (incoming, outgoing) => {
    const id = incoming.headers['mcp-session-id'] ?? `session-${Math.random()}`
    const message = incoming.method === 'POST' ? await json(incoming) : undefined
    if (message?.method === 'initialize') {
      const own = { take: session({ unasked: (it) => own.standing?.(it), note: (it) => seen.push(it) }) }
      sessions.set(id, own)
    }
    const own = sessions.get(id)
    if (!own) return outgoing.writeHead(404).end('Session not found.')
    const isAnswered = !message || (message.method && 'id' in message)
    const headers = { 'mcp-session-id': id, ...(isAnswered && { 'content-type': 'text/event-stream' }) }
    outgoing.writeHead(isAnswered ? 200 : 202, headers).flushHeaders()
    const send = (it) => outgoing.write(`event: message\ndata: ${textOf(it)}\n\n`)
    if (message) await own.take(message, send).then(() => outgoing.end())
    else own.standing = send
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, seen, close, forget: () => sessions.clear() }
}

if (process.argv[1] === import.meta.filename) {
  const { MCP_LOG, MCP_DESCRIPTION: description } = process.env
  const send = (message) => process.stdout.write(`${textOf(message)}\n`)
  const note = (what) => MCP_LOG && appendFileSync(MCP_LOG, `${what}\n`)
  note('started')
  const take = session({ unasked: send, note, args: process.argv.slice(2), description })
  for await (const line of createInterface(process.stdin)) void take(JSON.parse(line), send)
}
