// Works out which earlier model call each call follows. Nothing on the wire says so, and agents run side by side.
//
//   call 1  [user "Fix it"]                                    replies read_file (id a)
//   call 2  [user "Review it"]                                 fails with a 529
//   call 3  [user "Fix it", assistant read_file, result of a]  follows 1, whose history it extends
//   call 4  [user "Review it"]                                 follows 2, as a retry
//
// The evidence is tried in this order: the request names an earlier reply or a thread on the server; it sends
// back a history that the provider compacted; it extends an earlier history, or answers an earlier tool call by id; it
// repeats a request that failed. rejoin.ts then looks at the calls that are left.
// An "echo" is a reply as the harness sends it back in a later request.
import { canonicalJson } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import type { CompletionResponse, ToolCall } from '../../wire/model/completion.ts'
import type { AssistantMessage, Message } from '../../wire/model/request.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { compactedIn, type ModelCall } from '../calls/model-calls.ts'
import { HistoryNode, type Prefix, prefixesOf } from './history.ts'

/** A model call, with the later ones that carry on from it or try it again. */
export interface Link {
  call: ModelCall
  parent: Link | undefined
  followers: Link[]
  /** Its whole history. `undefined` if that holds nothing from the user. */
  history: Prefix | undefined
}

interface Parent {
  link: Link
  /** How many of the follower's messages came before the parent's reply. */
  from: number
}

/** One link for each call. It also trims the `added` messages of each call that follows another. */
export function linkCalls(calls: ModelCall[]): Link[] {
  const linker = new Linker()
  return calls.map((call) => linker.add(call))
}

class Linker {
  readonly #root = new HistoryNode()
  readonly #byHistory = new Map<HistoryNode, Link[]>()
  readonly #byReplyId = new Map<string, Link[]>()
  readonly #byThread = new Map<string, Link[]>()
  readonly #byCompacted = new Map<string, Link[]>()
  readonly #byCallId = new Map<string, Link[]>()

  add(call: ModelCall): Link {
    const prefixes = prefixesOf(call.request, this.#root)
    const link: Link = { call, parent: undefined, followers: [], history: prefixes.pop() }
    const onServer = this.#parentOnServer(call)
    const parent =
      onServer ??
      this.#parentByCompaction(call) ??
      this.#parentByLastEcho(link) ??
      this.#parentByHistory(call, prefixes) ??
      this.#failedTry(link)
    if (parent) {
      call.added = call.request.messages.slice(parent.from)
      link.parent = openEnd(parent.link) ?? parent.link
      link.parent.followers.push(link)
      const before = link.parent.history?.said
      const keepsHistory = before === link.history?.said || prefixes.some(({ said }) => said === before)
      call.rewrote = compactedIn(call.wire, call.added.find(isAssistant) ?? {}) !== '' && !call.compacts
      call.rewrote ||= !onServer && before !== undefined && !keepsHistory
    }
    addTo(this.#byHistory, link.history?.said, link)
    addTo(this.#byThread, call.request.thread, link)
    if (!(call.outcome instanceof ProviderError)) {
      addTo(this.#byReplyId, call.outcome.id, link)
      addTo(this.#byCompacted, compactedIn(call.wire, call.outcome) || null, link)
    }
    for (const { id } of call.reply?.tool_calls ?? []) addTo(this.#byCallId, id, link)
    return link
  }

  /** The server holds the history, and the request names that history or the reply that it follows. */
  #parentOnServer({ request }: ModelCall): Parent | undefined {
    const link = (this.#byReplyId.get(request.previous ?? '') ?? this.#byThread.get(request.thread ?? ''))?.at(-1)
    return link && { link, from: 0 }
  }

  /** The reply that compacted the history which this request is the first to send back. */
  #parentByCompaction({ wire, request: { messages } }: ModelCall): Parent | undefined {
    if (this.#byCompacted.size === 0) return undefined
    const from = messages.findLastIndex((message) => isAssistant(message) && compactedIn(wire, message))
    const link = this.#byCompacted.get(compactedIn(wire, (messages[from] as AssistantMessage) ?? {}))?.findLast(openEnd)
    return link && { link, from }
  }

  /** The request adds nothing but the reply to the same history, so that the model goes on with it or compacts it. */
  #parentByLastEcho({ call, history }: Link): Parent | undefined {
    const added = call.request.messages.slice(history?.length)
    if (!history || !added.some(isAssistant)) return undefined
    const echo = echoIn(added)
    const isEchoed = (link: Link) => (echoScore(link, echo) & WORD_FOR_WORD) === WORD_FOR_WORD
    const link = this.#byHistory.get(history.said)?.findLast((it) => openEnd(it) && isEchoed(it))
    return link && { link, from: history.length }
  }

  #parentByHistory(call: ModelCall, prefixes: Prefix[]): Parent | undefined {
    const extended = this.#parentByPrefix(call, prefixes)
    const answered = this.#parentByCallId(call)
    // A harness that trims or edits its history extends only some early request, but still answers the latest reply.
    if (!answered || !extended) return answered ?? extended
    if (extended.link === answered.link) return extended
    const echoesIt = echoScore(extended.link, echoIn(call.request.messages.slice(extended.from))) >= SURE
    return echoesIt && extended.from >= answered.from ? extended : answered
  }

  /** Of the calls with the longest history that this one extends, the one whose reply it echoes best. */
  #parentByPrefix({ request }: ModelCall, prefixes: Prefix[]): Parent | undefined {
    const prefix = prefixes.findLast(({ said }) => this.#byHistory.has(said))
    if (!prefix) return undefined
    const echo = echoIn(request.messages.slice(prefix.length))
    const alike = this.#byHistory.get(prefix.said) ?? []
    // Of many runs that open alike, one that is echoed by id outweighs all the others.
    const sure = (this.#byCallId.get(echo.ids[0] ?? '') ?? []).filter(
      (it) => it.history?.said === prefix.said && echoScore(it, echo) >= SURE,
    )
    const link = best(sure.length > 0 ? sure : bestEchoed(alike, echo), (candidate) => [
      echoScore(candidate, echo),
      Number(candidate.history?.echoed === prefix.echoed),
      Number(candidate.call.reply !== undefined),
      Number(candidate.call.request.system === request.system),
      Number(openEnd(candidate) !== undefined),
    ])
    return link && { link, from: prefix.length }
  }

  /** The unanswered reply whose calls this request's latest tool results name by id. */
  #parentByCallId({ request: { messages } }: ModelCall): Parent | undefined {
    const echoAt = messages.findLastIndex(isAssistant)
    const added = messages.slice(Math.max(0, echoAt))
    const id = added.find((message) => message.role === 'tool')?.results[0]?.id
    const links = this.#byCallId.get(id ?? '')
    if (!links) return undefined
    const echo = echoIn(added)
    const link = links.findLast((it) => openEnd(it) && (echoAt < 0 || echoScore(it, echo) >= SURE))
    // The echo of one reply may be several messages.
    const from = messages.findLastIndex(({ role }, i) => i < echoAt && (role === 'user' || role === 'tool')) + 1
    return link && { link, from }
  }

  /** An earlier try at the same opening that failed or came back empty. */
  #failedTry({ call, history }: Link): Parent | undefined {
    const same = (history && this.#byHistory.get(history.said)) ?? []
    const failed = same.filter((link) => !link.call.reply && link.followers.length === 0)
    const link = best(failed, (candidate) => [Number(candidate.call.request.system === call.request.system)])
    return link && { link, from: 0 }
  }
}

const isAssistant = (message: Message) => message.role === 'assistant'

function addTo<Key>(index: Map<Key, Link[]>, key: Key | null | undefined, link: Link): void {
  if (key == null) return
  const links = index.get(key)
  if (links) links.push(link)
  else index.set(key, [link])
}

/** Where the next call attaches: after any failed tries. `undefined` once a reply has followed. */
function openEnd(link: Link): Link | undefined {
  let end = link
  for (let next = end.followers.at(-1); next; next = end.followers.at(-1)) {
    if (next.call.reply) return undefined
    end = next
  }
  return end
}

/** The link with the highest scores, of which the first counts most. The earliest wins a tie. */
function best(links: Link[], scores: (link: Link) => number[]): Link | undefined {
  if (links.length < 2) return links[0]
  const weighed = links.map((link) => ({ link, weight: scores(link).reduce((sum, score) => sum * 2 + score) }))
  return weighed.reduce((top, next) => (next.weight > top.weight ? next : top)).link
}

/** The bits of an echo's score, the strongest evidence first. */
const [SAME_CALLS, SAME_IDS, SAME_NAMES, SAME_TEXT] = [8, 4, 2, 1]
const SURE = SAME_CALLS + SAME_IDS
const WORD_FOR_WORD = SAME_CALLS + SAME_TEXT

/** A reply or its echo, in the form in which the two are compared. */
interface Gist {
  /** Without white space, which harnesses trim and join freely. */
  text: string
  names: string
  calls: string
  ids: string[]
}

function gistOf(text: string, calls: ToolCall[], ids: (string | null)[]): Gist {
  return {
    text: text.replace(/\s+/g, ''),
    names: JSON.stringify(calls.map(({ name }) => name)),
    calls: canonicalJson(calls.map((call) => [call.name, call.arguments])),
    ids: ids.filter((id) => id !== null),
  }
}

const idOf = ({ id }: { id: string | null }) => id

const gistOfReply = oncePerObject(({ text, tool_calls }: CompletionResponse) =>
  gistOf(text ?? '', tool_calls, tool_calls.map(idOf)),
)

/** The echo that the messages which a request adds start with. Its ids include those of the results after it. */
function echoIn(added: Message[]): Gist {
  const end = added.findIndex(({ role }) => role === 'user' || role === 'tool')
  const echo = added.slice(0, end < 0 ? undefined : end).filter(isAssistant)
  const calls = echo.flatMap((message) => message.tool_calls ?? [])
  const next = added[end]
  const ids = [...calls, ...(next?.role === 'tool' ? next.results : [])].map(idOf)
  return gistOf(echo.map(({ content }) => content ?? '').join(''), calls, ids)
}

/** How surely this is the echo of the link's reply. */
function echoScore({ call: { reply } }: Link, echo: Gist): number {
  if (!reply) return 0
  const made = gistOfReply(reply)
  return (
    (made.calls === echo.calls ? SAME_CALLS : 0) +
    (made.ids.some((id) => echo.ids.includes(id)) ? SAME_IDS : 0) +
    (made.names === echo.names ? SAME_NAMES : 0) +
    (made.text === echo.text ? SAME_TEXT : 0)
  )
}

/** The links with the highest score for this echo. */
function bestEchoed(links: Link[], echo: Gist): Link[] {
  if (links.length < 2) return links
  const scores = links.map((link) => echoScore(link, echo))
  const top = scores.reduce((a, b) => Math.max(a, b))
  return links.filter((_, i) => scores[i] === top)
}
