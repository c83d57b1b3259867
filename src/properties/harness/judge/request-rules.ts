// The rules that providers set for the history in a request. Each tool call has one result, right after its turn, and
// the turn being answered keeps its calls and signatures. So [assistant calls a and b, result of a] breaks one:
// "The call of b has no result."

import { isObject, type JsonObject, jsonEqual, parseJson } from '../../../core/json/values.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { checkValue, rule } from '../../../core/validate.ts'
import type { CompletionResponse, ToolCall } from '../../../wire/model/completion.ts'
import type { AssistantMessage, Message, ModelRequest, ToolResult } from '../../../wire/model/request.ts'
import { type WireName, wireNamed } from '../../../wire/registry.ts'
import type { RequestRules } from '../../../wire/variations/contract.ts'
import { VARIATIONS } from '../../../wire/variations/registry.ts'

/**
 * The rules that a request's body breaks, a sentence each. Empty for a sound one.
 * With the `replies` that came before it, it also sees a tool call that was dropped and a signature that was lost.
 *
 * @example
 * assert.deepEqual(brokenRequestRules('anthropic', { messages: compact(history) }), [])
 */
export function brokenRequestRules(
  wire: WireName,
  body: unknown,
  replies: readonly CompletionResponse[] = [],
): string[] {
  const { readRequest, client } = wireNamed(wire)
  const json = typeof body === 'string' ? parseJson(body) : body
  checkValue('brokenRequestRules', 'the body', json, rule('a JSON object, or the text of one', isObject))
  return brokenRules(wire, json as JsonObject, readRequest(new URL(client.baseUrl), json as JsonObject), replies)
}

/** The same, for a body that is already read. */
export function brokenRules(
  wire: WireName,
  body: JsonObject,
  request: ModelRequest,
  replies: readonly CompletionResponse[],
) {
  const { rules } = VARIATIONS[wire]
  const previous = request.previous === null ? undefined : replies.findLast(({ id }) => id === request.previous)
  const hasUnseenCalls = !previous && rules.refersToServer?.(body) === true
  return [
    ...unpaired(request.messages, previous?.tool_calls ?? [], rules, hasUnseenCalls),
    ...(rules.misplaced?.(body) ?? []),
    ...brokenEcho(request.messages, replies, rules, hasUnseenCalls),
  ]
}

const named = ({ name, id }: ToolCall | ToolResult) => `${excerpt(name || 'a tool')}${id ? ` (${excerpt(id)})` : ''}`

/** By id, and where one side has none, by name and order. */
function callOf(result: ToolResult, calls: ToolCall[]): ToolCall | undefined {
  const fits = ({ id, name }: ToolCall) => (id === null || result.id === null) && (result.name ?? name) === name
  return calls.find(({ id }) => id !== null && id === result.id) ?? calls.find(fits)
}

/** Checks that calls and results pair up. `onServer` are the calls of the reply that the request names as previous. */
function unpaired(messages: Message[], onServer: ToolCall[], rules: RequestRules, hasUnseenCalls: boolean): string[] {
  const problems: string[] = []
  const waiting = new Set(onServer)
  const overdue = new Set<ToolCall>()
  const answered: ToolCall[] = []
  for (const [at, message] of messages.entries()) {
    // Providers read assistant messages in a row as one turn.
    const sameTurn = message.role === 'assistant' && messages[at - 1]?.role === 'assistant'
    if (message.role !== 'tool' && !sameTurn && !rules.resultsAnywhere) for (const call of waiting) overdue.add(call)
    if (message.role === 'assistant') for (const call of message.tool_calls ?? []) waiting.add(call)
    for (const result of message.role === 'tool' ? message.results : []) {
      const onTime = [...waiting].filter((it) => !overdue.has(it))
      const call = callOf(result, onTime) ?? callOf(result, [...waiting])
      if (call) {
        waiting.delete(call)
        answered.push(call)
        if (overdue.has(call)) problems.push(`The result of ${named(call)} does not come right after its call.`)
      } else if (callOf(result, answered)) problems.push(`The call of ${named(result)} has more than one result.`)
      else if (!hasUnseenCalls) problems.push(`The result of ${named(result)} answers no call.`)
    }
  }
  return [...problems, ...[...waiting].map((call) => `The call of ${named(call)} has no result.`)]
}

const sameId = (a: ToolCall, b: ToolCall) => a.id !== null && a.id === b.id && a.name === b.name
const sameContent = (a: ToolCall, b: ToolCall) => a.name === b.name && jsonEqual(a.arguments, b.arguments)

/** Checks the turn whose results the request brings. Harnesses may trim older ones as they like. */
function brokenEcho(
  messages: Message[],
  replies: readonly CompletionResponse[],
  rules: RequestRules,
  hasUnseenCalls: boolean,
) {
  const turns = messages.filter((message) => message.role === 'assistant')
  const last = turns.at(-1)?.tool_calls ?? []
  const sources = (same: typeof sameId) =>
    replies.filter((reply) => reply.tool_calls.some((made) => last.some((call) => same(made, call))))
  const byId = sources(sameId)
  const verdicts = (byId.length > 0 ? byId : sources(sameContent)).map((reply) => [
    ...(hasUnseenCalls ? [] : dropped(reply, turns)),
    ...unsigned(reply, turns, replies, rules),
  ])
  // Several replies may have made the same call. It is enough to be true to one of them.
  return verdicts.some(({ length }) => length === 0) ? [] : (verdicts.at(-1) ?? [])
}

function dropped(reply: CompletionResponse, turns: AssistantMessage[]): string[] {
  const echoed = turns.flatMap((turn) => turn.tool_calls ?? [])
  return reply.tool_calls
    .filter((made) => !echoed.some((call) => sameId(made, call) || sameContent(made, call)))
    .map((made) => `The model's call of ${named(made)} was dropped: it is not in the history, and has no result.`)
}

function unsigned(
  reply: CompletionResponse,
  turns: AssistantMessage[],
  replies: readonly CompletionResponse[],
  rules: RequestRules,
) {
  const signaturesOf = (holders: readonly Pick<AssistantMessage, 'native'>[]) =>
    holders.flatMap(({ native }) => (native ? rules.signatures(native.message) : []))
  const has = (list: { value: string }[], { value }: { value: string }) => list.some((it) => it.value === value)
  const issued = signaturesOf([reply])
  if (issued.length === 0) return []
  const turn = `the turn that calls ${named(reply.tool_calls[0] as ToolCall)}`
  const foreign = signaturesOf(turns.slice(-1)).filter((it) => !has(issued, it))
  if (foreign.some((it) => !has(signaturesOf(replies), it))) return [`A signature in ${turn} came back changed.`]
  const lost = issued.some((it) => it.required && !has(signaturesOf(turns), it))
  return lost ? [`A signature in ${turn} did not come back.`] : []
}
