// How a Chat Completions stream may differ and mean the same: its chunks split or merged, and each provider's quirks.
// For example, the delta {"content":"Hello"} splits into {"content":"Hel"} and {"content":"lo"}.
import {
  asArray,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  jsonEqual,
} from '../../../core/json/values.ts'
import { toolArguments } from '../../model/completion.ts'
import { compact, omit } from '../../model/messages.ts'
import type { Cutter, JsonEvent, Quirk, StreamEvent, WireVariations } from '../../variations/contract.ts'
import { DONE, eachEvent, isJsonEvent, mergeEvents, overlaid, signed } from '../../variations/stream-edits.ts'
import { ChatCompletionAccumulator } from './accumulator.ts'
import { IndexRepair } from './index-repair.ts'

/** The members whose text is split and merged. Reasoning is left alone, since OpenAI's SDK keeps only its last delta. */
const TEXTS = ['refusal', 'content']

/** The choice of a chunk that has exactly one. */
function choiceOf({ choices }: JsonObject): JsonObject | undefined {
  return Array.isArray(choices) && choices.length === 1 && isObject(choices[0]) ? choices[0] : undefined
}

const deltaOf = (chunk: JsonObject): JsonObject => asObject(choiceOf(chunk)?.delta)
const callsOf = (delta: JsonObject): JsonObject[] => asArray(delta.tool_calls).map(asObject)
const argumentsOf = (call: JsonObject): Json | undefined => asObject(call.function).arguments
const opensCall = (call: JsonObject): boolean => Boolean(asObject(call.function).name)

function withChoice(chunk: JsonObject, members: JsonObject): JsonObject {
  return { ...chunk, choices: [{ ...choiceOf(chunk), ...members }] }
}

function withFunction(call: JsonObject, members: JsonObject): JsonObject {
  return { ...call, function: { ...asObject(call.function), ...members } }
}

/** The one member that a chunk's delta has besides `role`: `""` if it has none, `undefined` if the chunk cannot be cut. */
function deltaMemberOf(chunk: JsonObject): string | undefined {
  const choice = choiceOf(chunk)
  // These repeat the delta, and would have to be cut to match.
  if (!choice || choice.logprobs || choice.text || choice.message) return undefined
  const delta = deltaOf(chunk)
  const [member = '', ...others] = Object.keys(compact(omit(delta, ['role'])))
  const hasTextArguments = (call: JsonObject) => !call.custom && typeof (argumentsOf(call) ?? '') === 'string'
  const isSimple =
    member === 'tool_calls'
      ? callsOf(delta).every(hasTextArguments)
      : TEXTS.includes(member) && !Array.isArray(delta[member])
  return others.length === 0 && (member === '' || isSimple) ? member : undefined
}

/** A call's first fragment names it, and the rest carry only its index. */
function splitCall(call: JsonObject, cut: Cutter): JsonObject[] {
  const text = asString(argumentsOf(call))
  if (text === '' || typeof call.index !== 'number') return [call]
  const pieces = [...(opensCall(call) ? [''] : []), ...cut(text)]
  return pieces.map((piece, i) =>
    i === 0 ? withFunction(call, { arguments: piece }) : { index: call.index, function: { arguments: piece } },
  )
}

function splitChunk(event: JsonEvent, cut: Cutter): JsonEvent[] {
  const member = deltaMemberOf(event.data)
  if (!member) return [event]
  const delta = deltaOf(event.data)
  const pieces: Json[] =
    member === 'tool_calls'
      ? callsOf(delta).flatMap((call) => splitCall(call, cut).map((fragment) => [fragment]))
      : cut(asString(delta[member]))
  return pieces.map((piece, i) => {
    const data = withChoice(event.data, { delta: { ...(i === 0 && delta), [member]: piece } })
    if (i === pieces.length - 1) return { ...event, data }
    return { ...event, data: withChoice(data.usage ? omit(data, ['usage']) : data, { finish_reason: null }) }
  })
}

function joinCalls(fragments: JsonObject[]): JsonObject[] {
  const calls: JsonObject[] = []
  for (const fragment of fragments) {
    const last = calls.at(-1)
    const continues =
      last && last.index === fragment.index && (fragment.id ? fragment.id === last.id : !opensCall(fragment))
    if (!continues) calls.push(fragment)
    else {
      const text = asString(argumentsOf(last)) + asString(argumentsOf(fragment))
      calls[calls.length - 1] = withFunction({ ...fragment, ...last }, { arguments: text })
    }
  }
  return calls
}

/** The second chunk with the delta of the first before its own, if one delta can say both. */
function joinChunks(first: JsonEvent, second: JsonEvent): JsonEvent | undefined {
  const [member, next] = [deltaMemberOf(first.data), deltaMemberOf(second.data)]
  const [before, after] = [choiceOf(first.data), choiceOf(second.data)]
  if (!member || (next !== member && next !== '') || before?.finish_reason || !jsonEqual(before?.index, after?.index)) {
    return undefined
  }
  const [a, b] = [deltaOf(first.data), deltaOf(second.data)]
  const both =
    member === 'tool_calls' ? joinCalls([...callsOf(a), ...callsOf(b)]) : asString(a[member]) + asString(b[member])
  return {
    ...second,
    data: withChoice(
      { ...first.data, ...second.data },
      { delta: { ...a, ...b, role: a.role ?? b.role, [member]: both } },
    ),
  }
}

// The dialects of Chat Completions. A quirk with no provider comes from bug reports about gateways and local servers.

type StreamEdit = Quirk['apply']

const eachDelta = (edit: (delta: JsonObject) => JsonObject): StreamEdit =>
  eachEvent((chunk) => (choiceOf(chunk) ? withChoice(chunk, { delta: edit(deltaOf(chunk)) }) : chunk))

/** `opening` is the fragment that named the call. */
function eachFragment(edit: (fragment: JsonObject, opening: JsonObject, count: number) => JsonObject): StreamEdit {
  return (events) => {
    const openings = new Map<unknown, JsonObject>()
    let count = 0
    const edited = (fragment: JsonObject) => {
      if (opensCall(fragment)) openings.set(fragment.index, fragment)
      return edit(fragment, openings.get(fragment.index) ?? fragment, count++)
    }
    return eachDelta((delta) => (delta.tool_calls ? { ...delta, tool_calls: callsOf(delta).map(edited) } : delta))(
      events,
    )
  }
}

const eachContinuation = (edit: Parameters<typeof eachFragment>[0]): StreamEdit =>
  eachFragment((fragment, opening, count) => (fragment === opening ? fragment : edit(fragment, opening, count)))

const hasCalls = (chunk: JsonObject) => callsOf(deltaOf(chunk)).length > 0
const finishOf = (chunk: JsonObject) => choiceOf(chunk)?.finish_reason

const wholeCalls: StreamEdit = (events) =>
  mergeEvents(events, (first, second) =>
    hasCalls(second.data) && !callsOf(deltaOf(second.data)).some(opensCall) ? joinChunks(first, second) : undefined,
  )

const finishAs = (from: string, to: string): StreamEdit =>
  eachEvent((chunk) => (finishOf(chunk) === from ? withChoice(chunk, { finish_reason: to }) : chunk))

/** Takes the usage out of the stream, and lets `place` put it back at each chunk that is left. */
function moveUsage(place: (chunk: JsonObject, usage: JsonObject[string]) => JsonObject[]): StreamEdit {
  return (events) => {
    const usage = events.filter(isJsonEvent).findLast(({ data }) => data.usage)?.data.usage
    return events.flatMap((event): StreamEvent[] => {
      if (!usage || !isJsonEvent(event)) return [event]
      if (event.data.usage && !choiceOf(event.data)) return []
      return place(omit(event.data, ['usage']), usage).map((data) => ({ ...event, data }))
    })
  }
}

const quirk = (name: string, says: string, providers: string, apply: StreamEdit, alters?: Quirk['alters']): Quirk => ({
  name,
  says,
  providers: providers.split(' ').filter(Boolean),
  apply,
  alters,
})

const CHAT_QUIRKS: Quirk[] = [
  quirk(
    'whole-calls',
    'each tool call comes whole, in one delta',
    'cerebras gemini groq huggingface mistral ollama xai zai',
    wholeCalls,
  ),
  quirk('calls-in-one-chunk', 'all tool calls come in one chunk', 'mistral', (events) =>
    mergeEvents(events, (first, second) => (hasCalls(second.data) ? joinChunks(first, second) : undefined)),
  ),
  quirk(
    'content-with-finish',
    'the last delta comes with the finish reason',
    'huggingface mistral together',
    (events) => mergeEvents(events, (first, second) => (finishOf(second.data) ? joinChunks(first, second) : undefined)),
  ),
  quirk(
    'no-role',
    'no delta has a role',
    'gpustack groq',
    eachDelta((delta) => omit(delta, ['role'])),
  ),
  quirk(
    'repeated-role',
    'every delta has a role',
    'huggingface ollama openrouter perplexity together zai',
    eachDelta((delta) => ({ role: 'assistant', ...delta })),
  ),
  quirk(
    'no-type',
    'tool calls have no type',
    'mistral',
    eachFragment((fragment) => omit(fragment, ['type'])),
  ),
  quirk(
    'repeated-names',
    "every fragment repeats its call's id and name",
    'openrouter',
    eachContinuation((fragment, opening) => withFunction(opening, { arguments: asString(argumentsOf(fragment)) })),
  ),
  quirk(
    'blank-ids',
    'later fragments of a call have the id ""',
    'alibaba',
    eachContinuation((fragment) => ({ ...fragment, id: '', type: 'function' })),
  ),
  quirk(
    'null-members',
    'later fragments of a call have a null id and name',
    'together',
    eachContinuation((fragment) => withFunction({ ...fragment, id: null, type: 'function' }, { name: null })),
  ),
  quirk(
    'changing-ids',
    'later fragments of a call have a new id and the name ""',
    '',
    eachContinuation((fragment, _, count) => withFunction({ ...fragment, id: `fragment_${count}` }, { name: '' })),
  ),
  quirk(
    'no-index',
    'tool calls have no index',
    'gemini',
    eachFragment((fragment) => omit(fragment, ['index'])),
  ),
  quirk(
    'index-always-0',
    'every tool call has the index 0',
    'ollama',
    eachFragment((fragment) => ({ ...fragment, index: 0 })),
  ),
  quirk(
    'index-from-minus-1',
    'the first tool call has the index -1',
    'huggingface',
    eachFragment((fragment) => ({ ...fragment, index: Number(fragment.index ?? 0) - 1 })),
  ),
  quirk(
    'content-as-parts',
    'content is a list of parts',
    'mistral',
    eachDelta((delta) =>
      asString(delta.content) ? { ...delta, content: [{ type: 'text', text: delta.content }] } : delta,
    ),
  ),
  quirk(
    'usage-alone',
    'usage comes in a last chunk with no choice',
    'alibaba azure llama.cpp ollama openai xai',
    moveUsage((chunk, usage) => (finishOf(chunk) ? [chunk, { ...chunk, choices: [], usage }] : [chunk])),
  ),
  quirk(
    'usage-with-finish',
    'usage comes with the finish reason',
    'cerebras deepseek gpustack mistral vercel-gateway zai',
    moveUsage((chunk, usage) => [finishOf(chunk) ? { ...chunk, usage } : chunk]),
  ),
  quirk(
    'usage-on-every-chunk',
    'every chunk has the usage',
    'groq huggingface perplexity',
    moveUsage((chunk, usage) => [{ ...chunk, usage }]),
  ),
  quirk(
    'usage-in-x-groq',
    'usage comes only under x_groq',
    'groq',
    moveUsage((chunk, usage) => [finishOf(chunk) ? { ...chunk, x_groq: { usage } } : chunk]),
  ),
  quirk('repeated-finish', 'the finish reason comes twice', 'openrouter together', (events) =>
    events.flatMap((event) =>
      isJsonEvent(event) && finishOf(event.data)
        ? [event, { ...event, data: withChoice(event.data, { delta: { content: '' } }) }]
        : event,
    ),
  ),
  quirk('empty-first-chunk', 'the first chunk has no choice, id or model', 'azure', (events) => [
    { name: null, data: { id: '', object: '', created: 0, model: '', choices: [], prompt_filter_results: [] } },
    ...events,
  ]),
  quirk('no-done', 'the stream ends with no [DONE]', 'gpustack perplexity', (events) =>
    events.filter(({ data }) => data !== DONE.data),
  ),
  quirk('stop-after-calls', 'tool calls finish with "stop"', 'gemini ollama', finishAs('tool_calls', 'stop'), 'result'),
  quirk('eos', 'an answer finishes with "eos"', 'together', finishAs('stop', 'eos'), 'result'),
  quirk(
    'no-ids',
    'tool calls have no id',
    'gemini huggingface',
    eachFragment((fragment) => omit(fragment, ['id'])),
    'requests',
  ),
  quirk(
    'object-arguments',
    'arguments are an object, not text',
    '',
    (events) =>
      eachFragment((call) => withFunction(call, { arguments: toolArguments(argumentsOf(call)) }))(wholeCalls(events)),
    'requests',
  ),
]

function document(events: JsonEvent[]): JsonObject {
  const { repair } = new IndexRepair()
  const chunks = events.map(({ data }) => repair(data))
  const accumulator = new ChatCompletionAccumulator()
  for (const chunk of chunks) accumulator.push(chunk)
  const pieces = chunks.flatMap(({ choices }) => asArray(choices).map(asObject))
  const choices = [...accumulator.toMessages()].map(([index, { content_parts: parts, ...message }]) => {
    const own = pieces.filter((piece) => (piece.index ?? 0) === index)
    const choice = overlaid(own.map((piece) => omit(piece, ['delta'])))
    if (choice.logprobs) choice.logprobs = overlaid(own.map(({ logprobs }) => asObject(logprobs)))
    const text = message.content ? [{ type: 'text', text: message.content }] : []
    const content = asArray(parts).length > 0 ? [...asArray(parts), ...text] : message.content
    return { ...choice, index, message: { ...message, content } }
  })
  // Outside its choices, each chunk repeats its lists whole.
  const envelope = Object.assign({}, ...chunks.map((chunk) => compact(omit(chunk, ['obfuscation']))))
  // Groq's later chunks can have the id "stub".
  const id = chunks.find((chunk) => chunk.id)?.id
  return { ...envelope, ...compact({ id }), object: 'chat.completion', choices }
}

export const chatVariations: WireVariations = {
  split: splitChunk,
  merge: (first, second) => (choiceOf(second.data)?.finish_reason ? undefined : joinChunks(first, second)),
  unstreamed: { members: ['stream', 'stream_options', 'max_tokens', 'max_completion_tokens'], document },
  quirks: CHAT_QUIRKS,
  rules: {
    signatures(native) {
      const message = asObject(native)
      const blocks = [...asArray(message.reasoning_details), ...asArray(message.thinking_blocks)].map(asObject)
      return [
        ...callsOf(message).flatMap((call) =>
          signed(asObject(asObject(call.extra_content).google).thought_signature, true),
        ),
        // Gateways go on without these, for most models.
        ...blocks.flatMap((block) => signed(block.signature ?? block.data, false)),
      ]
    },
  },
}
