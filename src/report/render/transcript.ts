// Tells a recording as a story, for `respool show`. Each request repeats the whole history, and only what is new is told:
//
//   [user]            [call read_file]      [result]
//     Fix the bug.      path: "sum.js"        export const sum = …

import { isUtf8 } from 'node:buffer'
import { type Entry, type Exchange, exchangesOf, type ToolEntry, toolEntriesOf } from '../../cassette/log.ts'
import { describeTagged } from '../../core/json/tagged.ts'
import { asObject, type Json, jsonEqual, keysOfBoth, own } from '../../core/json/values.ts'
import { paint, type Style } from '../../core/text/paint.ts'
import { plural } from '../../core/text/printable.ts'
import { askedIn, commandIn, exitIn, isMcpCall, mcpOutcomeOf, serverOf, toolsListedIn } from '../../wire/mcp/calls.ts'
import { isResponse, messagesReceived, messagesSent, paramsOf } from '../../wire/mcp/messages.ts'
import { START_URL, serverUrlOf } from '../../wire/mcp/stdio.ts'
import { mcpUrlsIn } from '../../wire/mcp/traffic.ts'
import type { ProviderCall, ToolCall } from '../../wire/model/completion.ts'
import { errorIn, type Message, type ModelRequest, type ToolResult, type ToolSpec } from '../../wire/model/request.ts'
import { isEmbeddingPath } from '../../wire/other-calls.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { withoutLocalPort } from '../actions.ts'
import { type Conversation, resultsOf, UNKNOWN_RESULT } from '../conversations/conversation.ts'
import { groupCalls } from '../conversations/conversations.ts'
import { type ModelCall, modelCallsOf } from '../conversations/model-calls.ts'
import { isToldByTurns } from '../conversations/socket-calls.ts'
import { unreadCallsIn } from '../unread-calls.ts'
import { formatCount, formatValue, indent, MEDIA_NAMES, manyLines, oneLine, ROLE_NAMES } from './format.ts'

/** One thing that was sent, said or done. */
export interface Passage {
  role: 'setup' | 'history' | 'user' | 'reasoning' | 'assistant' | 'call' | 'result' | 'failure' | 'note'
  label: string
  text: string
  /** For a tool call and its result: the tool, and the call's number in its conversation, from 1. A provider's has none. */
  toolCall?: { name: string; number: number | null }
}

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

export interface ConversationTranscript {
  title: string
  prompt: string
  /** For a sub-agent: the index of the conversation that started it, and the number and name of the tool call there. */
  startedBy: { conversation: number; toolCall: number; tool: string } | undefined
  steps: Step[]
}

/** An entry that is part of no conversation. */
export interface Aside {
  entry: Entry
  passages: Passage[]
}

/** Its passages hold no ids, timings, token counts or ports, which differ on every recording. */
export interface Transcript {
  conversations: ConversationTranscript[]
  /** Model calls that are no turns, other traffic, and wrapped tools. */
  asides: { title: string; entries: Aside[] }[]
}

const passage = (role: Passage['role'], label: string, text = ''): Passage => ({ role, label, text })

/**
 * The main conversation is first. The others are in order of `content`, which no race changes, or of `time`.
 */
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

function asidesOf(entries: Entry[], calls: ModelCall[]): Transcript['asides'] {
  const told = new Set(calls.flatMap(({ exchange, later, compacts }) => (compacts ? later : [exchange, ...later])))
  const compactions = new Set(calls.filter((call) => call.compacts).map((call) => call.exchange))
  const [paid, traffic]: [Aside[], Aside[]] = [[], []]
  const mcpUrls = mcpUrlsIn(exchangesOf({ entries }))
  const untold = exchangesOf({ entries }).filter((it) => !told.has(it) && !isToldByTurns(it))
  const others = untold.filter(({ request }) => !mcpUrls.has(request.url))
  const unread = unreadCallsIn(others)
  const fetches = new Set([...unread.values()].flatMap((call) => call.fetches))
  for (const entry of others) {
    const [sent, received] = trafficPassages(entry)
    // Vectors and compacted histories are unreadable, and differ on every recording.
    const brief = received.role === 'result' ? { ...received, text: '' } : received
    if (compactions.has(entry)) {
      paid.push({ entry, passages: [{ ...sent, text: '' }, passage('note', 'compacted the history'), brief] })
    } else if (unread.has(entry)) {
      const isEmbedding = isEmbeddingPath(new URL(entry.request.url).pathname)
      paid.push({ entry, passages: isEmbedding ? [sent, brief] : [sent, received, NOT_UNDERSTOOD] })
    } else (fetches.has(entry) ? paid : traffic).push({ entry, passages: [sent, received] })
  }
  const tools = toolEntriesOf({ entries }).map((entry) => ({ entry, passages: toolPassages(entry) }))
  return [
    { title: 'Other model calls', entries: paid },
    ...mcpAsidesOf(untold.filter(({ request }) => mcpUrls.has(request.url))),
    { title: 'Other traffic', entries: traffic },
    { title: 'Wrapped tools', entries: tools },
  ].filter((group) => group.entries.length > 0)
}

/** A group for each server. Its lists of tools are told as a model's are: at first whole, and then what changes. */
function mcpAsidesOf(exchanges: Exchange[]): Transcript['asides'] {
  return [...Map.groupBy(exchanges, serverUrlOf)].map(([url, own]) => {
    let known: ToolSpec[] | undefined
    const entries = own.map((entry) => {
      const listed = toolsListedIn(entry)
      if (!listed) return { entry, passages: mcpPassages(entry) }
      const isNextPage = 'cursor' in asObject(askedIn(entry.request)?.args)
      const tools = isNextPage ? [...(known ?? []), ...listed] : listed
      const [label, changes] = [known && !isNextPage ? 'tools changed' : 'tools', toolChanges(tools, known ?? [])]
      known = tools
      return { entry, passages: changes ? [passage('setup', label, changes)] : [] }
    })
    return { title: `MCP server ${oneLine(serverOf(url))}`, entries: entries.filter((it) => it.passages.length > 0) }
  })
}

function mcpPassages(entry: Exchange): Passage[] {
  const { request, response } = entry
  if (request.url === START_URL) return [passage('setup', 'command', commandIn(request))]
  const [sent] = messagesSent(request)
  if (sent && isResponse(sent))
    return [passage('note', 'the client answers', formatValue(sent.result ?? sent.error ?? null))]
  const said = messagesReceived(response).flatMap((message) => {
    const { _meta, progressToken, ...params } = paramsOf(message)
    const text = Object.keys(params).length > 0 ? formatValue(params) : ''
    return isResponse(message) ? [] : passage('note', `the server sends ${message.method}`, text)
  })
  const [asked, exit] = [isMcpCall(request) && askedIn(request), exitIn(response)]
  if (!asked) return exit ? [...said, passage('failure', 'failed', exit)] : said
  const outcome = mcpOutcomeOf(entry)
  const ending = outcome.ok
    ? passage('result', 'result', formatValue(outcome.output))
    : passage('failure', 'failed', outcome.error)
  return [passage('call', `call ${asked.name}`, formatValue(asked.args)), ...said, ending]
}

const NOT_UNDERSTOOD = passage(
  'note',
  'not understood',
  'No wire reads this call, so its reply is compared as a whole.',
)

function stepsOf(conversation: Conversation, numbers: Map<Exchange, number>): Step[] {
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

function trafficPassages({ request, response: { status, end, frames } }: Exchange): [Passage, Passage] {
  const url = withoutLocalPort(request.url)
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
  history: ['bold', 'yellow'],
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
    ...conversations.flatMap(({ title, startedBy, steps }) =>
      section(
        `${title}${startedBy ? ` of ${oneLine(startedBy.tool)}` : ''} (${steps[0]?.call.api})`,
        steps.map((step) => step.passages),
      ),
    ),
    ...asides.flatMap(({ title, entries }) => section(title, [entries.flatMap((it) => it.passages)])),
  ]
  return blocks.join('\n\n') || 'The cassette holds no traffic.'
}
