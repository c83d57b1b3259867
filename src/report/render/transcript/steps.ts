import type { Exchange } from '../../../cassette/log.ts'
import { jsonEqual, keysOfBoth, own } from '../../../core/json/values.ts'
import { plural } from '../../../core/text/printable.ts'
import type { ProviderCall, ToolCall } from '../../../wire/model/completion.ts'
import { errorIn, type Message, type ModelRequest, type ToolResult } from '../../../wire/model/request.ts'
import { ProviderError } from '../../../wire/reply/provider-error.ts'
import type { ModelCall } from '../../calls/model-calls.ts'
import { type Conversation, resultsOf, UNKNOWN_RESULT } from '../../conversations/conversation.ts'
import { formatValue, MEDIA_NAMES } from '../format.ts'

import { type Passage, passage, toolChanges } from './passage.ts'

/** One model call: what was new in its request, its reply, and the results of its tool calls. */
export interface Step {
  call: ModelCall
  /** Its place among all the model calls of the run, from 1. */
  number: number
  /** From 1. `null` for a try that failed or came back empty. */
  turn: number | null
  /** How many tries in a row went wrong just before it. */
  retry: number
  passages: Passage[]
}

/** `numbers` has the place of each model call in the run. */
export function stepsOf(conversation: Conversation, numbers: Map<Exchange, number>): Step[] {
  let [turns, toolCalls, failedTries] = [0, 0, 0]
  let servedBy: string | null = null
  // A retry repeats the messages of the try before it, and tool results are told with their calls.
  let told = new Set<string>()
  return conversation.calls.map((call, at) => {
    const sent = call.added.filter(({ role }) => turns === 0 || role !== 'assistant').flatMap(messagePassages)
    const passages = [
      ...historyPassages(call),
      ...setupPassages(call.request, conversation.calls[at - 1]?.request),
      ...(at === 0 ? branchPassages(call) : []),
      ...sent.filter((it) => !told.has(it.label + it.text)),
    ]
    const model = call.reply?.model
    if (model && model !== (servedBy ?? call.request.model)) passages.push(passage('note', `served by ${model}`))
    servedBy = model ?? servedBy
    const answered = replyPassages(call, resultsOf(conversation, at), toolCalls)
    toolCalls += call.reply?.tool_calls.length ?? 0
    const retry = failedTries
    failedTries = call.reply ? 0 : retry + 1
    told = new Set((call.reply ? answered : sent).map((it) => it.label + it.text))
    return {
      call,
      number: numbers.get(call.exchange) ?? 0,
      turn: call.reply ? ++turns : null,
      retry,
      passages: [...passages, ...answered],
    }
  })
}

function historyPassages({ rewrote, resumes, summedUpBy }: ModelCall): Passage[] {
  if (summedUpBy) {
    return [
      passage(
        'history',
        'compacted',
        `The history was ${summedUpBy.compacts ? 'compacted by the provider' : 'replaced by a summary'}.`,
      ),
    ]
  }
  if (resumes) return [passage('history', 'handoff', 'Another agent takes over.')]
  return rewrote ? [passage('history', 'history rewritten', 'Earlier messages were changed or left out.')] : []
}

/** The first call of a summary or a second try starts from a history that is told elsewhere. */
function branchPassages({ request, added }: ModelCall): Passage[] {
  const isBranch = request.messages.length > added.length
  return isBranch
    ? [passage('note', 'branches off', 'It is sent the history of another conversation, which ends:')]
    : []
}

/** The settings, tools and system prompt at the start, and from then on only what changes. */
function setupPassages(request: ModelRequest, previous: ModelRequest | undefined): Passage[] {
  const settingsOf = ({ model, options, outputSchema }: ModelRequest) => ({
    ...(model !== null && { model }),
    ...options,
    ...(outputSchema !== null && { output_schema: outputSchema }),
  })
  const [settings, old] = [settingsOf(request), previous ? settingsOf(previous) : {}]
  const changed = keysOfBoth(settings, old).filter((key) => !jsonEqual(own(settings, key), own(old, key)))
  const parts = {
    settings: changed.length > 0 && formatValue(Object.fromEntries(changed.map((key) => [key, own(settings, key)]))),
    tools: toolChanges(request.tools, previous?.tools ?? []),
    system: request.system !== (previous?.system ?? null) && (request.system || '(none)'),
  }
  return Object.entries(parts).flatMap(([label, text]) =>
    text ? [passage('setup', previous ? `${label} changed` : label, text)] : [],
  )
}

const callPassage = (call: ToolCall, when = '') =>
  passage('call', `call ${call.name}${when}`, formatValue(call.arguments))

function resultPassage(result: ToolResult): Passage {
  const error = errorIn(result)
  return error === undefined
    ? passage('result', 'result', formatValue(result.content))
    : passage('failure', 'failed', error)
}

function messagePassages(message: Message): Passage[] {
  if (message.role === 'tool') return message.results.map(resultPassage)
  if (message.role === 'assistant') {
    const said = message.content ? [passage('assistant', 'assistant (earlier)', message.content)] : []
    const made = (message.tool_calls ?? []).map((call) => callPassage(call, ' (earlier)'))
    return [...said, ...made]
  }
  const attached = message.attachments?.length ? `[${plural(message.attachments.length, 'attachment')}]` : ''
  const text = [message.content, attached].filter(Boolean).join('\n')
  return [passage(message.role === 'user' ? 'user' : 'setup', message.role, text)]
}

export const FAILURE_NAMES: Record<ProviderError['kind'], string> = {
  transport: 'connection failed',
  timeout: 'timeout',
  cut: 'reply cut off',
  rate_limit: 'rate limit',
  overloaded: 'overloaded',
  server: 'server error',
  auth: 'not authorised',
  quota: 'out of quota',
  context_overflow: 'context overflow',
  request: 'bad request',
  miss: 'no recorded reply',
}

function replyPassages(
  { outcome, reply, exchange }: ModelCall,
  results: (ToolResult | undefined)[],
  madeBefore: number,
): Passage[] {
  const accepted = exchange.accepted ? [passage('note', 'accepted: this reply answers an older prompt')] : []
  if (outcome instanceof ProviderError) {
    const partial = outcome.partial?.text ? [passage('assistant', 'assistant (cut off)', outcome.partial.text)] : []
    return [...accepted, ...partial, passage('failure', `failed: ${FAILURE_NAMES[outcome.kind]}`, outcome.message)]
  }
  const said = (role: Passage['role'], label: string, text: string | null) => (text ? [passage(role, label, text)] : [])
  const content = [
    ...said('reasoning', 'reasoning', outcome.reasoning),
    ...(outcome.provider_calls ?? []).flatMap(providerPassages),
    ...said('assistant', 'assistant', outcome.text),
    ...(outcome.media ?? []).map(({ kind, digest }) => passage('result', MEDIA_NAMES[kind], `hash ${digest}`)),
    ...said('failure', 'refusal', outcome.refusal),
  ]
  const calls = outcome.tool_calls.flatMap((call, i) => {
    const result = results[i]
    const missing = passage('note', result ? 'went on without this result' : 'no result was sent')
    const told = [callPassage(call), result && result !== UNKNOWN_RESULT ? resultPassage(result) : missing]
    return told.map((it) => ({ ...it, toolCall: { name: call.name, number: madeBefore + i + 1 } }))
  })
  const empty = reply || outcome.refusal ? [] : [passage('failure', 'empty reply')]
  return [...accepted, ...content, ...calls, ...empty]
}

function providerPassages({ name, args, ok }: ProviderCall): Passage[] {
  const told = [
    passage('call', `provider ran ${name}`, formatValue(args)),
    ...(ok ? [] : [passage('failure', 'failed')]),
  ]
  return told.map((it) => ({ ...it, toolCall: { name, number: null } }))
}
