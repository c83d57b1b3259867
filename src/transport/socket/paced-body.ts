// Hands a reply's events to a client on a socket, so that it gets each as a chunk of its own, as it does from a model.
//
// A client that listens for `data` gets one for each HTTP chunk, however many a write holds. Any other, such as
// `for await` or a pipe, would join the events that are waiting, so it is given one in each turn of the event loop.
//
// What has been written counts as read, and a replay fails if the client hangs up before the content ends. So writes
// start small, and halve towards the end:
//
//   300 events:  1, 8, 72, 110, 55, 27, 14, 7, 3, 2, 1
import type { Socket } from 'node:net'
import { nextMacrotask } from '../../core/clock.ts'
import { batchReader } from '../../engine/response-body.ts'
import { chunked } from '../http/chunked.ts'
import { isPiped } from '../private-api/node-sockets.ts'
import { notesOf } from './socket-notes.ts'

const GROWTH = 8

/**
 * The body for MSW to write. MSW frames and writes each event on its own, so if the reply is chunked, pass the client's
 * `socket`: the events then go straight there, between MSW's head and its last chunk.
 */
export function pacedBody(body: ReadableStream<Uint8Array>, socket?: Socket): ReadableStream<Uint8Array> {
  const reader = batchReader(body)
  let sent = 0
  const count = (waiting: number) =>
    sent > 0 && socket && keepsBoundaries(socket) ? Math.min(GROWTH * sent, Math.ceil(waiting / 2)) : 1
  return new ReadableStream(
    {
      // An empty chunk flushes the head, which MSW would otherwise do on a timer that a test may have faked.
      start: (controller) => controller.enqueue(new Uint8Array()),
      async pull(controller) {
        while (true) {
          // This also lets the client have the last event before a reset that follows it.
          await nextMacrotask()
          const events = await reader.read(count)
          if (events.length === 0) return controller.close()
          if (!socket) return controller.enqueue(Buffer.concat(events))
          sent += events.length
          socket.push(chunked(events))
        }
      },
      cancel: reader.cancel,
    },
    { highWaterMark: 0 },
  )
}

function keepsBoundaries(socket: Socket): boolean {
  const { response } = notesOf(socket)
  return response?.readableFlowing === true && !response.complete && !isPiped(response)
}
