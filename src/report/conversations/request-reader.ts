import { isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import type { Wire } from '../../wire/contract.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'

/** A list in a request's body, and the messages that the request came to. */
interface Reading {
  wire: Wire
  items: Json[]
  messages: Message[]
  /** The first request of the conversation, unless this is it. */
  opening?: Reading
}

/**
 * Reads the requests of one recording. Reading each whole history would take time quadratic in the turns, so where a
 * body's list extends an earlier one by reference, the wire is shown only the opening and what is new.
 */
export class RequestReader {
  readonly #byLastItem = new Map<Json | undefined, Reading>()

  read(wire: Wire, url: URL, body: JsonObject): ModelRequest {
    const lists = Object.entries(body).filter((entry): entry is [string, Json[]] => Array.isArray(entry[1]))
    for (const [key, items] of lists) {
      const earlier = this.#extendedBy(wire, items)
      if (!earlier) continue
      const opening = earlier.opening ?? earlier
      const short = wire.readRequest(url, { ...body, [key]: opening.items.concat(items.slice(earlier.items.length)) })
      const added = short.messages.slice(opening.messages.length)
      // Only an assistant's turn is sure not to merge with what came before it.
      if (added[0]?.role !== 'assistant' || !isHistory(wire, url, body, key)) continue
      const messages = earlier.messages.concat(added)
      this.#keep({ wire, items, messages, opening })
      return { ...short, messages }
    }
    const request = wire.readRequest(url, body)
    for (const [, items] of lists) this.#keep({ wire, items, messages: request.messages })
    return request
  }

  #extendedBy(wire: Wire, items: Json[]): Reading | undefined {
    const earlier = this.#byLastItem.get(items.findLast((item) => this.#byLastItem.has(item)))
    const extended = earlier?.wire === wire && earlier.items.length < items.length
    return extended && earlier.items.every((item, i) => item === items[i]) ? earlier : undefined
  }

  #keep(reading: Reading): void {
    const [item, role] = [reading.items.at(-1), reading.messages.at(-1)?.role]
    if (isObject(item) && (role === 'user' || role === 'tool')) this.#byLastItem.set(item, reading)
  }
}

/** Other lists grow too, such as the tools. The history is the one without which there are no messages. */
function isHistory(wire: Wire, url: URL, body: JsonObject, key: string): boolean {
  return wire.readRequest(url, { ...body, [key]: [] }).messages.length === 0
}
