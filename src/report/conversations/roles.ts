// Works out what each conversation is to the run, from how their texts and their order fit together.
//
//   [user "Name this chat: Fix it"] → "Bug fix"           side: it labels the main one's prompt
//   [user "Fix it"] → task("Find the bug") … "Fixed."     main
//   [user "Find the bug"] → grep … "Line 3."              sub-agent: a tool call gave its prompt, and got its answer
//
// A conversation that is none of these, such as a second question, is a main one too, so that its answer still counts.

import { parseJson } from '../../core/json/values.ts'
import { sharedEnds } from '../../core/text/shared-ends.ts'
import { type Conversation, resultsOf } from './conversation.ts'
import type { ModelCall } from './model-calls.ts'
import { quotes, resultTexts, stringsIn, textsOf, userTexts } from './quotes.ts'

type Start = NonNullable<Conversation['startedBy']>

const first = ({ calls }: Conversation) => calls[0] as ModelCall
const last = ({ calls }: Conversation) => calls.at(-1) as ModelCall
const turnsOf = ({ calls }: Conversation) => calls.filter((call) => call.reply).length
const answerOf = (it: Conversation) => last(it).reply?.text?.trim() ?? ''
const hasTools = (it: Conversation) => first(it).request.tools.length > 0
const isAgent = (it: Conversation) => turnsOf(it) > 1 || hasTools(it)
const isSummary = (it: Conversation) => last(it).summarises === true

/**
 * Gives each conversation its role, and returns the one whose answer is the run's.
 * `all` is in the order in which they began, and `byContent` in one that no race changes.
 */
export function assignRoles(all: Conversation[], byContent: Conversation[]): Conversation {
  const turns = all
    .flatMap((conversation) => conversation.calls.map((call, at) => ({ conversation, call, at })))
    .filter(({ call }) => call.reply?.tool_calls.length)
    .sort((a, b) => a.call.index - b.call.index)
  const taken = new Set<string>()
  for (const it of byContent) {
    const start = isSummary(it) ? undefined : startOf(it, turns, taken)
    if (start) Object.assign(it, { role: 'sub_agent', startedBy: start })
  }
  const rest = all.filter((it) => !it.startedBy)
  const main = mainOf(rest.filter((it) => !isSummary(it)))
  for (const it of rest) it.role = it !== main && isSide(it, main) ? 'side' : 'main'
  return main
}

type ToolTurn = { conversation: Conversation; call: ModelCall; at: number }

/** How many of the turns with tool calls before a conversation may have started it. */
const REACH = 50

/** The tool call that got the conversation's answer, or that gave it its task. `taken` has those already matched. */
function startOf(child: Conversation, turns: ToolTurn[], taken: Set<string>): Start | undefined {
  const [began, answer] = [first(child).index, answerOf(child)]
  const task = userTexts(first(child).added)
  const end = turns.findLastIndex(({ call }) => call.index < began) + 1
  let best: { start: Start; key: string; score: number } | undefined
  for (const { conversation, call, at } of turns.slice(Math.max(0, end - REACH), end)) {
    const hadEnded = last(conversation).index < began && last(conversation) !== call
    const waited = (conversation.calls[at + 1]?.index ?? 0) > last(child).index
    const results = waited ? resultsOf(conversation, at) : []
    call.reply?.tool_calls.forEach(({ arguments: args }, toolCall) => {
      const result = stringsIn(results[toolCall]?.content)
      const given = stringsIn(args).filter((text) => quotes(task, text))
      // A task in the background may start after its parent's last turn. A later step of a pipeline may also quote it.
      if (hadEnded && !given.some((text) => text.trim() === child.prompt)) return
      const returned = quotes(result, answer) || (given.length > 0 && answer !== '' && result.join().includes(answer))
      // Two agents with one prompt both hold the arguments that came from it. A check of a call has no tools.
      const told = isAgent(child) ? given.filter((text) => !quotes(userTexts(call.request.messages), text)) : []
      const isPassedOn = waited && isAgent(child) && given.length > 0 && !hasSameSetup(child, conversation)
      if (!returned && told.length === 0 && !isPassedOn) return
      const key = `${call.index} ${toolCall}`
      const longest = Math.max(0, ...given.map((text) => text.length))
      const score = (returned ? 1e9 : 0) + longest * 4 + (waited ? 2 : 0) + (taken.has(key) ? 0 : 1)
      if (!best || score > best.score) best = { start: { conversation, call, toolCall }, key, score }
    })
  }
  if (best) taken.add(best.key)
  return best?.start
}

function hasSameSetup(a: Conversation, b: Conversation): boolean {
  const [x, y] = [first(a).request, first(b).request]
  return a.prompt === b.prompt && x.system === y.system && x.tools.length === y.tools.length
}

/** The first with several turns. Among single calls, it is the last step of the first piece of work. */
function mainOf(candidates: Conversation[]): Conversation {
  const isNextStep = (step: Conversation, next: Conversation) => {
    if (hasTools(step) !== hasTools(next) && answerOf(hasTools(step) ? step : next)) return hasTools(next)
    if (isLabel(step) !== isLabel(next)) return isLabel(step)
    return isAbout(next, step)
  }
  return (
    candidates.find((it) => turnsOf(it) > 1) ??
    candidates.reduce((step, next) => (isNextStep(step, next) ? next : step))
  )
}

const MOST_LABEL_WORDS = 8
const LONGEST_JSON_LABEL = 120

/** Whether the answer is a title, a category or a verdict: a few words that are no sentence, or a little JSON. */
function isLabel(it: Conversation): boolean {
  const answer = answerOf(it)
  // A call that failed or was cut off may have been meant to give the answer.
  const { reply, wire } = last(it)
  if (!reply || wire.stopReason(reply) === 'max_tokens') return false
  if (answer.startsWith('{')) return answer.length <= LONGEST_JSON_LABEL && parseJson(answer) !== undefined
  return !/\n|[.!?。！？]$/.test(answer) && answer.split(/\s+/).length <= MOST_LABEL_WORDS
}

/** Whether `it` does another job with the prompt or the answer of `other`. */
function isAbout(it: Conversation, other: Conversation): boolean {
  if (hasSameSetup(it, other)) return false
  const told = textsOf(first(it).request)
  return quotes(told, other.prompt) || quotes(told, answerOf(other)) || quotes([other.prompt], it.prompt)
}

/** Two prompts that end alike for this long put different instructions before one question. */
const SHARED_QUESTION = 12

function isSide(it: Conversation, main: Conversation): boolean {
  if (isSummary(it)) return true
  if (turnsOf(it) > 1 || hasSameSetup(it, main)) return false
  const isOnTheWay = first(it).index < last(main).index
  // It branches off a history: to ask about an agent's work, or to try a turn of a chat in another way.
  if (first(it).added.length < first(it).request.messages.length) {
    const isAside =
      first(it).added.at(-1)?.role === 'user' && !quotes(userTexts(last(main).request.messages), it.prompt)
    return isAside && (isLabel(it) || (isOnTheWay && hasTools(main)))
  }
  const isRelated = isAbout(it, main) || isAbout(main, it)
  if (isAgent(main) && !hasTools(it)) {
    const readsWork = () => resultTexts(last(main).request.messages).some((text) => quotes([it.prompt], text))
    return isLabel(it) || (isOnTheWay && (isRelated || readsWork()))
  }
  if (!isLabel(it)) return false
  return isRelated || (!isLabel(main) && sharedEnds(it.prompt, main.prompt).tail >= SHARED_QUESTION)
}
