// Lists the edits to what the model is told, from one cassette to another. A Report holds none of this.
// Conversations are paired by content and their turns in order. An edit holds only the sentences that differ, so it is
// the same edit in every run, whatever else their prompts say:
//
//   before   You help Ada. Never delete files.       The system prompt changed
//   after    You help Ada. Always delete files.      "Never delete files." → "Always delete files."
import { hash } from 'node:crypto'
import type { Exchange, Recording } from '../../cassette/log.ts'
import { exchangesAsWritten } from '../../cassette/rewrite.ts'
import { align, alignedBlocks } from '../../core/align.ts'
import { differences } from '../../core/json/differences.ts'
import { asObject, canonicalJson, formatPath, type Json, jsonEqual } from '../../core/json/values.ts'
import { oncePerObject, oncePerText } from '../../core/remember.ts'
import { Ignored } from '../../values/rules.ts'
import { ANY } from '../../wire/model/bookkeeping.ts'
import { jsonText } from '../../wire/model/messages.ts'
import { replyLimitsOf } from '../../wire/model/reply-limits.ts'
import type { Message } from '../../wire/model/request.ts'
import { withoutBookkeeping } from '../../wire/registry.ts'
import type { ModelCall } from '../calls/model-calls.ts'
import type { Conversation } from '../conversations/conversation.ts'
import { conversationsOf } from '../conversations/conversations.ts'
import { mcpToolsIn } from '../mcp.ts'
import { Outputs, withoutOutputs } from './earlier-output.ts'
import { overlap, pairByLikeness, wordsOf } from './pairing.ts'
import { reconciler } from './varying-text.ts'

/** One difference in what the model is told. All of its text may come from a file. */
export interface PromptEdit {
  kind: 'system' | 'message' | 'tool' | 'option' | 'model'
  /** One line, such as `The system prompt changed` or `The tool grep was added`. */
  summary: string
  /** The passage or value that was edited, without the text around it. Empty for something added. */
  before: string
  /** Empty for something removed. */
  after: string
}

/** The model calls of one conversation, without the failed tries. */
type Turns = [ModelCall, ...ModelCall[]]

/** One thing that the model is told, on both sides. `undefined` on a side that lacks it. */
interface Told {
  kind: PromptEdit['kind']
  subject: string
  values: [before: Json | undefined, after: Json | undefined]
  calls: [before: ModelCall, after: ModelCall]
}

/** The distinct edits from `before` to `after`. `scrub` takes the secrets out of a text. */
export function diffPrompts(before: Recording, after: Recording, scrub: (text: string) => string): PromptEdit[] {
  const ignored = new Ignored([before, after].flatMap(({ rules }) => rules?.ignore ?? []))
  const [exchangesA, exchangesB] = [exchangesAsWritten(before), exchangesAsWritten(after)]
  const [a, b] = [conversationsIn(exchangesA, ignored), conversationsIn(exchangesB, ignored)]
  const differing = pairConversations(a.map(answeredCallsOf), b.map(answeredCallsOf)).flatMap(([x, y]) => [
    ...differingSettings(x, y, ignored),
    ...differingMessages(x, y),
  ])
  const definitions = differingMcpTools(exchangesA, exchangesB)
  if (differing.length + definitions.length === 0) return []

  const reconcile = reconciler(before, after)
  // Many conversations may share one edited prompt.
  const passagesOf = oncePerText((x) => oncePerText((y) => changedPassages(...reconcile(scrub(x), scrub(y)))))
  const [outputsA, outputsB] = [new Outputs(a), new Outputs(b)]
  const inCalls = differing.flatMap((told) => {
    const earlier = [outputsA.before(told.calls[0]), outputsB.before(told.calls[1])]
    const isProse = told.kind === 'system' || told.kind === 'message'
    const own = (text: string) => (isProse ? withoutOutputs(text, earlier) : text)
    return editsOf(told, (x, y) => passagesOf(own(x))(own(y)))
  })
  const edits = [...inCalls, ...definitions.flatMap((told) => editsOf(told, (x, y) => passagesOf(x)(y)))]
  const scrubbed = edits.map((edit) => ({ ...edit, summary: scrub(edit.summary) }))
  return [...new Map(scrubbed.map((edit) => [JSON.stringify(edit), edit])).values()]
}

/** The tools that differ, of the MCP servers that list theirs on both sides. */
function differingMcpTools(before: Exchange[], after: Exchange[]): Omit<Told, 'calls'>[] {
  const [a, b] = [mcpToolsIn(before), mcpToolsIn(after)]
  return [...a].flatMap(([server, old]) => {
    const fresh = b.get(server) ?? old
    const names = [...new Set([...old.keys(), ...fresh.keys()])].filter((it) => !jsonEqual(old.get(it), fresh.get(it)))
    return names.map((name) => ({
      kind: 'tool',
      subject: `The MCP tool ${name} of ${server}`,
      values: [old.get(name), fresh.get(name)],
    }))
  })
}

function conversationsIn(exchanges: Exchange[], ignored: Ignored): Conversation[] {
  const compared = exchanges.map((exchange) => {
    const { json } = exchange.request
    return json === undefined
      ? exchange
      : { ...exchange, request: { ...exchange.request, json: ignored.removed(json) } }
  })
  return conversationsOf(compared)
}

function answeredCallsOf({ calls }: Conversation): Turns {
  const answered = calls.filter((call) => call.reply)
  return (answered.length > 0 ? answered : calls.slice(0, 1)) as Turns
}

/** Those that open alike, and then the rest from the most alike down. One with no partner is a change in behaviour. */
function pairConversations(before: Turns[], after: Turns[]): [Turns, Turns][] {
  const openingOf = oncePerObject(([{ request, reply }]: Turns) => {
    const said = [request.model, request.system, ...request.tools.map(({ name }) => name), reply?.text]
    return [...said, ...request.messages.map(textOf)].join('\n')
  })
  const featuresOf = oncePerObject((turns: Turns) => wordsOf(openingOf(turns)))
  const score = (a: Turns, b: Turns) => overlap(featuresOf(a), featuresOf(b))
  const partners = pairByLikeness(before, after, { keyOf: openingOf, featuresOf, score, least: 0 })
  return after.flatMap((b): [Turns, Turns][] => {
    const a = partners.get(b)
    return a ? [[a, b]] : []
  })
}

type Settings = Map<string, { kind: PromptEdit['kind']; value: Json }>

/** All that a request tells the model besides its messages, by what a summary calls each part. */
function settingsIn({ request, exchange }: ModelCall, headers: Record<string, string>): Settings {
  const settings: Settings = new Map()
  const add = (kind: PromptEdit['kind'], subject: string, value: Json | undefined) => {
    if (value !== undefined && value !== null) settings.set(subject, { kind, value })
  }
  add('model', 'The model', request.model)
  add('system', 'The system prompt', request.system)
  for (const { name, description, parameters } of request.tools)
    add('tool', `The tool ${name}`, { description, parameters })
  add('option', 'The output schema', request.outputSchema)
  add('option', 'The option stream', request.stream)
  // The id of history that the server holds is new in each recording.
  const ids = Object.values(replyLimitsOf(request.options).history)
  for (const [name, value] of Object.entries(asObject(withoutBookkeeping(exchange.request, request.options)))) {
    const isBookkeeping = ids.includes(value as Json) || JSON.stringify(value ?? null).includes(ANY)
    if (!isBookkeeping) add('option', `The option ${name}`, value)
  }
  for (const [name, value] of Object.entries(headers)) add('option', `The header ${name}`, value)
  return settings
}

function differingSettings(before: Turns, after: Turns, ignored: Ignored): Told[] {
  // Format 1 has no headers, and then they are not compared.
  const hasHeaders = before[0].exchange.request.headers && after[0].exchange.request.headers
  const read = (call: ModelCall) =>
    settingsIn(call, ignored.otherHeaders((hasHeaders && call.exchange.request.headers) || {}))
  const [a, b] = [before.map(read), after.map(read)]
  const valueAt = (side: Settings[], turn: number, subject: string) => side[turn]?.get(subject)?.value
  const occurs = (side: Settings[], subject: string, value: Json | undefined) =>
    side.some((_, turn) => jsonEqual(valueAt(side, turn, subject), value))

  return a.slice(0, b.length).flatMap((settings, turn) =>
    [...new Map([...settings, ...(b[turn] as Settings)])].flatMap(([subject, { kind }]): Told[] => {
      const [x, y] = [valueAt(a, turn, subject), valueAt(b, turn, subject)]
      if (jsonEqual(x, y)) return []
      const isRepeat =
        turn > 0 && jsonEqual(x, valueAt(a, turn - 1, subject)) && jsonEqual(y, valueAt(b, turn - 1, subject))
      // In a longer run, what the harness does for its last turn only comes later.
      const isShifted = turn > 0 && a.length !== b.length && (occurs(b, subject, x) || occurs(a, subject, y))
      if (isRepeat || isShifted) return []
      return [{ kind, subject, values: [x, y], calls: [before[turn] as ModelCall, after[turn] as ModelCall] }]
    }),
  )
}

const MESSAGE_NAMES: Record<Message['role'], string> = {
  user: 'A user message',
  system: 'A system message',
  assistant: 'An example reply',
  tool: 'An example tool result',
}

function textOf(message: Message): string {
  if (message.role === 'tool') return message.results.map(({ content }) => jsonText(content)).join('\n')
  const rest =
    message.role === 'assistant'
      ? message.tool_calls?.map((call) => `${call.name}(${jsonText(call.arguments)})`)
      : message.attachments?.map((it) => `[attachment ${hash('sha256', canonicalJson(it)).slice(0, 8)}]`)
  return [message.content ?? [], rest ?? []].flat().join('\n')
}

/** The messages that the harness wrote: all of the opening, and later those that are no reply and no tool result. */
function differingMessages(before: Turns, after: Turns): Told[] {
  const written = (turns: Turns) => {
    const seen = new Set<string>()
    return turns.flatMap((call, turn) => {
      // A request for a summary opens with another conversation's history, which is compared there.
      const isOpening = turn === 0 && call.added.length === call.request.messages.length
      const messages = isOpening
        ? call.request.messages
        : call.added.filter(({ role }) => role === 'user' || role === 'system')
      const all = messages.map((message) => ({ role: message.role, text: textOf(message), call, turn }))
      // A harness may send an earlier message again, or the same reminder on every turn.
      const fresh = all.filter(({ text }) => !seen.has(text))
      for (const { text } of fresh) seen.add(text)
      return fresh
    })
  }
  const pairs = align(written(before), written(after), [
    (it) => `${it.role} ${it.text}`,
    (it) => `${it.role} ${it.turn}`,
    (it) => it.role,
  ])
  return pairs.flatMap(([a, b]): Told[] => {
    const { role, turn } = a ?? b
    const [callA, callB] = [a?.call ?? before[turn], b?.call ?? after[turn]]
    // A turn that only one side has is a change in behaviour.
    if (!callA || !callB || (a && b && a.text === b.text)) return []
    return [{ kind: 'message', subject: MESSAGE_NAMES[role], values: [a?.text, b?.text], calls: [callA, callB] }]
  })
}

type Passage = Pick<PromptEdit, 'before' | 'after'>

/** Items may have shifted in a list of another length. */
const reportWhole = (a: unknown, b: unknown) => Array.isArray(a) && Array.isArray(b) && a.length !== b.length

function editsOf(
  { kind, subject, values }: Omit<Told, 'calls'>,
  passagesOf: (before: string, after: string) => Passage[],
): PromptEdit[] {
  return differences(...values, { reportWhole }).flatMap(({ path, before, after }) => {
    const verb = before === undefined ? 'was added' : after === undefined ? 'was removed' : 'changed'
    const summary = path.length > 0 ? `${subject}: ${formatPath(path)} ${verb}` : `${subject} ${verb}`
    // Only their JSON tells 1 from "1".
    const format = jsonText(before) === jsonText(after) ? (value?: Json) => JSON.stringify(value) ?? '' : jsonText
    return passagesOf(format(before), format(after)).map((passage) => ({ kind, summary, ...passage }))
  })
}

const SENTENCE_END = /(?=\n)|(?<=[.!?])(?= )|(?<=[。！？])/

/** Each stretch of sentences that differs. White space between them counts only when nothing else does. */
function changedPassages(before: string, after: string): Passage[] {
  const passages = (boundary: RegExp, shown: (text: string) => string) => {
    const pieces = (text: string) => (text === '' ? [] : text.split(boundary))
    return alignedBlocks(pieces(before), pieces(after), shown)
      .map((block) => ({ before: shown(block.before.join('')), after: shown(block.after.join('')) }))
      .filter((passage) => passage.before !== passage.after)
  }
  const sentences = passages(SENTENCE_END, (text) => text.trim())
  return sentences.length > 0 ? sentences : passages(/(?<=\n)/, (text) => text)
}
