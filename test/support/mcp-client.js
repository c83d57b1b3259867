// A small MCP client, which keeps all that it hears.
import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'

export const MCP_SERVER = join(import.meta.dirname, 'mcp-server.js')

class Client extends EventEmitter {
  /** The server's notifications and requests, and its lines that are no messages. */
  heard = []
  #pending = new Map()
  #options

  constructor({ firstId = 0, idOf = (n) => n, version = '1.0.0', answer = () => 'yes', capabilities = {} } = {}) {
    super()
    this.#options = { idOf, version, answer, capabilities }
    this.nextId = firstId
  }

  async connect() {
    const { version, capabilities } = this.#options
    await this.request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities,
      clientInfo: { name: 'a', version },
    })
    await this.send({ method: 'notifications/initialized' })
    return this
  }

  /** The promise has the request's `id`. */
  request(method, params) {
    const id = this.#options.idOf(this.nextId++)
    const { promise, ...settle } = Promise.withResolvers()
    this.#pending.set(id, settle)
    this.send({
      id,
      method,
      params: params?.name === 'count' ? { ...params, _meta: { progressToken: id } } : params,
    }).catch(settle.reject)
    return Object.assign(promise, { id })
  }

  async call(name, args = {}) {
    return (await this.request('tools/call', { name, arguments: args })).content[0].text
  }

  async hear(method) {
    const find = () => this.heard.find((it) => it.method === method)
    while (!find()) await once(this, 'heard')
    return find()
  }

  async receive(line) {
    const message = line.includes('"jsonrpc"') ? JSON.parse(line) : line
    const { id, method, result, error } = message
    if (this.#pending.has(id) && !method) {
      return error ? this.#pending.get(id).reject(new Error(error.message)) : this.#pending.get(id).resolve(result)
    }
    this.heard.push(message)
    this.emit('heard')
    if (method && id !== undefined)
      await this.send({ id, result: { text: await this.#options.answer() } }).catch(() => {})
  }

  failAll(error) {
    for (const { reject } of this.#pending.values()) reject(error)
  }
}

const textOf = (message) => JSON.stringify({ jsonrpc: '2.0', ...message })

/** Like the official clients, it gives the server little of its own environment. */
export function overStdio({ command, args, env }, options) {
  const client = new Client(options)
  const child = spawn(command, args, { env: { PATH: process.env.PATH, ...env } })
  let stderr = ''
  child.stderr.on('data', (text) => {
    stderr += text
  })
  child.stdin.on('error', () => {})
  createInterface(child.stdout).on('line', (line) => client.receive(line))
  const exited = once(child, 'close').then(([code]) => {
    client.failAll(new Error(`The server exited with ${code}. ${stderr}`))
    return { code, stderr }
  })
  const send = async (message) => void child.stdin.write(`${textOf(message)}\n`)
  return Object.assign(client, { child, exited, send, close: () => child.stdin.end() && exited }).connect()
}

export async function overHttp(url, options) {
  const [client, left] = [new Client(options), new AbortController()]
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
  const exchange = async (init) => {
    const response = await fetch(url, { ...init, headers, signal: left.signal })
    if (!response.ok) throw new Error(await response.text())
    headers['mcp-session-id'] = response.headers.get('mcp-session-id') ?? headers['mcp-session-id']
    if (response.status === 202) return response.body.cancel()
    if (response.headers.get('content-type') === 'application/json') return client.receive(await response.text())
    createInterface(Readable.from(response.body ?? []))
      .on('line', (line) => line.startsWith('data: ') && client.receive(line.slice('data: '.length)))
      .on('error', () => {})
  }
  const send = (message) => exchange({ method: 'POST', body: textOf(message) })
  await Object.assign(client, { send, close: () => left.abort() }).connect()
  await exchange({ method: 'GET' })
  return client
}
