// The dialects of Chat Completions. A quirk with no provider comes from bug reports about gateways and local servers.

import { asString, type JsonObject } from '../../../core/json/values.ts'
import { toolArguments } from '../../model/completion.ts'
import { omit } from '../../model/messages.ts'
import type { Quirk, StreamEvent } from '../../variations/contract.ts'
import { DONE, eachEvent, isJsonEvent, mergeEvents } from '../../variations/stream-edits.ts'
import { argumentsOf, callsOf, choiceOf, deltaOf, joinChunks, opensCall, withChoice, withFunction } from './chunks.ts'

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

export const CHAT_QUIRKS: Quirk[] = [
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
