// Taking a changed system prompt, tool definition or option into a recording, whose replies stay as they are.
// That is sound only while the model could still have given the old reply.

import type { Exchange, RecordedRequest } from '../../cassette/log.ts'
import { blanked } from '../../cassette/redact.ts'
import { jsonInAnswer, schemaProblem } from '../../core/json/schema.ts'
import { isObject, type Json, own } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { jsonRewriter } from '../../values/edit/rewrite.ts'
import type { CompletionResponse } from '../../wire/model/completion.ts'
import { type ReplyLimits, replyLimitsOf } from '../../wire/model/reply-limits.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import { batchIn, isEmbeddingPath } from '../../wire/other-calls.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import type { Nearest } from '../explain/nearest.ts'
import type { Matcher } from '../match/matcher.ts'
import { filledResponse } from './fill-placeholders.ts'

/** Why the recorded reply cannot stand for the live request, or `undefined` if it can. */
export function whyNotAcceptable(
  live: RecordedRequest,
  nearest: Nearest | undefined,
  matcher: Matcher,
): string | undefined {
  if (nearest && isEmbeddingPath(URL.parse(live.url)?.pathname ?? '')) return whyOtherBatch(live, nearest, matcher)
  const [wire, request] = [wireOf(live), matcher.modelRequestOf(live)]
  const recorded = nearest && matcher.modelRequestOf(nearest.exchange.request)
  if (!wire || !request || !recorded) return 'the request is not a recorded model call'
  const sections = new Set(nearest.mismatches.map(({ section }) => section))
  if (sections.has('model')) return 'the model changed'
  if (sections.has('URL')) return 'the request goes to another URL'
  const before = { ...recorded, ...replyLimitsOf(matcher.bodyOf(nearest.exchange.request)) }
  const after = { ...request, ...replyLimitsOf(matcher.bodyOf(live)) }
  if (sections.has('messages') || nearest.used || !matcher.same(before.history, after.history)) {
    return 'the conversation itself diverged'
  }
  if (before.stream !== after.stream || !matcher.same(before.form, after.form)) {
    return 'the recorded reply is not in the form that the request now asks for'
  }
  const reply = outcomeOf(wire, filledResponse(nearest.exchange, matcher.bindings))
  if (reply instanceof ProviderError) return undefined
  // Some providers ignore a limit. What the recording already broke is not the edit's doing.
  const stopReason = wire.stopReason(reply)
  const broken = new Set(conflicts(before, reply, stopReason))
  return (
    conflicts(after, reply, stopReason).find((it) => !broken.has(it)) ?? whyEndsElsewhere(before, after, stopReason)
  )
}

/** An edited document keeps its old vector, as an edited prompt keeps its reply. Any other vector must stay the right one. */
function whyOtherBatch(live: RecordedRequest, { exchange, used }: Nearest, matcher: Matcher): string | undefined {
  if (!matcher.sameRoute(exchange.request, live)) return 'the request goes to another URL'
  const [before, after] = [exchange.request, live].map((request) => batchIn(matcher.bodyOf(request)))
  if (used || !before || !after) return 'the request is not a recorded batch of embeddings'
  if (!matcher.same(before.settings, after.settings)) return 'the model or the options of the embeddings changed'
  if (before.documents.length !== after.documents.length) return 'the batch has another number of documents'
  const edited = after.documents.filter((document, i) => !matcher.same(before.documents[i], document))
  if (edited.length === after.documents.length) return 'no document of the batch is the recorded one'
  const isRecorded = (document: Json) => before.documents.some((it) => matcher.same(it, document))
  return edited.some(isRecorded) ? "a document has moved, and would get another one's vector" : undefined
}

type Constraints = ModelRequest & ReplyLimits

/** Each way in which a reply is not one that the request allows. */
function conflicts(request: Constraints, reply: CompletionResponse, stopReason: string | null): string[] {
  const { tools, allowedTools, maxTokens, outputSchema } = request
  const calls = reply.tool_calls
  const found = calls.flatMap(({ name, arguments: args }) => {
    const tool = tools.find((it) => it.name === name)
    const called = `the recording calls the tool ${excerpt(name)}`
    if (!tool) return `${called}, which is gone`
    if (allowedTools && !allowedTools.includes(name)) return `${called}, which the tool choice now forbids`
    const problem = whyUnfit(tool.parameters, args)
    return problem ? `${called} with arguments that no longer fit its schema (${problem})` : []
  })
  if (request.mustCall && calls.length === 0)
    found.push('the tool choice now demands a call, and the recording makes none')
  if (request.oneCall && calls.length > 1)
    found.push('the recording makes several calls at once, which is now forbidden')
  if (maxTokens !== undefined && (reply.usage?.completion_tokens ?? mostTokensIn(reply)) > maxTokens) {
    found.push(`the recorded reply is longer than the limit of ${maxTokens} tokens`)
  }
  for (const stop of request.stops) {
    if (reply.text?.includes(stop)) found.push(`the recorded reply runs past the stop sequence "${excerpt(stop)}"`)
  }
  const isAnswer = calls.length === 0 && stopReason !== 'max_tokens' && reply.text !== null
  if (isAnswer && (outputSchema !== null || request.json)) {
    const answer = jsonInAnswer(reply.answer ?? reply.text ?? '')
    const problem = answer === undefined ? 'it is not JSON' : whyUnfit(outputSchema, answer)
    if (problem) found.push(`the recorded answer no longer fits the output format (${problem})`)
  }
  return found
}

/** For a reply that came with no counts. A token is at least one byte. */
const mostTokensIn = ({ text, reasoning, tool_calls }: CompletionResponse) =>
  Buffer.byteLength(JSON.stringify([text, reasoning, tool_calls]))

function whyUnfit(schema: Json, value: Json): string | undefined {
  try {
    return isObject(schema) ? schemaProblem(schema, value) : undefined
  } catch {
    return 'the schema cannot be read'
  }
}

/** A reply that a limit cut short would have gone on without it. */
function whyEndsElsewhere(before: Constraints, after: Constraints, stopReason: string | null): string | undefined {
  if (stopReason === 'max_tokens' && before.maxTokens !== after.maxTokens) {
    return 'the recorded reply was cut off by the old token limit'
  }
  const mayHaveStopped = stopReason === 'stop_sequence' && before.stops.some((stop) => !after.stops.includes(stop))
  return mayHaveStopped ? 'the recorded reply ended at a stop sequence, and one was removed' : undefined
}

/** The exchange with the live body as it would be stored. Parts that still match keep their text and placeholders. */
export function acceptedExchange(exchange: Exchange, live: RecordedRequest, matcher: Matcher): Exchange {
  const hide = jsonRewriter(matcher.bindings.hideInRequest)
  const merge = (old: Json | undefined, fresh: Json): Json => {
    if (old !== undefined && (old === fresh || matcher.same(old, fresh))) return old
    if (Array.isArray(old) && Array.isArray(fresh)) {
      // A system message comes or goes at the start, so lists are lined up by their ends.
      return fresh.map((item, i) => merge(old[i + old.length - fresh.length], item))
    }
    if (!isObject(old) || !isObject(fresh)) return hide(fresh)
    return Object.fromEntries(
      Object.entries(fresh).map(([key, member = null]) => [hide(key), merge(own(old, key), member)]),
    )
  }
  const { json = null, headers } = blanked(live, matcher.bindings.run.ignored)
  const request = { ...exchange.request, json: merge(exchange.request.json, json) }
  if (headers) request.headers = merge(exchange.request.headers, headers) as Record<string, string>
  return { ...exchange, request, accepted: true, verbatim: false }
}
