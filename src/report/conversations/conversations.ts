import type { Exchange } from '../../cassette/log.ts'
import { canonicalJson, compareText } from '../../core/json/values.ts'
import type { ToolCall } from '../../wire/model/completion.ts'
import type { Message, ToolResult } from '../../wire/model/request.ts'
import type { Role } from '../schema/report.ts'
import { type Link, linkCalls } from './link-calls.ts'
import { type ModelCall, modelCallsOf } from './model-calls.ts'

/** The model calls of one agent, each of which carries on from the one before. */
export interface Conversation {
  /** The user message that it opens with. */
  prompt: string
  /** In order, with the tries that failed or came back empty. Those with a `reply` are its turns. */
  calls: ModelCall[]
  role: Role
  /** For a sub-agent, the model call whose reply started it, and which of that reply's tool calls did. */
  startedBy?: { conversation: Conversation; call: ModelCall; toolCall: number }
}

/**
 * Groups the model calls of a recording. The main conversation is first: the earliest with more than one turn, else
 * the earliest. The rest are ordered by content, so that it does not matter which parallel request won a race.
 */
export function conversationsOf(exchanges: readonly Exchange[]): Conversation[] {
  const all = chainsOf(linkCalls(modelCallsOf(exchanges))).map((calls) => ({
    prompt: promptOf(calls),
    calls,
    role: 'side' as Role,
  }))
  const main = all.find(({ calls }) => calls.filter((call) => call.reply).length > 1) ?? all[0]
  if (!main) return []
  main.role = 'main'
  const others = all.filter((conversation) => conversation !== main).map((it) => ({ it, content: contentOf(it) }))
  return [main, ...others.sort((a, b) => compareText(a.content, b.content)).map(({ it }) => it)]
}

/**
 * Where several calls carry on from one reply (a second try at a good reply, a request for a summary), the branch
 * that goes furthest continues the conversation, and each other branch is a conversation of its own.
 * Between equal branches it is the one that keeps the system prompt, then the latest.
 */
function chainsOf(links: Link[]): ModelCall[][] {
  const turns = new Map<Link | undefined, number>()
  const successors = new Map<Link, Link | undefined>()
  const turnsFrom = (link: Link | undefined) => turns.get(link) ?? 0
  for (const link of links.toReversed()) {
    const alike = ({ call }: Link) => Number(call.request.system === link.call.request.system)
    const successor = link.followers.toSorted((a, b) => turnsFrom(a) - turnsFrom(b) || alike(a) - alike(b)).at(-1)
    successors.set(link, successor)
    turns.set(link, turnsFrom(successor) + (link.call.reply ? 1 : 0))
  }
  const continuing = new Set(successors.values())
  return links
    .filter((link) => !continuing.has(link))
    .map((first) => {
      const calls: ModelCall[] = []
      for (let link: Link | undefined = first; link; link = successors.get(link)) calls.push(link.call)
      return calls
    })
}

/** The last user message of the opening, since those before it are context or examples that many agents share. */
function promptOf([first]: ModelCall[]): string {
  const message = first?.request.messages.findLast((it) => it.role === 'user' && it.content !== '')
  return message?.role === 'user' ? message.content : ''
}

/** What was asked and done, without ids and timing. */
function contentOf({ prompt, calls }: Conversation): string {
  const turns = calls.flatMap(({ reply, added }) => {
    const outputs = toolResults(added).map((result) => result.content)
    return reply ? [[outputs, reply.text, reply.tool_calls.map((call) => [call.name, call.arguments])]] : []
  })
  const replies = calls.flatMap(({ reply }) => (reply ? [[reply.model, reply.usage, reply.id]] : []))
  return canonicalJson([prompt, calls[0]?.request.system, turns, replies, calls.at(-1)?.exchange.response.status])
}

const toolResults = (messages: Message[]) => messages.flatMap((it) => (it.role === 'tool' ? it.results : []))

/** For each tool call of the turn at `calls[at]`, the result that the harness sent back, if it sent one. */
export function resultsOf({ calls }: Conversation, at: number): (ToolResult | undefined)[] {
  let added: Message[] = []
  // Of several tries at the next turn, the last one has the results that the model went on from.
  for (const next of calls.slice(at + 1)) {
    if (toolResults(next.added).length > 0) added = next.added
    if (next.reply) break
  }
  return pairResults(calls[at]?.reply?.tool_calls ?? [], added)
}

/**
 * Pairs results with calls in three passes: by the model's id, by the id that the harness gave the call when it sent
 * it back, and then in order among the results that have the call's name or none.
 */
function pairResults(made: ToolCall[], added: Message[]): (ToolResult | undefined)[] {
  const echoed = added.flatMap((message) => (message.role === 'assistant' ? (message.tool_calls ?? []) : []))
  const free = toolResults(added)
  const take = (fits: (result: ToolResult) => boolean) => {
    const at = free.findIndex(fits)
    return at < 0 ? undefined : free.splice(at, 1)[0]
  }
  const named = (call: ToolCall, { name }: ToolResult) => name === null || name === call.name
  const withId = (id: string | null | undefined) => (result: ToolResult) => id != null && result.id === id
  const echoOf = (call: ToolCall, i: number) => (echoed[i]?.name === call.name ? echoed[i] : undefined)
  return made
    .map((call) => take(withId(call.id)))
    .map((found, i) => found ?? take(withId(echoOf(made[i] as ToolCall, i)?.id)))
    .map((found, i) => found ?? take((result) => named(made[i] as ToolCall, result)))
}
