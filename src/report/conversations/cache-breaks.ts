// Finds the requests that stop extending the one before them, and so cannot use the provider's cache of its prompt.
// A prompt is laid out as blocks, in the order in which its provider reads them and without cache markers:
//
//   call 1   model | tool read | tool write | system "It is 10:01." | user "Fix it"
//   call 2   model | tool read | tool write | system "It is 10:02." | user "Fix it" | assistant | result
//                                                              ^ all of call 1 from here on is paid for again
import { asObject, type Json } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import { sharedEnds } from '../../core/text/shared-ends.ts'
import { jsonText, omit } from '../../wire/model/messages.ts'
import { USUAL_CACHE } from '../../wire/model/prompt-cache.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { compactedIn, type ModelCall } from '../calls/model-calls.ts'
import { groupCalls } from './conversations.ts'
import { quotes, textsOf } from './quotes.ts'

/** One piece of a prompt. */
export interface Block {
  /** `model`, `messages`, or one of the parts that the wire puts between those. */
  part: string
  /** A tool's name. For a message, what it is: `user message`, `result of read_file`. */
  name?: string
  /** A message's index. */
  index?: number
  text: string
}

export interface CacheBreak {
  before: ModelCall
  after: ModelCall
  /** The blocks of the part that differs, in each request. */
  blocks: [Block[], Block[]]
  /** The index in those of the first that differs. One request may have none there. */
  at: number
  /** The characters of the earlier prompt, and how many of them come after the break. */
  size: number
  lost: number
}

/** In the order of the calls. A request that starts afresh on purpose, as after compaction, is no break. */
export function cacheBreaksIn(calls: ModelCall[]): CacheBreak[] {
  const breaks: CacheBreak[] = []
  for (const chain of promptChainsOf(calls)) {
    let before: ModelCall | undefined
    let size = 0
    let resumes = false
    for (const after of chain) {
      resumes ||= after.resumes === true
      // Nothing is known to be cached of a try that failed.
      if (after.outcome instanceof ProviderError) continue
      const found = before && !resumes && breakBetween(before, after, size)
      if (found && !startsAfresh(found, calls)) breaks.push(found)
      const { messages } = after.request
      size = isChained(after) ? size + sizeOfMessages(messages) : sizeOfPrompt(after)
      before = after
      resumes = false
    }
  }
  return breaks.sort((a, b) => a.after.index - b.after.index)
}

/**
 * The calls of each conversation. A chat whose earlier messages are rewritten or dropped shares no history with its last
 * request, and would pass for a new conversation each turn. Here the reply that it sends back is enough to join them.
 */
function promptChainsOf(calls: ModelCall[]): ModelCall[][] {
  const chains: ModelCall[][] = []
  const all = groupCalls(calls).map((conversation) => conversation.calls)
  for (const chain of all.sort(([a], [b]) => (a?.index ?? 0) - (b?.index ?? 0))) {
    const { request, index } = chain[0] as ModelCall
    const echo = request.messages.findLast((message) => message.role === 'assistant')?.content
    const isEchoed = ({ reply, request: earlier, index: at }: ModelCall) =>
      at < index && reply?.text === echo && earlier.model === request.model && earlier.system === request.system
    const continued = echo ? chains.findLast((it) => isEchoed(it.at(-1) as ModelCall)) : undefined
    if (continued) continued.push(...chain)
    else chains.push([...chain])
  }
  return chains
}

/** The server holds the history, so the request has only what is new. */
const isChained = ({ request }: ModelCall) => request.previous !== null || request.thread !== undefined

function breakBetween(before: ModelCall, after: ModelCall, size: number): CacheBreak | undefined {
  const onServer = isChained(before) || isChained(after)
  const [old, fresh] = [setupOf(before, onServer), setupOf(after, onServer)]
  if (!onServer && !startsWith(after.request.messages, before.request.messages)) {
    old.push(before.request.messages.flatMap(messageBlocks))
    fresh.push(after.request.messages.flatMap(messageBlocks))
  }
  let kept = 0
  for (const [place, was] of old.entries()) {
    const now = fresh[place] ?? []
    const isHistory = was[0]?.part === 'messages' || now[0]?.part === 'messages'
    for (let at = 0; at < (isHistory ? was.length : Math.max(was.length, now.length)); at++) {
      const [a, b] = [was[at], now[at]]
      const shared = a && b && a.name === b.name ? sharedLength(a.text, b.text) : -1
      kept += Math.max(0, shared)
      // The last message may grow, since wires join the text parts of one message.
      const mayGrow = isHistory && at === was.length - 1
      if (shared === a?.text.length && (mayGrow || shared === b?.text.length)) continue
      return { before, after, blocks: [was, now], at, size, lost: a?.part === 'model' ? size : size - kept }
    }
  }
  return undefined
}

const startsWith = (messages: Message[], start: Message[]) => start.every((message, i) => message === messages[i])

const sharedLength = (a: string, b: string) => (a === b ? a.length : sharedEnds(a, b).head)

const HANDOFF = /transfer.?to|hand.?(?:off|over)/i

/** Whether the history was compacted, or passed to another agent. */
function startsAfresh({ before, after, blocks }: CacheBreak, calls: ModelCall[]): boolean {
  const [was, now] = [before.request, after.request]
  if (was.system !== now.system && before.reply?.tool_calls.some(({ name }) => HANDOFF.test(name))) return true

  const compactedOf = ({ messages }: ModelRequest) =>
    messages.map((message) => (message.role === 'assistant' ? compactedIn(after.wire, message) : '')).join('')
  const isSummary = ({ index, reply }: ModelCall) =>
    index > before.index &&
    index < after.index &&
    quotes(textsOf(now), reply?.text) &&
    !quotes(textsOf(was), reply?.text)
  // A window that slides stays as long as it was, and loses the cache on every turn.
  const isShorter = !isChained(after) && now.messages.length < was.messages.length
  const isNoLonger = now.messages.length <= was.messages.length
  const inHistory = blocks[0][0]?.part === 'messages'
  return (
    compactedOf(now) !== compactedOf(was) ||
    (inHistory && isShorter) ||
    ((inHistory || isNoLonger) && calls.some(isSummary))
  )
}

/** The blocks of each part that comes before the messages. `onServer` leaves out whatever a server may hold. */
function setupOf({ wire, request: whole, exchange }: ModelCall, onServer: boolean): Block[][] {
  const { order, stored = [] } = wire.promptCache ?? USUAL_CACHE
  const { url, json, headers } = exchange.request
  const request = onServer ? wire.readRequest(new URL(url), omit(asObject(json), stored), headers) : whole
  const single = (part: string, value: Json | undefined): Block[] =>
    value == null ? [] : [{ part, text: jsonText(value) }]
  const blocksOf = (part: string): Block[] => {
    if (part === 'tools') return request.tools.map((tool) => ({ part, name: tool.name, text: JSON.stringify(tool) }))
    return single(part, part === 'system' || part === 'outputSchema' ? request[part] : request.options[part])
  }
  return [single('model', request.model), ...order.map(blocksOf)]
}

// Requests share their history by reference, so each message is written out once.
const messageTexts = oncePerObject(textsOfMessage)

function messageBlocks(message: Message, index: number): Block[] {
  return messageTexts(message).map(({ name, text }) => ({ part: 'messages', name, index, text }))
}

function textsOfMessage(message: Message): Pick<Block, 'name' | 'text'>[] {
  if (message.role === 'tool') {
    return message.results.map(({ name, ok, content }) => ({
      name: `${ok ? 'result' : 'error'} of ${name ?? 'a tool'}`,
      text: jsonText(content),
    }))
  }
  const name = `${message.role} message`
  if (message.role === 'assistant' && message.native) return [{ name, text: jsonText(message.native.message) }]
  const others = (message.role === 'assistant' ? message.tool_calls : message.attachments) ?? []
  return [{ name, text: [message.content ?? [], others.map((it) => JSON.stringify(it))].flat().join('\n') }]
}

const sizeOf = (blocks: Pick<Block, 'text'>[]) => blocks.reduce((sum, { text }) => sum + text.length, 0)

const sizeOfMessages = (messages: Message[]) => messages.reduce((sum, it) => sum + sizeOf(messageTexts(it)), 0)

const sizeOfPrompt = (call: ModelCall) => sizeOf(setupOf(call, false).flat()) + sizeOfMessages(call.request.messages)
