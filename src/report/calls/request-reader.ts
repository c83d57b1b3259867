// Reads the requests of one recording. Each repeats the history, so reading each whole would take time quadratic in the
// turns. The history is cut before each reply of the model, and a stretch that was read before is not read again:
//
//   request 2   system, user | assistant, result
//   request 3   system, user | assistant, result | assistant, result       only the third stretch is new
//
// Items are compared by reference, which is how a cassette's requests share their history. So an edited item, such as a
// system prompt with a clock in it or a message that has lost its cache marker, costs only its own stretch.
import type { Json, JsonObject } from '../../core/json/values.ts'
import type { Wire } from '../../wire/contract.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'

/** Neighbouring items of a history, and what the wire makes of them alone. */
interface Stretch {
  items: Json[]
  messages: Message[]
  /** On some wires an item of the history can add to the tools. */
  addsTools: boolean
}

type ReadItems = (items: Json[]) => ModelRequest

/** Gives what the wire's `readRequest` gives. Messages are shared between the requests, and must not be changed. */
export class RequestReader {
  readonly #wire: Wire
  /** By the first item of each. */
  readonly #stretches = new Map<Json | undefined, Stretch>()
  readonly #roles = new Map<Json, Message['role'] | 'none'>()

  constructor(wire: Wire) {
    this.#wire = wire
  }

  read(url: URL, body: JsonObject, headers: Record<string, string> | undefined): ModelRequest {
    const read = (json: JsonObject) => this.#wire.readRequest(url, json, headers)
    const lists = Object.entries(body).filter((member): member is [string, Json[]] => Array.isArray(member[1]))
    const bare = { ...body, ...Object.fromEntries(lists.map(([key]) => [key, []])) }
    // The tools are a list too. The history is the one that gives the messages.
    const history = lists.find(
      ([key, items]) => items.length > 2 && read({ ...bare, [key]: items.slice(-1) }).messages.length > 0,
    )
    if (!history || read(bare).messages.length > 0) return read(body)

    const [key, items] = history
    const stretches = this.#stretchesOf(items, (some) => read({ ...bare, [key]: some }))
    const setup = stretches.filter((stretch, at) => at === 0 || stretch.addsTools).flatMap((stretch) => stretch.items)
    const messages: Message[] = []
    for (const stretch of stretches) for (const message of stretch.messages) messages.push(message)
    return { ...read({ ...body, [key]: setup }), messages }
  }

  #stretchesOf(items: Json[], read: ReadItems): Stretch[] {
    const stretches: Stretch[] = []
    for (let start = 0; start < items.length; ) {
      const stretch = this.#knownAt(items, start, read) ?? this.#readAt(items, start, read)
      stretches.push(stretch)
      start += stretch.items.length
    }
    return stretches
  }

  #knownAt(items: Json[], start: number, read: ReadItems): Stretch | undefined {
    const known = this.#stretches.get(items[start])
    if (!known?.items.every((item, i) => item === items[start + i])) return undefined
    const next = items[start + known.items.length]
    return next === undefined || (isClosed(known) && this.#roleOf(next, read) === 'assistant') ? known : undefined
  }

  #readAt(items: Json[], start: number, read: ReadItems): Stretch {
    const isReply = (at: number) => this.#roleOf(items[at] as Json, read) === 'assistant'
    for (let end = start + 1; ; end++) {
      if (end < items.length && (!isReply(end) || isReply(end - 1))) continue
      const own = items.slice(start, end)
      const { messages, tools } = read(own)
      const stretch = { items: own, messages, addsTools: tools.length > 0 }
      // What reads alone as a result may be that of a tool which the server ran in the middle of its reply.
      if (end < items.length && !isClosed(stretch)) continue
      this.#stretches.set(own[0], stretch)
      return stretch
    }
  }

  #roleOf(item: Json, read: ReadItems): Message['role'] | 'none' {
    let role = this.#roles.get(item)
    if (role === undefined) {
      role = read([item]).messages[0]?.role ?? 'none'
      this.#roles.set(item, role)
    }
    return role
  }
}

/** Whether a reply that follows would be a message of its own. */
function isClosed({ messages }: Stretch): boolean {
  return messages.length > 0 && messages.at(-1)?.role !== 'assistant'
}
