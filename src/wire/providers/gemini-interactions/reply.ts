// Reads replies of the Interactions API. A stream builds each step from deltas, and its last event lists none of them:
//
//   interaction.created      the id and the model
//   step.start               { index: 0, step: { type: 'function_call', id, name, arguments: {} } }
//   step.delta               { index: 0, delta: { type: 'arguments_delta', arguments: '{"ci' } }
//   interaction.completed    the status and the usage
//
// Until May 2026 the events were named `interaction.start`, `content.start`, `content.delta` and `interaction.complete`.

import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../../core/json/values.ts'
import type { Accumulator, Fragment, ReportedError } from '../../contract.ts'
import { type CompletionResponse, completionResponse, toolArguments, type Usage } from '../../model/completion.ts'
import { fragmentAt } from '../../model/fragments.ts'
import { compact, omit } from '../../model/messages.ts'
import { joinArguments, withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { usageFrom } from '../../reply/completion-parts.ts'
import { describeError, readErrorMember } from '../../reply/errors.ts'
import {
  answerIn,
  callOf,
  isPartType,
  mediaIn,
  partsOf,
  providerCallsIn,
  readSteps,
  stepsOf,
  WIRE,
} from './assistant.ts'

/** The statuses of an interaction that the server is still working on. */
export const PENDING = ['queued', 'in_progress']

/** The status of a reply that is paused. */
export const CONTINUATION = 'requires_continuation'

/** A step while it streams. */
interface OpenStep {
  step: JsonObject
  /** The pieces of its arguments. */
  pieces: string[]
}

/** The type of step that a delta belongs to. That of a built-in tool has its step's own type. */
function stepTypeOf(delta: JsonObject): string {
  const type = asString(delta.type) || 'text'
  if (isPartType(type) || type.includes('_annotation')) return 'model_output'
  if (type.startsWith('thought')) return 'thought'
  return type === 'arguments_delta' ? 'function_call' : type
}

/** A step with lists of its own, which `addPart` may then change. */
function copyOf(step: JsonObject): JsonObject {
  const { content, summary } = step
  return {
    ...step,
    ...(content ? { content: partsOf(content) } : {}),
    ...(summary ? { summary: partsOf(summary) } : {}),
  }
}

/** Adds a part to one of a step's lists. Text goes on in the part before it. Parts are replaced, and never changed. */
function addPart(step: JsonObject, list: 'content' | 'summary', part: JsonObject): void {
  const parts = asArray(step[list])
  const last = asObject(parts.at(-1))
  step[list] = parts
  const isAnnotation = asString(part.type).includes('_annotation')
  if (!isAnnotation && (part.type !== 'text' || last.type !== 'text')) parts.push(part)
  else if (parts.length > 0) {
    const annotations = part.annotations && [...asArray(last.annotations), ...asArray(part.annotations)]
    parts[parts.length - 1] = {
      ...last,
      ...(!isAnnotation && { text: asString(last.text) + asString(part.text) }),
      ...(annotations ? { annotations } : {}),
    }
  }
}

export class InteractionsAccumulator implements Accumulator {
  started = false
  finished = false
  terminated = false
  #interaction: JsonObject = {}
  readonly #steps: OpenStep[] = []
  readonly #byIndex = new Map<Json | undefined, OpenStep>()

  push(data: JsonObject, eventName: string | null): void {
    const type = asString(data.event_type ?? data.type) || (eventName ?? '')
    if (type.startsWith('interaction.')) this.#pushInteraction(type, data)
    else if (type.endsWith('.delta')) this.#pushDelta(asObject(data.delta), data.index)
    else if (type.endsWith('.start'))
      this.#open(stepsOf(data.step ?? data.content, 'model_output')[0] ?? {}, data.index)
    // Any event may have the usage so far, which is all there is if the stream is cut.
    const { total_usage, usage } = asObject(data.metadata)
    const soFar = data.usage ?? total_usage ?? usage
    if (soFar && !this.terminated) this.#interaction.usage = soFar
  }

  completion(): CompletionResponse {
    // Until the end, the status is only "in_progress", which is no finish reason.
    return completionFrom({ ...this.document(), ...(!this.finished && { status: null }) })
  }

  /** The whole reply, as it would have come unstreamed. */
  document(): JsonObject {
    const streamed = this.#steps.map(({ step, pieces }) =>
      pieces.length > 0 ? { ...step, arguments: toolArguments(joinArguments(pieces)) } : copyOf(step),
    )
    const listed = ownSteps(this.#interaction)
    return { ...omit(this.#interaction, ['outputs']), steps: listed.length < streamed.length ? streamed : listed }
  }

  #pushInteraction(type: string, data: JsonObject): void {
    const { interaction_id: id, status = type === 'interaction.cancelled' ? 'cancelled' : null, usage } = data
    const news = compact({ id, status, usage, ...asObject(data.interaction) })
    this.#interaction = { ...this.#interaction, ...news }
    const isLast = /^interaction\.(?:completed?|cancelled)$/.test(type)
    if (isLast && !news.status && !this.finished) this.#interaction.status = 'completed'
    this.terminated ||= isLast
    // A status update may come before the steps that it announces. `requires_action` does.
    this.finished ||= isLast || (isObject(data.interaction) && !PENDING.includes(asString(news.status) || 'queued'))
    this.#noteContent(ownSteps(news))
  }

  #pushDelta(delta: JsonObject, index: Json | undefined): void {
    const type = stepTypeOf(delta)
    const known = index == null ? this.#steps.at(-1) : this.#byIndex.get(index)
    // Some gateways give every step the same index, and a signature may be for a step of any type.
    const isAnotherCall = delta.id && known?.step.id && delta.id !== known.step.id
    const fits = (known?.step.type === type || delta.type === 'thought_signature') && !isAnotherCall
    const { step, pieces } = known && fits ? known : this.#open({ type }, index)
    if (type === 'model_output') addPart(step, 'content', { type: 'text', ...delta })
    else if (delta.type === 'thought_summary') for (const part of partsOf(delta.content)) addPart(step, 'summary', part)
    else {
      const isPiece = typeof delta.arguments === 'string'
      if (isPiece && delta.arguments) pieces.push(asString(delta.arguments))
      const members = compact(omit(delta, ['__proto__', 'type', ...(isPiece ? ['arguments'] : [])]))
      Object.assign(step, members)
    }
    this.started ||= Boolean(delta.text || delta.arguments || delta.name || asObject(delta.content).text)
  }

  #open(step: JsonObject, index: Json | undefined): OpenStep {
    const pieces = typeof step.arguments === 'string' ? [step.arguments] : []
    const open = { step: copyOf(step), pieces }
    this.#steps.push(open)
    this.#byIndex.set(index, open)
    this.#noteContent([step])
    return open
  }

  #noteContent(steps: JsonObject[]): void {
    this.started ||= Object.values(readSteps(steps)).some((said) => said.length > 0)
  }
}

/** The steps that the server added. A poll's reply has the input before them. */
function ownSteps({ steps, outputs }: JsonObject): JsonObject[] {
  const all = stepsOf(steps ?? outputs, 'model_output')
  const afterInput = all.slice(all.findLastIndex(({ type }) => type === 'user_input') + 1)
  const first = afterInput.findIndex(({ type }) => type !== 'function_result' && type !== 'system_input')
  return first < 0 ? [] : afterInput.slice(first)
}

/** As on `generateContent`, thoughts and the prompts of built-in tools are counted apart. */
function readUsage(usage: JsonObject): Partial<Usage> | null {
  const { total_input_tokens: input, total_output_tokens: output, total_cached_tokens: read } = usage
  const reasoning = usage.total_thought_tokens ?? usage.total_reasoning_tokens
  return usageFrom({ input, output, read, reasoning }, { input: [usage.total_tool_use_tokens], output: [reasoning] })
}

/** The native message is the list of steps. */
function completionFrom(interaction: JsonObject): CompletionResponse {
  const steps = withoutRepeatedCalls(ownSteps(interaction), callOf)
  return completionResponse({
    ...readSteps(steps),
    answer: answerIn(steps),
    provider_calls: providerCallsIn(steps),
    media: mediaIn(steps),
    usage: readUsage(asObject(interaction.usage)),
    model: asString(interaction.model) || asString(interaction.agent),
    finish_reason: asString(interaction.status),
    id: asString(interaction.id),
    ...(interaction.status === CONTINUATION && {
      continuation_token: asString(interaction.continuation_token),
    }),
    native: steps.length > 0 ? { wire: WIRE, message: steps } : null,
  })
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  const hasSteps = Array.isArray(body.steps ?? body.outputs)
  const isPending = body.id && PENDING.includes(asString(body.status))
  return body.object === 'interaction' || hasSteps || isPending ? completionFrom(body) : undefined
}

/** The API's names for errors, where `describeError` would not find the status that each stands for. */
const STATUSES = new Map([
  ['service_unavailable', 503],
  ['unavailable', 503],
  ['quota_exceeded', 429],
  ['resource_exhausted', 429],
  ['deadline_exceeded', 504],
  ['unauthenticated', 401],
  ['failed_precondition', 400],
  ['content_blocked', 400],
  ['safety', 400],
])

/** An error is an `error` event, an HTTP error's body, or an interaction that failed. */
export function readError(data: JsonObject, eventName: string | null): ReportedError | undefined {
  const interaction = isObject(data.interaction) ? data.interaction : data
  // After a status update that says "failed", the event with the reason is still to come.
  const failed = interaction.status === 'failed' && !data.interaction_id
  const reported = failed
    ? describeError({ error: reasonOf(interaction) })
    : readErrorMember(data, data.event_type === 'error' ? 'error' : eventName)
  return (
    reported && { ...reported, status: reported.status ?? STATUSES.get(reported.code?.toLowerCase() ?? '') ?? null }
  )
}

function reasonOf(interaction: JsonObject): Json {
  const reasons = [
    interaction.error,
    ...asArray(interaction.errors),
    ...ownSteps(interaction).map(({ error }) => error),
  ]
  return reasons.find(Boolean) ?? 'The interaction failed, and the provider gave no reason.'
}

/** A step may start with the first piece of its text, its summary or its arguments. */
export function fragments({ delta, step, content, index }: JsonObject): Fragment[] {
  const [sent, opened] = [asObject(delta), asObject(step)]
  const inParts = (channel: string, list: string) =>
    asArray(opened[list]).flatMap((part, i) => fragmentAt(channel, ['step', list, i, 'text'], asObject(part).text))
  return [
    ...inParts('text', 'content'),
    ...inParts('thought', 'summary'),
    ...fragmentAt(`arguments ${asNumber(index)}`, ['step', 'arguments'], opened.arguments),
    ...fragmentAt('text', ['content', 'text'], asObject(content).text),
    ...fragmentAt('text', ['delta', 'text'], sent.text),
    ...fragmentAt('thought', ['delta', 'content', 'text'], asObject(sent.content).text),
    ...fragmentAt(`arguments ${asNumber(index)}`, ['delta', 'arguments'], sent.arguments),
  ]
}
