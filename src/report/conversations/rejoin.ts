// Finds the conversations that go on although a request does not carry their history. There are two ways:
//
//   a summary   call 1  [user "Fix it"]                      replies read_file
//               call 2  [user "Sum up: Fix it, read_file…"]  replies "Read a.js."
//               call 3  [user "So far: Read a.js."]          follows 1, and 2 stands apart
//
//   a handoff   call 1  [user "Refund me"]                   replies transfer_to_billing, which nothing answers
//               call 2  [user "Refund me"], other tools      follows 1
//
// The reverse happens too: a request for a title may carry the whole history, and still be no turn of it.
import { oncePerObject } from '../../core/remember.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import { asksForLabel, asksForSummary, promptIn } from './instructions.ts'
import type { Link } from './link-calls.ts'
import { quotes, resultTexts, stringsIn, textsOf, userTexts } from './quotes.ts'

/** How many calls back to look. Only agents that run side by side put any in between. */
const REACH = 24

/** Makes each call that takes up an earlier conversation follow that one's last call. */
export function rejoin(links: Link[]): void {
  links.forEach((link, at) => {
    if (!startsAnew(link)) return
    const recent = links.slice(Math.max(0, at - REACH), at).reverse()
    if (!joinBySummary(link, recent)) joinByHandoff(link, recent)
  })
  for (const link of links) if (isAfterword(link)) setParent(link, undefined)
}

/** Once the answer was given, another model or system prompt was asked for a title or a summary, and that was all. */
function isAfterword({ call: { request, reply, resumes }, parent, followers }: Link): boolean {
  if (followers.length > 0 || resumes || reply?.tool_calls.length || parent?.call.reply?.tool_calls.length !== 0)
    return false
  const before = parent.call.request
  // A system prompt that only has a new date or memory in it still starts as it did.
  const job = ({ system }: ModelRequest) => system?.split(/[\n.]/, 1)[0]
  const system = job(request) === job(before) ? null : request.system
  const asksForTitle = [system ?? '', promptIn(request.messages.slice(-1))].some(asksForLabel)
  if (job(request) !== job(before)) return asksForTitle || asksForSummary({ ...request, system })
  return asksForTitle && (request.model !== before.model || toolNames(request) !== toolNames(before))
}

/** It follows nothing, or it goes back to a point that another call has already gone on from. */
const startsAnew = (link: Link) => link.parent?.followers[0] !== link

const toolNames = oncePerObject(({ tools }: ModelRequest) => tools.map(({ name }) => name).join())

/** A system prompt may take in the summary, so tools alone tell an agent that has them. */
const isSameAgent = (a: ModelRequest, b: ModelRequest) =>
  toolNames(a) === toolNames(b) && (a.tools.length > 0 || (b.system ?? '').startsWith(a.system ?? ''))

function joinBySummary(link: Link, recent: Link[]): boolean {
  const { request } = link.call
  const resumable = recent.filter((it) => hasHistory(it) && isSameAgent(it.call.request, request))
  if (resumable.length === 0) return false
  for (const [at, summary] of recent.entries()) {
    const { reply } = summary.call
    if (!reply?.text || reply.tool_calls.length > 0 || summary.followers.length > 0) continue
    const repeated = repeatedOf(summary, reply.text, request)
    if (repeated.length === 0) continue
    // An answer that came back as a tool's result is a sub-agent's.
    if (recent.slice(0, at).some(({ call }) => quotes(resultTexts(call.added), reply.text))) continue

    const tries = triesOf(summary)
    const last = resumable.find(
      (it) =>
        !tries.includes(it) &&
        it.followers.every((next) => next === link || next === tries[0]) &&
        isSummedUpBy(it, summary, tries[0]?.parent !== undefined) &&
        repeated.some((sentence) => !quotes(textsOf(it.call.request), sentence)),
    )
    if (!last) continue
    const carried = tries[0]?.parent === last ? summary.call.added : []
    setParent(tries[0] as Link, undefined)
    summary.call.summarises = true
    link.call.summedUpBy = summary.call
    resume(link, last, carried)
    return true
  }
  return false
}

/** The parts of a reply that `next` repeats, if it may be a summary. A request that says so needs no other sign. */
function repeatedOf({ call: { request }, parent }: Link, text: string, next: ModelRequest): string[] {
  const told = textsOf(next)
  const repeated = sentencesOf(text).filter((sentence) => quotes(told, sentence))
  const question = request.messages.findLast(({ role }) => role !== 'system')
  // An agent's own system prompt may speak of summaries too.
  const system = request.system === parent?.call.request.system ? null : request.system
  if (asksForSummary({ ...request, system })) {
    return repeated.length === 0 && told.some((it) => it.includes(text)) ? [text] : repeated
  }
  // An agent answers its tools' results, and a chat keeps the question with its answer.
  return question?.role === 'user' && !userTexts(next.messages).includes(question.content) ? repeated : []
}

/** A harness may keep only a part of a summary: what is inside some tag, or one member of its JSON. */
const sentencesOf = (text: string) => text.split(/\n|\\n|"|<\/?[\w-]+>/).filter((it) => /\S\s+\S/.test(it))

/** A call, after the tries at it that failed. */
function triesOf(link: Link): Link[] {
  const { parent } = link
  const isRetry = parent && !parent.call.reply && parent.history?.said === link.history?.said
  return isRetry ? [...triesOf(parent), link] : [link]
}

const usesTools = ({ call: { request, reply } }: Link) =>
  Boolean(reply?.tool_calls.length) || request.messages.some(({ role }) => role === 'tool')

/** Whether a call ends a conversation that is long enough to sum up. */
const hasHistory = (link: Link) => link.parent !== undefined || usesTools(link)

/** Whether `summary` was sent the history of the conversation that `last` ends. */
function isSummedUpBy(last: Link, summary: Link, extendsHistory: boolean): boolean {
  const { request } = last.call
  // With nothing to tell the agent by, the next turn of a plain chat would pass for a summary.
  if (extendsHistory && !usesTools(last) && !request.system && request.tools.length === 0) return false
  const { messages } = summary.call.request
  const sent = [...textsOf(summary.call.request), ...resultTexts(messages)]
  const history = [promptIn(request.messages), ...userTexts(request.messages), ...resultTexts(request.messages)]
  return history.some((text) => quotes(sent, text)) || sent.some((text) => text.includes(`${history[0]}\n`))
}

/** What the name or the description of a tool says when it passes the conversation on. */
const HANDS_OVER = /transfer|hand.?(off|over)|escalat|switch|route|delegat|agent|specialist/i

function joinByHandoff(link: Link, recent: Link[]): void {
  const { request } = link.call
  const last = recent.find(({ call, followers }) => {
    const made = call.reply?.tool_calls ?? []
    const isOtherAgent = request.system !== call.request.system || toolNames(request) !== toolNames(call.request)
    if (made.length === 0 || followers.length > 0 || !isOtherAgent) return false
    const [prompt, asked, told] = [promptIn(call.request.messages), promptIn(request.messages), textsOf(request)]
    // Any other call that went unanswered is where the run was stopped.
    return made.some(({ name, arguments: args }) => {
      const { description = '' } = call.request.tools.find((tool) => tool.name === name) ?? {}
      if (!HANDS_OVER.test(`${name} ${description}`)) return false
      // A title or a check is also sent the prompt, but inside other words, and without the call.
      if (quotes(told, name)) return quotes(told, prompt)
      // A sub-agent whose parent was stopped is given its task too, so only a plain handoff may change the prompt.
      const tasks = /transfer|hand.?(off|over)/i.test(name) ? stringsIn(args) : []
      return asked !== '' && [prompt, ...tasks].includes(asked)
    })
  })
  if (last) resume(link, last, [])
}

/** `carried` holds the results of the last tool calls, if only the request for a summary was sent them. */
function resume(link: Link, last: Link, carried: Message[]): void {
  setParent(link, last)
  const { call } = link
  const made = (last.call.reply ?? last.parent?.call.reply)?.tool_calls ?? []
  // The results of older calls may have been kept too, and answer none of these.
  const kept = call.request.messages.filter(
    (it) => it.role !== 'tool' || it.results.some(({ id }) => id !== null && made.some((one) => one.id === id)),
  )
  call.added = [...carried.filter(({ role }) => role === 'tool'), ...kept]
  call.rewrote = call.resumes = true
}

function setParent(link: Link, parent: Link | undefined): void {
  link.parent?.followers.splice(link.parent.followers.indexOf(link), 1)
  link.parent = parent
  parent?.followers.push(link)
}
