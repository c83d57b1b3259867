import { isUtf8 } from 'node:buffer'
import type { Exchange, Recording, ToolRecord } from '../../cassette/log.ts'
import { type Json, jsonEqual, keysOfBoth, own } from '../../core/json/values.ts'
import { plural } from '../../core/text/printable.ts'
import type { ToolCall } from '../../wire/model/completion.ts'
import type { Message, ModelRequest, ToolResult, ToolSpec } from '../../wire/model/request.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { type Conversation, conversationsOf, resultsOf } from '../conversations/conversations.ts'
import type { ModelCall } from '../conversations/model-calls.ts'
import { indent, valueText } from './spell.ts'
import { figure } from './totals.ts'

/** One thing that was sent, said or done. */
export interface Entry {
  role: 'setup' | 'user' | 'reasoning' | 'assistant' | 'call' | 'result' | 'failure' | 'note'
  label: string
  text: string
}

/** One model call: what was new in its request, its reply, and the results of its tool calls. */
export interface Step {
  call: ModelCall
  /** From 1. `null` for a try that failed or came back empty. */
  turn: number | null
  entries: Entry[]
}

export interface Thread {
  title: string
  prompt: string
  steps: Step[]
}

/** A recording as a story. Its entries hold no ids, timings, token counts or ports, which differ on every recording. */
export interface Transcript {
  threads: Thread[]
  /** Traffic that is no model call, and wrapped tools. */
  asides: { title: string; entries: Entry[] }[]
}

const entry = (role: Entry['role'], label: string, text = ''): Entry => ({ role, label, text })

export function transcriptOf({ exchanges, tools }: Pick<Recording, 'exchanges' | 'tools'>): Transcript {
  const conversations = conversationsOf(exchanges)
  const told = new Set(conversations.flatMap(({ calls }) => calls.map((call) => call.exchange)))
  const asides = [
    { title: 'Other traffic', entries: exchanges.filter((it) => !told.has(it)).flatMap(trafficEntries) },
    { title: 'Recorded tools', entries: tools.flatMap(toolEntries) },
  ]
  return {
    threads: conversations.map((conversation, i) => ({
      title: i === 0 ? 'Main conversation' : 'Other conversation',
      prompt: conversation.prompt,
      steps: stepsOf(conversation),
    })),
    asides: asides.filter(({ entries }) => entries.length > 0),
  }
}

function stepsOf(conversation: Conversation): Step[] {
  let turns = 0
  let servedBy: string | null = null
  // A retry repeats the messages of the try before it, and tool results are told with their calls.
  let told = new Set<string>()
  return conversation.calls.map((call, at) => {
    const sent = call.added.filter(({ role }) => turns === 0 || role !== 'assistant').flatMap(messageEntries)
    const entries = [
      ...setupEntries(call.request, conversation.calls[at - 1]?.request),
      ...sent.filter((it) => !told.has(it.label + it.text)),
    ]
    const model = call.reply?.model
    if (model && model !== (servedBy ?? call.request.model)) entries.push(entry('note', `served by ${model}`))
    servedBy = model ?? servedBy
    const answered = replyEntries(call, resultsOf(conversation, at))
    told = new Set((call.reply ? answered : sent).map((it) => it.label + it.text))
    return { call, turn: call.reply ? ++turns : null, entries: [...entries, ...answered] }
  })
}

/** The settings, tools and system prompt at the start, and from then on only what changes. */
function setupEntries(request: ModelRequest, previous: ModelRequest | undefined): Entry[] {
  const settingsOf = ({ model, options, outputSchema }: ModelRequest) => ({
    ...(model !== null && { model }),
    ...options,
    ...(outputSchema !== null && { output_schema: outputSchema }),
  })
  const [settings, old] = [settingsOf(request), previous ? settingsOf(previous) : {}]
  const changed = keysOfBoth(settings, old).filter((key) => !jsonEqual(own(settings, key), own(old, key)))
  const parts = {
    settings: changed.length > 0 && valueText(Object.fromEntries(changed.map((key) => [key, own(settings, key)]))),
    tools: toolChanges(request.tools, previous?.tools ?? []),
    system: request.system !== (previous?.system ?? null) && (request.system || '(none)'),
  }
  return Object.entries(parts).flatMap(([label, text]) =>
    text ? [entry('setup', previous ? `${label} changed` : label, text)] : [],
  )
}

function toolChanges(tools: ToolSpec[], old: ToolSpec[]): string {
  const same = (a: ToolSpec) => (b: ToolSpec) =>
    a.name === b.name && a.description === b.description && jsonEqual(a.parameters, b.parameters)
  const described = tools
    .filter((tool) => !old.some(same(tool)))
    .map(({ name, description, parameters }) =>
      [name, ...[description, JSON.stringify(parameters)].filter(Boolean).map((text) => indent(text))].join('\n'),
    )
  const gone = old.filter(({ name }) => !tools.some((tool) => tool.name === name))
  return [...described, ...gone.map(({ name }) => `${name} (removed)`)].join('\n')
}

const callEntry = (call: ToolCall) => entry('call', `call ${call.name}`, valueText(call.arguments))

const resultEntry = ({ ok, content }: ToolResult) =>
  ok ? entry('result', 'result', valueText(content)) : entry('failure', 'failed', valueText(content))

function messageEntries(message: Message): Entry[] {
  if (message.role === 'tool') return message.results.map(resultEntry)
  if (message.role === 'assistant') {
    const said = message.content ? [entry('assistant', 'assistant (earlier)', message.content)] : []
    return [...said, ...(message.tool_calls ?? []).map(callEntry)]
  }
  const attached = message.attachments?.length ? `[${plural(message.attachments.length, 'attachment')}]` : ''
  const text = [message.content, attached].filter(Boolean).join('\n')
  return [entry(message.role === 'user' ? 'user' : 'setup', message.role, text)]
}

function replyEntries({ outcome, reply, exchange }: ModelCall, results: (ToolResult | undefined)[]): Entry[] {
  const accepted = exchange.accepted ? [entry('note', 'accepted: this reply answers an older prompt')] : []
  if (outcome instanceof ProviderError) {
    const partial = outcome.partial?.text ? [entry('assistant', 'assistant (cut off)', outcome.partial.text)] : []
    return [...accepted, ...partial, entry('failure', `failed: ${outcome.kind}`, outcome.message)]
  }
  const texts = [
    entry('reasoning', 'reasoning', outcome.reasoning ?? ''),
    entry('assistant', 'assistant', outcome.text ?? ''),
    entry('failure', 'refusal', outcome.refusal ?? ''),
  ]
  const calls = outcome.tool_calls.flatMap((call, i) => {
    const result = results[i]
    return [callEntry(call), result ? resultEntry(result) : entry('note', 'no result was sent')]
  })
  const empty = reply || outcome.refusal ? [] : [entry('failure', 'empty reply')]
  return [...accepted, ...texts.filter(({ text }) => text), ...calls, ...empty]
}

/** Enough to recognise a body. `--json` has all of it. */
const BODY_LENGTH = 2000

/** A body that is text, or `undefined`. Binary framings may be valid UTF-8 by chance, but hold zero bytes. */
export const textOf = (bytes: Buffer): string | undefined =>
  isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined

function bodyText(parts: Uint8Array[], json?: Json): string {
  const bytes = Buffer.concat(parts)
  const text = json === undefined ? textOf(bytes) : valueText(json)
  if (text === undefined) return `[${figure(bytes.length)} bytes]`
  if (text.length <= BODY_LENGTH) return text
  return `${text.slice(0, BODY_LENGTH).toWellFormed()}… [${figure(text.length)} characters in all]`
}

function trafficEntries({ request, response: { status, end, frames } }: Exchange): Entry[] {
  const url = request.url.replace(/^(\w+:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])):\d+/, '$1')
  const ending = [status > 0 ? `HTTP ${status}` : 'no response', ...(end === 'complete' ? [] : [end])].join(', ')
  return [
    entry('call', `${request.method} ${url}`, bodyText(request.bytes ? [request.bytes] : [], request.json)),
    entry(status === 0 || status >= 400 ? 'failure' : 'result', ending, bodyText(frames)),
  ]
}

function toolEntries({ name, args, result, error }: ToolRecord): Entry[] {
  const outcome = error
    ? entry('failure', 'failed', `${error.name}: ${error.message}`)
    : entry('result', 'result', result === undefined ? '' : valueText(result))
  return [entry('call', `call ${name}`, args.map(valueText).join('\n')), outcome]
}
