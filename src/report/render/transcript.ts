// Tells a recording as a story, for `respool show`. Each request repeats the whole history, and only what is new is told:
//
//   [user]            [call read_file]      [result]
//     Fix the bug.      path: "sum.js"        export const sum = …
import { isUtf8 } from 'node:buffer'
import type { Exchange, ToolEntry } from '../../cassette/log.ts'
import { describeTagged } from '../../core/json/tagged.ts'
import { type Json, jsonEqual, keysOfBoth, own } from '../../core/json/values.ts'
import { paint, type Style } from '../../core/text/paint.ts'
import { plural } from '../../core/text/printable.ts'
import type { ToolCall } from '../../wire/model/completion.ts'
import type { Message, ModelRequest, ToolResult, ToolSpec } from '../../wire/model/request.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { type Conversation, conversationsOf, resultsOf } from '../conversations/conversations.ts'
import type { ModelCall } from '../conversations/model-calls.ts'
import { formatCount, formatValue, indent, manyLines, oneLine } from './format.ts'

/** One thing that was sent, said or done. */
export interface Passage {
  role: 'setup' | 'user' | 'reasoning' | 'assistant' | 'call' | 'result' | 'failure' | 'note'
  label: string
  text: string
}

/** One model call: what was new in its request, its reply, and the results of its tool calls. */
export interface Step {
  call: ModelCall
  /** From 1. `null` for a try that failed or came back empty. */
  turn: number | null
  passages: Passage[]
}

export interface ConversationTranscript {
  title: string
  prompt: string
  steps: Step[]
}

/** Its passages hold no ids, timings, token counts or ports, which differ on every recording. */
export interface Transcript {
  conversations: ConversationTranscript[]
  /** Traffic that is no model call, and wrapped tools. */
  asides: { title: string; passages: Passage[] }[]
}

const passage = (role: Passage['role'], label: string, text = ''): Passage => ({ role, label, text })

export function transcriptOf(exchanges: Exchange[], tools: ToolEntry[]): Transcript {
  const conversations = conversationsOf(exchanges)
  const told = new Set(conversations.flatMap(({ calls }) => calls.map((call) => call.exchange)))
  const asides = [
    { title: 'Other traffic', passages: exchanges.filter((it) => !told.has(it)).flatMap(trafficPassages) },
    { title: 'Recorded tools', passages: tools.flatMap(toolPassages) },
  ]
  return {
    conversations: conversations.map((conversation, i) => ({
      title: i === 0 ? 'Main conversation' : 'Other conversation',
      prompt: conversation.prompt,
      steps: stepsOf(conversation),
    })),
    asides: asides.filter(({ passages }) => passages.length > 0),
  }
}

function stepsOf(conversation: Conversation): Step[] {
  let turns = 0
  let servedBy: string | null = null
  // A retry repeats the messages of the try before it, and tool results are told with their calls.
  let told = new Set<string>()
  return conversation.calls.map((call, at) => {
    const sent = call.added.filter(({ role }) => turns === 0 || role !== 'assistant').flatMap(messagePassages)
    const passages = [
      ...setupPassages(call.request, conversation.calls[at - 1]?.request),
      ...sent.filter((it) => !told.has(it.label + it.text)),
    ]
    const model = call.reply?.model
    if (model && model !== (servedBy ?? call.request.model)) passages.push(passage('note', `served by ${model}`))
    servedBy = model ?? servedBy
    const answered = replyPassages(call, resultsOf(conversation, at))
    told = new Set((call.reply ? answered : sent).map((it) => it.label + it.text))
    return { call, turn: call.reply ? ++turns : null, passages: [...passages, ...answered] }
  })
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

const callPassage = (call: ToolCall) => passage('call', `call ${call.name}`, formatValue(call.arguments))

const resultPassage = ({ ok, content }: ToolResult) =>
  ok ? passage('result', 'result', formatValue(content)) : passage('failure', 'failed', formatValue(content))

function messagePassages(message: Message): Passage[] {
  if (message.role === 'tool') return message.results.map(resultPassage)
  if (message.role === 'assistant') {
    const said = message.content ? [passage('assistant', 'assistant (earlier)', message.content)] : []
    return [...said, ...(message.tool_calls ?? []).map(callPassage)]
  }
  const attached = message.attachments?.length ? `[${plural(message.attachments.length, 'attachment')}]` : ''
  const text = [message.content, attached].filter(Boolean).join('\n')
  return [passage(message.role === 'user' ? 'user' : 'setup', message.role, text)]
}

function replyPassages({ outcome, reply, exchange }: ModelCall, results: (ToolResult | undefined)[]): Passage[] {
  const accepted = exchange.accepted ? [passage('note', 'accepted: this reply answers an older prompt')] : []
  if (outcome instanceof ProviderError) {
    const partial = outcome.partial?.text ? [passage('assistant', 'assistant (cut off)', outcome.partial.text)] : []
    return [...accepted, ...partial, passage('failure', `failed: ${outcome.kind}`, outcome.message)]
  }
  const texts = [
    passage('reasoning', 'reasoning', outcome.reasoning ?? ''),
    passage('assistant', 'assistant', outcome.text ?? ''),
    passage('failure', 'refusal', outcome.refusal ?? ''),
  ]
  const calls = outcome.tool_calls.flatMap((call, i) => {
    const result = results[i]
    return [callPassage(call), result ? resultPassage(result) : passage('note', 'no result was sent')]
  })
  const empty = reply || outcome.refusal ? [] : [passage('failure', 'empty reply')]
  return [...accepted, ...texts.filter(({ text }) => text), ...calls, ...empty]
}

/** Enough to recognise a body. `--json` has all of it. */
const BODY_LENGTH = 2000

/** A body that is text, or `undefined`. Binary framings may be valid UTF-8 by chance, but hold zero bytes. */
export const textOf = (bytes: Buffer): string | undefined =>
  isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined

function bodyText(parts: Uint8Array[], json?: Json): string {
  const bytes = Buffer.concat(parts)
  const text = json === undefined ? textOf(bytes) : formatValue(json)
  if (text === undefined) return `[${formatCount(bytes.length)} bytes]`
  if (text.length <= BODY_LENGTH) return text
  return `${text.slice(0, BODY_LENGTH).toWellFormed()}… [${formatCount(text.length)} characters in all]`
}

function trafficPassages({ request, response: { status, end, frames } }: Exchange): Passage[] {
  const url = request.url.replace(/^(\w+:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])):\d+/, '$1')
  const ending = [status > 0 ? `HTTP ${status}` : 'no response', ...(end === 'complete' ? [] : [end])].join(', ')
  return [
    passage('call', `${request.method} ${url}`, bodyText(request.bytes ? [request.bytes] : [], request.json)),
    passage(status === 0 || status >= 400 ? 'failure' : 'result', ending, bodyText(frames)),
  ]
}

function toolPassages({ name, args, result, error }: ToolEntry): Passage[] {
  const shown = (value: Json) => formatValue(describeTagged(value))
  const outcome = error
    ? passage('failure', 'failed', `${error.name}: ${error.message}`)
    : passage('result', 'result', result === undefined ? '' : shown(result))
  return [passage('call', `call ${name}`, args.map(shown).join('\n')), outcome]
}

const STYLES: Record<Passage['role'], Style[]> = {
  setup: ['dim'],
  user: ['bold', 'green'],
  reasoning: ['dim'],
  assistant: ['bold'],
  call: ['bold', 'yellow'],
  result: ['dim'],
  failure: ['bold', 'red'],
  note: ['dim'],
}

/**
 * Made for `git diff` as much as for reading, so turns have no numbers: one inserted turn would change them all.
 * Only labels start at the margin, which keeps a model from forging one.
 */
export function transcriptText({ conversations, asides }: Transcript, colour: boolean): string {
  const passageText = ({ role, label, text }: Passage) => {
    const head = paint(colour, STYLES[role], `[${oneLine(label)}]`)
    return text ? `${head}\n${indent(manyLines(text).replace(/\n$/, ''))}` : head
  }
  const section = (title: string, groups: Passage[][]) => [
    paint(colour, ['bold', 'inverse'], `# ${title}`),
    ...groups.map((passages) => passages.map(passageText).join('\n')),
  ]
  const blocks = [
    ...conversations.flatMap(({ title, steps }) =>
      section(
        `${title} (${steps[0]?.call.wire.name})`,
        steps.map((step) => step.passages),
      ),
    ),
    ...asides.flatMap(({ title, passages }) => section(title, [passages])),
  ]
  return blocks.join('\n\n') || 'The cassette holds no traffic.'
}
