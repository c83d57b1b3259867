// Works out what each conversation is to the run, from how their texts and their order fit together.
//
//   [user "Name this chat: Fix it"] → "Bug fix"           side: it labels the main one's prompt
//   [user "Fix it"] → task("Find the bug") … "Fixed."     main
//   [user "Find the bug"] → grep … "Line 3."              sub-agent: see sub-agents.ts
//
// A side call's wording is never compared, so that role takes evidence. A conversation with none, such as a second
// question, is a main one too, and its answer still counts.

import { parseJson } from '../../core/json/values.ts'
import { sharedEnds } from '../../core/text/shared-ends.ts'
import {
  answerOf,
  type Conversation,
  firstCall,
  hasSameSetup,
  hasTools,
  isAgent,
  lastCall,
  turnCount,
} from './conversation.ts'
import { asksForLabel, asksForSummary } from './instructions.ts'
import { quotes, resultTexts, textsOf, userTexts } from './quotes.ts'
import { findSubAgents } from './sub-agents.ts'

/**
 * Gives each conversation its role, and returns the one whose answer is the run's.
 * `all` is in the order in which they began, and `byContent` in one that no race changes.
 */
export function assignRoles(all: Conversation[], byContent: Conversation[]): Conversation {
  findSubAgents(byContent)
  const rest = all.filter((it) => !it.startedBy)
  const candidates = rest.filter((it) => !lastCall(it).summarises)
  const main =
    candidates.find((it) => turnCount(it) > 1) ??
    candidates.reduce((step, next) => (isNextStep(step, next) ? next : step))
  for (const it of rest) it.role = it !== main && isSide(it, main) ? 'side' : 'main'
  return main
}

/** Among single calls, the main one is the last step of the first piece of work. */
function isNextStep(step: Conversation, next: Conversation): boolean {
  const [before, after] = [weightOf(step, next), weightOf(next, step)]
  if (before === CHORE && after > CHORE) return true
  if (areSiblings(step, next)) return false
  if (before === after) return before === LABEL ? areRelated(step, next) : oneQuotesTheOther(step, next)
  // Data may be made out of an answer, or be only a verdict on the same question.
  return (
    after > before || (after === DATA && before === PROSE && quotes(textsOf(firstCall(next).request), answerOf(step)))
  )
}

function isSide(it: Conversation, main: Conversation): boolean {
  if (lastCall(it).summarises) return true
  if (turnCount(it) > 1 || hasSameSetup(it, main)) return false
  const { request, added, index } = firstCall(it)
  const isOnTheWay = index < lastCall(main).index
  const weight = weightOf(it, main)
  if (weight === CHORE) return isAgent(main) || weightOf(main, it) > CHORE
  // It branches off a history: to ask about the work so far, or only to try a turn again.
  if (added.length < request.messages.length) {
    const asksAnew = added.at(-1)?.role === 'user' && !quotes(userTexts(lastCall(main).request.messages), it.prompt)
    if (isLabel(it)) return asksAnew || request.system !== firstCall(main).request.system
    return asksAnew && ((isOnTheWay && hasTools(main)) || asksForSummary(request))
  }
  if (hasTools(it) || areSiblings(it, main)) return false
  if (!isAgent(main)) return weight === LABEL && areRelated(it, main)
  const readsWork = resultTexts(lastCall(main).request.messages).some((text) => quotes([it.prompt], text))
  const isRelated = readsWork || areRelated(it, main)
  return weight === LABEL ? isOnTheWay || isRelated : isRelated && (isOnTheWay || asksForSummary(request))
}

/** How likely a single call is to be the work itself, from the least. */
const [CHORE, LABEL, DATA, PROSE, TOOLS] = [0, 1, 2, 3, 4]

function weightOf(it: Conversation, other: Conversation): number {
  // One that ends at a tool call was stopped early, or wanted only the call's arguments.
  if (hasTools(it)) return lastCall(it).reply?.tool_calls.length ? DATA : TOOLS
  if (isChore(it, other)) return CHORE
  if (isLabel(it)) return LABEL
  return isJson(answerOf(it)) ? DATA : PROSE
}

const LONGEST_CHORE = 300

/** Whether its own instructions ask for a title, a category or a verdict, and it gave no more than that. */
function isChore(it: Conversation, other: Conversation): boolean {
  const answer = answerOf(it)
  if (answer.length > LONGEST_CHORE && !isJson(answer)) return false
  const [own, others] = [firstCall(it).request, firstCall(other).request]
  const instructions = [own.system === others.system ? '' : (own.system ?? ''), it.prompt.replace(other.prompt, '')]
  // "What is the title of his first novel?" is a question in its own right.
  return (
    instructions.some(asksForLabel) &&
    (isLabel(it) || areRelated(it, other) || firstCall(it).index < lastCall(other).index)
  )
}

const MOST_LABEL_WORDS = 8
const LONGEST_JSON_LABEL = 120

const isJson = (text: string) => text.startsWith('{') && parseJson(text) !== undefined

/** Whether the answer is a few words that are no sentence, a little JSON, or only a tool call. */
function isLabel(it: Conversation): boolean {
  const [answer, { reply, wire }] = [answerOf(it), lastCall(it)]
  // A call that failed, was cut off or made an image may have been meant to give the answer.
  if (!reply || reply.media || wire.stopReason(reply) === 'max_tokens') return false
  if (answer.startsWith('{')) return answer.length <= LONGEST_JSON_LABEL && isJson(answer)
  return !/\n|[.!?。！？]$/.test(answer) && answer.split(/\s+/).length <= MOST_LABEL_WORDS
}

/** Two prompts that end alike for this long put different instructions before one question. */
const SHARED_QUESTION = 12

/** Whether one does another job with the prompt or the answer of the other. */
function oneQuotesTheOther(a: Conversation, b: Conversation): boolean {
  const isAbout = (it: Conversation, other: Conversation) =>
    [other.prompt, answerOf(other)].some((text) => quotes(textsOf(firstCall(it).request), text))
  return !hasSameSetup(a, b) && (isAbout(a, b) || isAbout(b, a))
}

const areRelated = (a: Conversation, b: Conversation) =>
  oneQuotesTheOther(a, b) || (a.prompt !== b.prompt && sharedEnds(a.prompt, b.prompt).tail >= SHARED_QUESTION)

/** Whether they do one job on different inputs, as "Translate to French: …" and "Translate to German: …" do. */
function areSiblings(a: Conversation, b: Conversation): boolean {
  const [x, y] = [firstCall(a).request, firstCall(b).request]
  const opening = ({ prompt }: Conversation) => prompt.split(/\s+/, 2).join(' ')
  const isSameJob = x.system === y.system && x.tools.length === y.tools.length && opening(a) === opening(b)
  // A title may be asked for after the very words of the question, and a later step may be given the first one's answer.
  return isSameJob && (a.prompt === b.prompt || !areNested(a, b))
}

const areNested = (a: Conversation, b: Conversation) =>
  [a.prompt, answerOf(a)].some((text) => quotes([b.prompt], text)) ||
  [b.prompt, answerOf(b)].some((text) => quotes([a.prompt], text))
