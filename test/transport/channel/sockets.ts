import http from 'node:http'
import https from 'node:https'
import { join } from 'node:path'
import { WebSocketServer, WebSocket as Ws } from 'ws'
import { withCassette } from '../../../src/index.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { listen } from '../servers.ts'

export const newPath = () => join(tempDir(), 'socket.yaml')

/** A WebSocket server that calls `onConnection(socket, request)`. */
export async function socketServer(onConnection, { tls = undefined, ...options } = {}) {
  const server = tls ? https.createServer(tls) : http.createServer()
  new WebSocketServer({ server, ...options }).on('connection', (socket, request) => {
    socket.on('error', () => {})
    onConnection(socket, request)
  })
  return listen(server, tls ? 'wss' : 'ws')
}

/** One that answers each text with what `answer(text, socket)` gives: strings, buffers, or objects for JSON. */
export const answering = (answer, options = {}) =>
  socketServer((socket) => {
    socket.on('message', async (data) => {
      for (const it of (await answer(String(data), socket)) ?? [])
        socket.send(typeof it === 'string' || Buffer.isBuffer(it) ? it : JSON.stringify(it))
    })
  }, options)

export const CLIENTS = { ws: Ws, global: WebSocket }

/** An open socket. `seen` has all that it has got, and `until(n)` waits for so many. Closing counts as one. */
export async function connect(url, { Client = Ws, protocols = [], ...options } = {}) {
  const socket = Client === Ws ? new Ws(url, protocols, options) : new Client(url, protocols)
  socket.binaryType = 'arraybuffer'
  const seen = []
  let notify = () => {}
  const note = (it) => notify(seen.push(it))
  socket.onmessage = ({ data }) => note(typeof data === 'string' ? data : [...new Uint8Array(data)])
  socket.onclose = ({ code, reason }) => note({ code, reason })
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: (it) => reject(it.error) }))
  const until = async (count = Infinity) => {
    while (seen.length < count && !seen.at(-1)?.code) await new Promise((resolve) => (notify = resolve))
    return [...seen]
  }
  const send = (it) => socket.send(typeof it === 'string' || Buffer.isBuffer(it) ? it : JSON.stringify(it))
  return { socket, seen, until, send }
}

/** Runs `agent` under a cassette that captures loopback too. */
export const under = (path, mode, agent, options = {}) =>
  withCassette(path, { mode, capture: () => true, ...options }, agent)

/** Records `agent`, stops the server, and replays it. Gives both results. */
export async function recordAndReplay(server, agent, options = {}) {
  const path = newPath()
  const recorded = await under(path, 'record', agent, options)
  await (server.stop ?? server.close)()
  return { path, recorded, replayed: await under(path, 'replay', agent, options) }
}
