import { asString, type JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent, Split } from '../../contract.ts'
import { sse } from '../../framing/text-framings.ts'
import { toolArguments } from '../../model/completion.ts'
import { jsonText, textPart } from '../../model/messages.ts'
import { namedEvent } from '../../scripted/encoding.ts'
import { encoder as geminiEncoder } from '../gemini/encoder.ts'
import { functionCallStep } from './assistant.ts'

const STATUSES = { end_turn: 'completed', tool_use: 'requires_action', max_tokens: 'incomplete' }

const ERROR_CODES: Record<number, string> = {
  401: 'unauthenticated',
  402: 'billing_error',
  403: 'permission_denied',
  404: 'not_found',
  408: 'gateway_timeout',
  409: 'conflict',
  429: 'rate_limit_exceeded',
  503: 'service_unavailable',
  504: 'gateway_timeout',
  529: 'service_unavailable',
}

/** A step as a document has it, and as a stream opens and fills it. */
interface ScriptedStep {
  whole: JsonObject
  empty: JsonObject
  deltas: JsonObject[]
}

function scriptedSteps({ id, reasoning, text, tool_calls }: ReplyContent, split: Split) {
  const steps: ScriptedStep[] = []
  if (reasoning) {
    const signature = Buffer.from(id).toString('base64')
    const summaries = split(reasoning).map((piece) => ({ type: 'thought_summary', content: textPart(piece) }))
    steps.push({
      whole: { type: 'thought', summary: [textPart(reasoning)], signature },
      empty: { type: 'thought' },
      deltas: [...summaries, { type: 'thought_signature', signature }],
    })
  }
  if (text) {
    const empty = { type: 'model_output' }
    steps.push({ whole: { ...empty, content: [textPart(text)] }, empty, deltas: split(text).map(textPart) })
  }
  for (const call of tool_calls) {
    steps.push({
      whole: functionCallStep({ ...call, arguments: toolArguments(call.arguments) }),
      empty: functionCallStep({ ...call, arguments: {} }),
      deltas: split(jsonText(call.arguments)).map((piece) => ({ type: 'arguments_delta', arguments: piece })),
    })
  }
  return steps
}

function interactionOf({ id, model, stop, usage }: ReplyContent): JsonObject {
  const { prompt_tokens, completion_tokens, cache_read_tokens, reasoning_tokens } = usage
  return {
    id,
    status: STATUSES[stop],
    usage: {
      total_tokens: prompt_tokens + completion_tokens,
      total_input_tokens: prompt_tokens,
      total_output_tokens: completion_tokens - (reasoning_tokens ?? 0),
      ...(cache_read_tokens !== null && { total_cached_tokens: cache_read_tokens }),
      ...(reasoning_tokens !== null && { total_thought_tokens: reasoning_tokens }),
    },
    object: 'interaction',
    model,
  }
}

const event = (data: JsonObject) => namedEvent(asString(data.event_type), data)

export const encoder: Encoder = {
  idPrefixes: { reply: 'v1_', call: 'call_' },
  framing: () => sse,
  events(reply, split) {
    const { id, model } = reply
    const events = [
      { interaction: { id, status: 'in_progress', object: 'interaction', model }, event_type: 'interaction.created' },
      ...scriptedSteps(reply, split).flatMap(({ empty, deltas }, index) => [
        { index, step: empty, event_type: 'step.start' },
        ...deltas.map((delta) => ({ index, delta, event_type: 'step.delta' })),
        { index, event_type: 'step.stop' },
      ]),
      { interaction: interactionOf(reply), event_type: 'interaction.completed' },
    ]
    return [...events.map(event), { name: 'done', data: '[DONE]' }]
  },
  document: (reply) => ({ ...interactionOf(reply), steps: scriptedSteps(reply, () => []).map(({ whole }) => whole) }),
  // The AI SDK shows the message of an HTTP error only in Google's usual form, in which the code is a number.
  httpError: geminiEncoder.httpError,
  streamError(status, message) {
    const code = ERROR_CODES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request')
    return event({ error: { message, code }, event_type: 'error' })
  },
}
