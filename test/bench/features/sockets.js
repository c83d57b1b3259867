// A Realtime WebSocket. The floor is the loopback server that the cassette was recorded from.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { on, once } from 'node:events'
import { join } from 'node:path'
import { WebSocket, WebSocketServer } from 'ws'
import { withCassette } from '../../../dist/index.js'

const deltaOf = (i) => ({ type: 'response.output_text.delta', event_id: `event_${i}`, delta: ` word${i % 50}` })

/** The client sends `before(turn)` ahead of each request for a response, which has so many deltas. */
async function session(dir, { turns = 1, deltas = 1, before = () => [] }) {
  const reply = [...Array.from({ length: deltas }, (_, i) => deltaOf(i)), { type: 'response.done', response: {} }].map(
    (event) => JSON.stringify(event),
  )
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) => {
    socket.send('{"type":"session.created","session":{}}')
    socket.on('message', (data) => {
      if (JSON.parse(data).type === 'response.create') for (const event of reply) socket.send(event)
    })
  })
  await once(server, 'listening')

  const sent = Array.from({ length: turns }, (_, i) => [...before(i), { type: 'response.create' }])
  async function floor() {
    const socket = new WebSocket(`ws://127.0.0.1:${server.address().port}/v1/realtime?model=m`)
    const messages = on(socket, 'message')
    await messages.next()
    for (const turn of sent) {
      for (const message of turn) socket.send(JSON.stringify(message))
      for (const event of reply) assert.equal(String((await messages.next()).value[0]), event)
    }
    socket.close()
    await once(socket, 'close')
  }
  await withCassette(join(dir, 'run.yaml'), { mode: 'record' }, floor)
  return { respool: () => withCassette(join(dir, 'run.yaml'), {}, floor), floor, close: () => server.close() }
}

const item = (turn) => ({
  type: 'conversation.item.create',
  item: { type: 'message', role: 'user', content: [{ type: 'input_text', text: `Question ${turn}` }] },
})

/** A message for each tenth of a second, at 24 kHz and 16 bits. */
const audio = (seconds) =>
  Array.from({ length: seconds * 10 }, () => ({
    type: 'input_audio_buffer.append',
    audio: randomBytes(4800).toString('base64'),
  }))

export const MEASURES = [
  {
    label: (n) => `A WebSocket reply of ${n.toLocaleString('en')} messages`,
    sizes: [2000, 20_000],
    prepare: (deltas, dir) => session(dir, { deltas }),
  },
  {
    label: (n) => `A WebSocket with ${n} turns of 10 messages`,
    sizes: [50, 500],
    prepare: (turns, dir) => session(dir, { turns, deltas: 7, before: (turn) => [item(turn)] }),
  },
  {
    label: (n) => `A WebSocket that is sent ${n} seconds of audio`,
    sizes: [30, 300],
    prepare: (seconds, dir) => session(dir, { before: () => audio(seconds) }),
  },
]
