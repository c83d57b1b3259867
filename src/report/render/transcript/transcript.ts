// Tells a recording as a story, for `respool show`. Each request repeats the whole history, and only what is new is told:
//
//   [user]            [call read_file]      [result]
//     Fix the bug.      path: "sum.js"        export const sum = …

import { type Entry, type Exchange, exchangesOf } from '../../../cassette/log.ts'
import { wireOf } from '../../../wire/registry.ts'
import { modelCallsOf } from '../../calls/model-calls.ts'
import { isToldByTurns } from '../../calls/socket-calls.ts'
import type { Conversation } from '../../conversations/conversation.ts'
import { groupCalls } from '../../conversations/conversations.ts'
import { ROLE_NAMES } from '../format.ts'

import { type AsideGroup, asidesOf } from './asides.ts'
import { type Step, stepsOf } from './steps.ts'

export interface ConversationTranscript {
  title: string
  prompt: string
  /** For a sub-agent: the index of the conversation that started it, and the number and name of the tool call there. */
  startedBy: { conversation: number; toolCall: number; tool: string } | undefined
  steps: Step[]
}

/** Its passages hold no ids, timings, token counts or ports, which differ on every recording. */
export interface Transcript {
  conversations: ConversationTranscript[]
  asides: AsideGroup[]
}

/** The main conversation is first. The others are in order of `content`, which no race changes, or of `time`. */
export function transcriptOf(entries: Entry[], order: 'content' | 'time'): Transcript {
  const exchanges = exchangesOf({ entries })
  const calls = modelCallsOf(exchanges)
  const grouped = groupCalls(calls)
  const began = (it: Conversation) => (it === grouped[0] ? -1 : (it.calls[0]?.index ?? 0))
  const conversations = order === 'time' ? grouped.toSorted((a, b) => began(a) - began(b)) : grouped
  const sent = calls.flatMap(({ exchange, later }) => [exchange, ...later])
  const isNumbered = (it: Exchange) => wireOf(it.request) && !isToldByTurns(it)
  const numbered = new Set([...exchanges.filter(isNumbered), ...sent.filter(isToldByTurns)])
  const numbers = new Map([...numbered].map((it, i) => [it, i + 1]))
  return {
    conversations: conversations.map((conversation, i) => ({
      title: i === 0 ? 'Main conversation' : titleOf(conversation),
      prompt: conversation.prompt,
      startedBy: originOf(conversation, conversations),
      steps: stepsOf(conversation, numbers),
    })),
    asides: asidesOf(entries, calls),
  }
}

const titleOf = ({ role, calls }: Conversation) => (calls.at(-1)?.summarises ? 'Summary' : ROLE_NAMES[role])

function originOf({ startedBy }: Conversation, all: Conversation[]): ConversationTranscript['startedBy'] {
  if (!startedBy) return undefined
  return { ...startedBy, conversation: all.indexOf(startedBy.conversation), toolCall: startedBy.toolCall + 1 }
}
