// Finds the tool call that started a conversation. Either the call gave it its task, or got its answer:
//
//   [user "Fix it"]        replies task("Find the bug"), whose result is "Line 3."
//   [user "Find the bug"]  replies grep(…), and then "Line 3."
import { oncePerObject } from '../../core/remember.ts'
import type { ModelCall } from '../calls/model-calls.ts'
import { answerOf, type Conversation, firstCall, hasSameSetup, isAgent, lastCall, resultsOf } from './conversation.ts'
import { quotes, stringsIn, stringsInResult, userTexts } from './quotes.ts'

/** A turn that calls tools. */
interface ToolTurn {
  conversation: Conversation
  call: ModelCall
  /** Its place in the conversation's `calls`. */
  at: number
  /** How many tool calls the conversation made before it. */
  madeBefore: number
  /** The `index` of the conversation's next model call, or -1. */
  nextIndex: number
}

/** A tool call that may have started a conversation. */
interface Candidate {
  /** Its place among the calls of its turn. */
  position: number
  tool: string
  /** The strings in its arguments. */
  texts: string[]
  hasChild: boolean
}

/** How many turns, of the latest and of those that still wait for their results, may have started a conversation. */
const REACH = 50
/** A harness may cut a long answer short before it passes it on. */
const QUOTED_ANSWER = 200

/** Marks the sub-agents among `conversations`. Where two fit one call equally well, the earlier in the list gets it. */
export function findSubAgents(conversations: Conversation[]): void {
  const turns = conversations.flatMap(toolTurnsOf).sort((a, b) => a.call.index - b.call.index)
  for (const child of conversations) {
    const found = lastCall(child).summarises ? undefined : startOf(child, turnsBefore(firstCall(child), turns))
    if (!found) continue
    const { turn, candidate } = found
    candidate.hasChild = true
    child.role = 'sub_agent'
    const toolCall = turn.madeBefore + candidate.position
    child.startedBy = { conversation: turn.conversation, toolCall, tool: candidate.tool }
  }
}

function toolTurnsOf(conversation: Conversation): ToolTurn[] {
  const { calls } = conversation
  let made = 0
  return calls.flatMap((call, at) => {
    const madeBefore = made
    made += call.reply?.tool_calls.length ?? 0
    return made > madeBefore ? { conversation, call, at, madeBefore, nextIndex: calls[at + 1]?.index ?? -1 } : []
  })
}

/** The latest turns, and the oldest that still wait: the turns of many sub-agents may stand after their parent's. */
function turnsBefore({ index }: ModelCall, turns: ToolTurn[]): ToolTurn[] {
  const end = turns.findLastIndex(({ call }) => call.index < index) + 1
  const start = Math.max(0, end - REACH)
  const waiting: ToolTurn[] = []
  for (let at = 0; at < start && waiting.length < REACH; at++) {
    const turn = turns[at] as ToolTurn
    if (turn.nextIndex > index) waiting.push(turn)
  }
  return [...waiting, ...turns.slice(start, end)]
}

const candidatesIn = oncePerObject(({ call }: ToolTurn) =>
  (call.reply?.tool_calls ?? []).map(
    ({ name, arguments: args }, position): Candidate => ({
      position,
      tool: name,
      texts: stringsIn(args),
      hasChild: false,
    }),
  ),
)

const candidatesByText = oncePerObject((turn: ToolTurn) =>
  Map.groupBy(
    candidatesIn(turn).flatMap((candidate) => candidate.texts.map((text) => ({ text: text.trim(), candidate }))),
    ({ text }) => text,
  ),
)

/** In a turn with very many calls, those that give this very prompt leave no need to weigh the others. */
function candidatesFor({ prompt }: Conversation, turn: ToolTurn): Candidate[] {
  const all = candidatesIn(turn)
  const exact = all.length > REACH ? candidatesByText(turn).get(prompt) : undefined
  return exact?.map(({ candidate }) => candidate) ?? all
}

/** For each call of a turn, the strings in its result. */
const resultTextsOf = oncePerObject(({ conversation, at }: ToolTurn) =>
  resultsOf(conversation, at).map(stringsInResult),
)

function startOf(child: Conversation, turns: ToolTurn[]) {
  const [began, answer] = [firstCall(child).index, answerOf(child).slice(0, QUOTED_ANSWER)]
  const task = userTexts(firstCall(child).added)
  let best: { turn: ToolTurn; candidate: Candidate; score: number } | undefined
  for (const turn of turns) {
    const { conversation: parent, call } = turn
    const hadEnded = lastCall(parent).index < began && lastCall(parent) !== call
    const waited = turn.nextIndex > lastCall(child).index
    const results = waited ? resultTextsOf(turn) : []
    for (const candidate of candidatesFor(child, turn)) {
      const given = candidate.texts.filter((text) => quotes(task, text))
      const isWholeTask = given.some((text) => text.trim() === child.prompt)
      // A task in the background may start after its parent's last turn. A later step of a pipeline only quotes it.
      if (hadEnded && !isWholeTask) continue
      const result = results[candidate.position] ?? []
      const returned = quotes(result, answer) || (given.length > 0 && answer !== '' && result.join().includes(answer))
      // A check of a tool call quotes its arguments too, but among other words, and has no tools.
      const isTask = given.length > 0 && (isWholeTask || isAgent(child))
      // Two agents with one prompt both hold the arguments that came from it.
      const isNew = () => given.some((text) => !quotes(userTexts(call.request.messages), text))
      if (!returned && !(isTask && (isNew() || (waited && !hasSameSetup(child, parent))))) continue
      const longest = Math.max(0, ...given.map((text) => text.length))
      const score = (returned ? 1e9 : 0) + longest * 4 + (waited ? 2 : 0) + (candidate.hasChild ? 0 : 1)
      if (!best || score > best.score) best = { turn, candidate, score }
    }
  }
  return best
}
