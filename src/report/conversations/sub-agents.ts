// Finds the tool call that started a conversation. Either the call gave it its task, or got its answer:
//
//   [user "Fix it"]        replies task("Find the bug"), whose result is "Line 3."
//   [user "Find the bug"]  replies grep(…), and then "Line 3."
import { answerOf, type Conversation, first, hasSameSetup, isAgent, last, resultsOf } from './conversation.ts'
import type { ModelCall } from './model-calls.ts'
import { quotes, stringsIn, stringsInResult, userTexts } from './quotes.ts'

type Start = NonNullable<Conversation['startedBy']>
type ToolTurn = { conversation: Conversation; call: ModelCall; at: number }

/** Marks the sub-agents among `conversations`. Where two fit one call equally well, the earlier in the list gets it. */
export function findSubAgents(conversations: Conversation[]): void {
  const turns = conversations
    .flatMap((conversation) => conversation.calls.map((call, at) => ({ conversation, call, at })))
    .filter(({ call }) => call.reply?.tool_calls.length)
    .sort((a, b) => a.call.index - b.call.index)
  const taken = new Set<string>()
  for (const it of conversations) {
    const start = last(it).summarises ? undefined : startOf(it, turns, taken)
    if (start) Object.assign(it, { role: 'sub_agent', startedBy: start })
  }
}

/** How many of the turns with tool calls before a conversation may have started it. */
const REACH = 50
/** A harness may cut a long answer short before it passes it on. */
const QUOTED_ANSWER = 200

/** `taken` has the tool calls that are already matched. */
function startOf(child: Conversation, turns: ToolTurn[], taken: Set<string>): Start | undefined {
  const [began, answer] = [first(child).index, answerOf(child).slice(0, QUOTED_ANSWER)]
  const task = userTexts(first(child).added)
  const end = turns.findLastIndex(({ call }) => call.index < began) + 1
  let best: { start: Start; key: string; score: number } | undefined
  for (const { conversation, call, at } of turns.slice(Math.max(0, end - REACH), end)) {
    const hadEnded = last(conversation).index < began && last(conversation) !== call
    const waited = (conversation.calls[at + 1]?.index ?? 0) > last(child).index
    const results = waited ? resultsOf(conversation, at) : []
    call.reply?.tool_calls.forEach(({ arguments: args }, toolCall) => {
      const result = stringsInResult(results[toolCall])
      const given = stringsIn(args).filter((text) => quotes(task, text))
      const isWholeTask = given.some((text) => text.trim() === child.prompt)
      // A task in the background may start after its parent's last turn. A later step of a pipeline only quotes it.
      if (hadEnded && !isWholeTask) return
      const returned = quotes(result, answer) || (given.length > 0 && answer !== '' && result.join().includes(answer))
      // A check of a tool call quotes its arguments too, but among other words, and has no tools.
      const isTask = given.length > 0 && (isWholeTask || isAgent(child))
      // Two agents with one prompt both hold the arguments that came from it.
      const isNew = () => given.some((text) => !quotes(userTexts(call.request.messages), text))
      if (!returned && !(isTask && (isNew() || (waited && !hasSameSetup(child, conversation))))) return
      const key = `${call.index} ${toolCall}`
      const longest = Math.max(0, ...given.map((text) => text.length))
      const score = (returned ? 1e9 : 0) + longest * 4 + (waited ? 2 : 0) + (taken.has(key) ? 0 : 1)
      if (!best || score > best.score) best = { start: { conversation, call, toolCall }, key, score }
    })
  }
  if (best) taken.add(best.key)
  return best?.start
}
