import { eventsOf } from '../workloads.js'

const replies = new Map()

/** A `fetch` that gives bytes from memory, in the chunks that `chunksOf` cuts a reply's events into. */
export const fromMemory =
  (chunksOf) =>
  ({ talk, origin }, run) => {
    if (!replies.has(talk))
      replies.set(
        talk,
        talk.turns.map((turn) => chunksOf(eventsOf(turn)).map((text) => Buffer.from(text))),
      )
    let turn = 0
    globalThis.fetch = async () => {
      const chunks = replies.get(talk)[turn++]
      let next = 0
      const pull = (controller) => {
        for (const end = Math.min(next + 64, chunks.length); next < end; ) controller.enqueue(chunks[next++])
        if (next === chunks.length) controller.close()
      }
      return new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'text/event-stream' } })
    }
    return run(origin)
  }

export const replay = fromMemory((events) => [events.join('')])
