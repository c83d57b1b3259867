// Tells quickly whether one request's history starts with another's. Histories are paths in a trie, so the requests
// [user "Hi"] and [user "Hi", assistant "Hello", user "Bye"] both pass through the node `root.after("Hi")`.

import { canonicalJson, type Json } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'

/** Equal histories are one node, so they compare by identity. */
export class HistoryNode {
  #next: Map<string, HistoryNode> | undefined

  after(step: string): HistoryNode {
    this.#next ??= new Map()
    let node = this.#next.get(step)
    if (!node) {
      node = new HistoryNode()
      this.#next.set(step, node)
    }
    return node
  }
}

/** A start of a request's history that ends with a user message or tool results. */
export interface Prefix {
  /** How many messages it has. */
  length: number
  /** The user messages and tool results in it. Assistant turns are left out, since harnesses rewrite them freely. */
  said: HistoryNode
  /** The assistant turns in it. */
  echoed: HistoryNode
}

// Requests share their history by reference, so each object is serialised once. Strings are used as they are, never
// joined to others, so that their hashes are computed once too.
const objectKey = oncePerObject(canonicalJson as (value: object) => string)

const textKey = (value: Json) => (typeof value === 'object' && value !== null ? objectKey(value) : String(value))

function saidAfter(node: HistoryNode, message: Message): HistoryNode {
  if (message.role === 'tool') return message.results.reduce((at, { content }) => at.after(textKey(content)), node)
  if (message.role !== 'user') return node
  return (message.attachments ?? []).reduce<HistoryNode>(
    (at, attachment) => at.after(textKey(attachment)),
    node.after(message.content),
  )
}

function echoedAfter(node: HistoryNode, message: Message): HistoryNode {
  if (message.role !== 'assistant') return node
  return (message.tool_calls ?? []).reduce(
    (at, call) => at.after(call.name).after(call.id ?? textKey(call.arguments)),
    node.after(message.content ?? ''),
  )
}

/** The prefixes of a request's history, shortest first. System messages do not count. */
export function prefixesOf(request: ModelRequest, root: HistoryNode): Prefix[] {
  const prefixes: Prefix[] = []
  let said = root.after(request.previous ?? request.thread ?? '')
  let echoed = root
  request.messages.forEach((message, i) => {
    const before = said
    said = saidAfter(said, message)
    echoed = echoedAfter(echoed, message)
    if (said !== before) prefixes.push({ length: i + 1, said, echoed })
  })
  return prefixes
}
