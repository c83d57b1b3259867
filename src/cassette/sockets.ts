// A socket's entries are cut wherever the client happened to speak. Two things have to be put together again before
// they are redacted one by one:
//
//   audio    SEND 640 bytes, SEND 640 bytes, SEND 640 bytes → "Hi"     becomes   SEND 1920 bytes → "Hi"
//   values   SEND a → "key sk-Zq", SEND b → "8x is"                    becomes   SEND a → "key sk-Zq8x", SEND b → " is"

import type { Json } from '../core/json/values.ts'
import { type Finder, winners } from '../values/edit/edits.ts'
import { rewriteFrames } from '../values/edit/rewrite-frames.ts'
import type { Occurrence } from '../values/kinds/kind.ts'
import type { RunValues } from '../values/run-values.ts'
import { sse } from '../wire/framing/text-framings.ts'
import { AudioMessage } from '../wire/sockets/audio.ts'
import { protocolOf } from '../wire/sockets/protocols.ts'
import { type Entry, type Exchange, exchangesOf } from './log.ts'

type Id = Entry['id']

/** A loose value, such as a time, could be made of two strings that only happen to follow each other. */
const mayBeHidden = ({ reach, loose }: Occurrence) => reach !== 'requests' && reach !== 'nowhere' && !loose

export class JoinedSockets {
  readonly #frames = new Map<Id, Uint8Array[]>()
  readonly #bodies = new Map<Id, Json>()
  readonly #absorbed = new Set<Id>()

  constructor(entries: readonly Entry[], values: RunValues) {
    const inTurn = exchangesOf({ entries }).filter(({ request }) => request.socket && !protocolOf(request)?.calls)
    const awaited = new Set<Id>(entries.flatMap(({ waits = [] }) => waits.map((wait) => wait.entry)))
    for (const socket of Map.groupBy(inTurn, ({ request }) => request.socket).values()) {
      this.#gatherValues(socket, values)
      this.#joinAudio(socket, awaited)
    }
  }

  joined(exchange: Exchange): Exchange {
    const { id, request, response } = exchange
    const [frames, json] = [this.#frames.get(id), this.#bodies.get(id)]
    return frames
      ? { ...exchange, request: json ? { ...request, json } : request, response: { ...response, frames } }
      : exchange
  }

  /** Whether an entry's audio is now in a later one. */
  isAbsorbed({ id }: Entry): boolean {
    return this.#absorbed.has(id)
  }

  /** Replacing a value by itself moves all of it into the event where it starts. */
  #gatherValues(socket: Exchange[], values: RunValues): void {
    const itself: Finder = (text, ...where) => {
      const hidden = values.find(text, ...where).filter(mayBeHidden)
      // Where two overlap, the second is cut short.
      const edits = winners(hidden.map((seen) => ({ ...seen, text: () => '' })))
      return edits.map((edit) => ({ ...edit, text: () => text.slice(edit.start, edit.end) }))
    }
    const all = socket.flatMap(({ response }) => response.frames)
    const frames = rewriteFrames(all, sse, undefined, itself)
    let at = 0
    for (const { id, response } of socket) {
      this.#frames.set(id, frames.slice(at, at + response.frames.length))
      at += response.frames.length
    }
  }

  /** A message joins the next if nothing happened between the two. */
  #joinAudio(socket: Exchange[], awaited: Set<Id>): void {
    const messages = socket.map(({ request }) => AudioMessage.of(protocolOf(request), request.json))
    const held: Buffer[] = []
    for (const [i, { id, response, waits }] of socket.entries()) {
      const [audio, next] = [messages[i], messages[i + 1]]
      if (!audio) continue
      held.push(audio.bytes)
      const isQuiet = response.frames.length === 0 && response.end === 'complete' && !waits && !awaited.has(id)
      if (isQuiet && next?.isLike(audio)) this.#absorbed.add(id)
      else this.#bodies.set(id, audio.with(Buffer.concat(held.splice(0))))
    }
  }
}
