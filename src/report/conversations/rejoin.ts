// Finds the conversations that go on although a request does not carry their history. There are two ways:
//
//   a summary   call 1  [user "Fix it"]                      replies read_file
//               call 2  [user "Sum up: Fix it, read_file…"]  replies "Read a.js."
//               call 3  [user "So far: Read a.js."]          follows 1, and 2 stands apart
//
//   a handoff   call 1  [user "Refund me"]                   replies transfer_to_billing, which nothing answers
//               call 2  [user "Refund me"], other tools      follows 1
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import type { Link } from './link-calls.ts'
import { promptIn, quotes, resultTexts, textsOf, userTexts } from './quotes.ts'

/** How many calls back to look. Only agents that run side by side put any in between. */
const REACH = 24

/** Makes each call that takes up an earlier conversation follow that one's last call. */
export function rejoin(links: Link[]): void {
  links.forEach((link, at) => {
    if (!startsAnew(link)) return
    const recent = links.slice(Math.max(0, at - REACH), at).reverse()
    if (!joinBySummary(link, recent)) joinByHandoff(link, recent)
  })
}

/** It follows nothing, or it goes back to a point that another call has already gone on from. */
const startsAnew = (link: Link) => link.parent?.followers[0] !== link

const toolNames = ({ tools }: ModelRequest) => tools.map(({ name }) => name).join()

/** A system prompt may take in the summary, so tools alone tell an agent that has them. */
const isSameAgent = (a: ModelRequest, b: ModelRequest) =>
  toolNames(a) === toolNames(b) && (a.tools.length > 0 || (b.system ?? '').startsWith(a.system ?? ''))

function joinBySummary(link: Link, recent: Link[]): boolean {
  const { request } = link.call
  const told = textsOf(request)
  for (const [at, summary] of recent.entries()) {
    const { reply, request: asked } = summary.call
    if (!reply?.text || reply.tool_calls.length > 0 || summary.followers.length > 0) continue
    if (asked.messages.findLast(({ role }) => role !== 'system')?.role !== 'user') continue
    // A chat keeps the question with its answer. The request for a summary is thrown away.
    if (userTexts(request.messages).includes(userTexts(asked.messages).at(-1) ?? '')) continue
    const repeated = sentencesOf(reply.text).filter((sentence) => quotes(told, sentence))
    if (repeated.length === 0) continue
    // An answer that came back as a tool's result is a sub-agent's.
    if (recent.slice(0, at).some(({ call }) => quotes(resultTexts(call.added), reply.text))) continue

    const tries = triesOf(summary)
    const last = recent.find(
      (it) =>
        !tries.includes(it) &&
        it.followers.every((next) => next === link || next === tries[0]) &&
        isSameAgent(it.call.request, request) &&
        isSummedUpBy(it, summary, tries[0]?.parent !== undefined) &&
        repeated.some((sentence) => !quotes(textsOf(it.call.request), sentence)),
    )
    if (!last) continue
    const carried = tries[0]?.parent === last ? summary.call.added : []
    follow(tries[0] as Link, undefined)
    summary.call.summarises = true
    resume(link, last, carried)
    return true
  }
  return false
}

/** A harness may keep only a part of a summary: what is inside some tag, or one member of its JSON. */
const sentencesOf = (text: string) => text.split(/\n|\\n|"|<\/?[\w-]+>/).filter((it) => /\S\s+\S/.test(it))

/** A call, after the tries at it that failed. */
function triesOf(link: Link): Link[] {
  const { parent } = link
  const isRetry = parent && !parent.call.reply && parent.history?.said === link.history?.said
  return isRetry ? [...triesOf(parent), link] : [link]
}

/** Whether `last` ends a conversation that is long enough to sum up, and whose history `summary` was sent. */
function isSummedUpBy(last: Link, summary: Link, extendsHistory: boolean): boolean {
  const { request, reply } = last.call
  const usesTools = Boolean(reply?.tool_calls.length) || request.messages.some(({ role }) => role === 'tool')
  if (!usesTools && !last.parent) return false
  // With nothing to tell the agent by, the next turn of a plain chat would pass for a summary.
  if (extendsHistory && !usesTools && !request.system && request.tools.length === 0) return false
  const { messages } = summary.call.request
  const sent = [...textsOf(summary.call.request), ...resultTexts(messages)]
  const history = [promptIn(request.messages), ...userTexts(request.messages), ...resultTexts(request.messages)]
  return history.some((text) => quotes(sent, text)) || sent.some((text) => text.includes(`${history[0]}\n`))
}

function joinByHandoff(link: Link, recent: Link[]): void {
  const { request } = link.call
  const last = recent.find(({ call, followers }) => {
    const made = call.reply?.tool_calls ?? []
    if (made.length === 0 || followers.length > 0) return false
    const isOtherAgent = request.system !== call.request.system || toolNames(request) !== toolNames(call.request)
    // An agent is not offered the tool that hands over to it.
    const isOffered = made.every(({ name }) => request.tools.some((tool) => tool.name === name))
    if (!isOtherAgent || isOffered) return false
    const [prompt, told] = [promptIn(call.request.messages), textsOf(request)]
    // A title or a check is also sent the prompt, but inside other words, and without the call.
    const namesCall = made.some(({ name }) => quotes(told, name))
    return namesCall ? quotes(told, prompt) : prompt !== '' && promptIn(request.messages) === prompt
  })
  if (last) resume(link, last, [])
}

/** `carried` holds the results of the last tool calls, if only the request for a summary was sent them. */
function resume(link: Link, last: Link, carried: Message[]): void {
  follow(link, last)
  const { call } = link
  const made = (last.call.reply ?? last.parent?.call.reply)?.tool_calls ?? []
  // The results of older calls may have been kept too, and answer none of these.
  const kept = call.request.messages.filter(
    (it) => it.role !== 'tool' || it.results.some(({ id }) => id !== null && made.some((one) => one.id === id)),
  )
  call.added = [...carried.filter(({ role }) => role === 'tool'), ...kept]
  call.rewrote = call.resumes = true
}

function follow(link: Link, parent: Link | undefined): void {
  link.parent?.followers.splice(link.parent.followers.indexOf(link), 1)
  link.parent = parent
  parent?.followers.push(link)
}
