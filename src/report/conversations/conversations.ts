import type { Exchange } from '../../cassette/log.ts'
import { canonicalJson, compareText } from '../../core/json/values.ts'
import { type ModelCall, modelCallsOf } from '../calls/model-calls.ts'
import type { Conversation } from './conversation.ts'
import { promptIn } from './instructions.ts'
import { type Link, linkCalls } from './link-calls.ts'
import { toolResults } from './quotes.ts'
import { rejoin } from './rejoin.ts'
import { assignRoles } from './roles.ts'

/**
 * Groups the model calls of a recording. The one whose answer is the run's is first: roles.ts says which that is.
 * The rest are ordered by content, so that it does not matter which parallel request won a race.
 */
export const conversationsOf = (exchanges: readonly Exchange[]): Conversation[] => groupCalls(modelCallsOf(exchanges))

/** The same, for calls that are already read. It fills in what each call adds to its conversation. */
export function groupCalls(modelCalls: ModelCall[]): Conversation[] {
  const links = linkCalls(modelCalls)
  rejoin(links)
  const all = chainsOf(links)
    .map(withoutCompactions)
    .filter((calls) => calls.length > 0)
    .map((calls): Conversation => ({ prompt: promptIn(calls[0]?.request.messages ?? []), calls, role: 'main' }))
  if (all.length < 2) return all
  const byContent = all
    .map((it) => ({ it, content: contentOf(it) }))
    .sort((a, b) => compareText(a.content, b.content))
    .map(({ it }) => it)
  const main = assignRoles(all, byContent)
  return [main, ...byContent.filter((it) => it !== main)]
}

/** The tool results that only a compaction was sent pass to the call after it. */
function withoutCompactions(chain: ModelCall[]): ModelCall[] {
  chain.forEach((call, at) => {
    const next = chain[at + 1]
    if (!call.compacts || !next) return
    next.added = [...call.added.filter(({ role }) => role === 'tool'), ...next.added]
    next.summedUpBy = call
  })
  return chain.filter((call) => !call.compacts)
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

/** What was asked and done, without ids and timing. */
function contentOf({ prompt, calls }: Conversation): string {
  const turns = calls.flatMap(({ reply, added }) => {
    const outputs = toolResults(added).map((result) => result.content)
    return reply ? [[outputs, reply.text, reply.tool_calls.map((call) => [call.name, call.arguments])]] : []
  })
  const replies = calls.flatMap(({ reply }) => (reply ? [[reply.model, reply.usage, reply.id]] : []))
  return canonicalJson([prompt, calls[0]?.request.system, turns, replies, calls.at(-1)?.exchange.response.status])
}
