import { canonicalJson } from '../../core/json/documents.ts'
import type { Json } from '../../core/json/values.ts'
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
  /** Stands for what the harness said. It leaves out the assistant's turns, which harnesses respell as they like. */
  said: HistoryNode
  /** Stands for the assistant's turns in it. */
  echoed: HistoryNode
}

// Requests share their history by reference, so each value is spelled once. Strings are used as they are, never
// joined to others, so that their hashes are computed once too.
const spellings = new WeakMap<object, string>()

function spelling(value: Json): string {
  if (typeof value !== 'object' || value === null) return String(value)
  const text = spellings.get(value) ?? canonicalJson(value)
  spellings.set(value, text)
  return text
}

function saidAfter(node: HistoryNode, message: Message): HistoryNode {
  if (message.role === 'tool') return message.results.reduce((at, { content }) => at.after(spelling(content)), node)
  if (message.role !== 'user') return node
  return (message.attachments ?? []).reduce<HistoryNode>(
    (at, attachment) => at.after(spelling(attachment)),
    node.after(message.content),
  )
}

function echoedAfter(node: HistoryNode, message: Message): HistoryNode {
  if (message.role !== 'assistant') return node
  return (message.tool_calls ?? []).reduce(
    (at, call) => at.after(call.name).after(call.id ?? spelling(call.arguments)),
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
