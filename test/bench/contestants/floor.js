// The floor answers from memory. It reads no file and compares no request.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { eventsOf } from '../workloads.js'

const HEADERS = { 'content-type': 'text/event-stream' }
const prepared = new WeakMap()

function repliesOf(talk) {
  if (!prepared.has(talk)) {
    const events = talk.turns.map((turn) => eventsOf(turn).map((text) => Buffer.from(text)))
    const chunked = (chunk) => `${chunk.length.toString(16)}\r\n${chunk}\r\n`
    const head = 'HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n'
    const messages = events.map((chunks) => Buffer.from(`${head}${chunks.map(chunked).join('')}0\r\n\r\n`))
    prepared.set(talk, { events, messages })
  }
  return prepared.get(talk)
}

/** A `fetch` that gives each event as a chunk with a buffer of its own, as a real one does. */
function fetchFromMemory(talk) {
  let turn = 0
  return async () => {
    const chunks = repliesOf(talk).events[turn++]
    let next = 0
    const pull = (controller) => {
      for (const end = Math.min(next + 64, chunks.length); next < end; )
        controller.enqueue(new Uint8Array(chunks[next++]))
      if (next === chunks.length) controller.close()
    }
    return new Response(new ReadableStream({ pull }), { headers: HEADERS })
  }
}

/** A loopback server that sends each reply in one write, with an HTTP chunk for each event. */
export async function serverFromMemory(talk) {
  let turn = 0
  const server = createServer((request, response) => {
    request.resume().on('end', () => {
      const { socket } = response
      response.detachSocket(socket)
      socket.write(repliesOf(talk).messages[turn++ % talk.turns.length])
    })
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${server.address().port}`
}

let server

export async function replay({ talk, origin, overSocket }, run) {
  if (overSocket) {
    server ??= await serverFromMemory(talk)
    return run(server)
  }
  globalThis.fetch = fetchFromMemory(talk)
  return run(origin)
}
