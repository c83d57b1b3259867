// A model's reply in no vendor's terms.

import { RespoolError } from '../../core/errors.ts'
import { asObject, isObject, type Json, parseJson } from '../../core/json/values.ts'
import { checkValue, is, rule } from '../../core/validate.ts'

/** A tool call that the model made. */
export interface ToolCall {
  /** `null` when the provider sent none. */
  id: string | null
  /** The tool's name. */
  name: string
  /** Parsed JSON: `{}` when blank, and the raw string when it is not JSON. */
  arguments: Json
}

/** A call of a tool that the provider ran itself, such as a web search. */
export interface ProviderCall {
  /** The vendor's name for the tool. That of an MCP tool starts with its server's, as in `wiki.search`. */
  name: string
  /** What the model asked of it, without ids or results. */
  args: Json
  /** False when the reply says that it failed. */
  ok: boolean
}

/** A part of a reply that is neither text nor a call. */
export interface Media {
  /** An `approval` asks the user whether the provider may run a tool. */
  kind: 'image' | 'audio' | 'approval' | 'file'
  /** A hash of the content, by which two can be compared. */
  digest: string
}

/** The tokens of one call, counted the same way on every wire. */
export interface Usage {
  /** All input, cache reads and writes included. */
  prompt_tokens: number
  /** All output, reasoning included. */
  completion_tokens: number
  /** Input and output together. */
  total_tokens: number
  /** The part of the input that was read from the prompt cache. */
  cache_read_tokens: number | null
  /** The part of the input that was written to the prompt cache. */
  cache_write_tokens: number | null
  /** The part of the output that was reasoning. */
  reasoning_tokens: number | null
}

/** An assistant turn in its vendor's own form, so that signatures and server-side tool blocks go back intact. */
export interface NativeMessage {
  /** The name of the wire that it came on. */
  wire: string
  /** The message as the vendor wants it back. */
  message: Json
}

/** One model reply, whichever wire carried it. Unknown is always `null`. */
export interface CompletionResponse {
  /** What the model said, without its reasoning. */
  text: string | null
  /** The calls for the client to run. Tools that the provider ran itself are not listed. */
  tool_calls: ToolCall[]
  /** `null` when the provider reported none. */
  usage: Usage | null
  /** The model that served the call, as the provider named it. */
  model: string | null
  /** Why the reply ended, in the vendor's own word. */
  finish_reason: string | null
  /** From sending the request to the first content. `null` when nothing measured it, otherwise at least 1. */
  ttft_ms: number | null
  /** The reasoning, or its summary, where the provider shows it. */
  reasoning: string | null
  /** The provider's explanation, when it refused to answer. */
  refusal: string | null
  /** The provider's id for this reply. */
  id: string | null
  /** Pass it back in the next request, so that signatures and other vendor blocks survive. */
  native: NativeMessage | null
  /** The final answer, where `text` also holds commentary. Left out when all of `text` is the answer. */
  answer?: string
  /** The tools that the provider ran. Left out when there are none. */
  provider_calls?: ProviderCall[]
  /** Images, audio, files and requests for approval. Left out when there are none. */
  media?: Media[]
  /** The tokens of the last step, where `usage` sums several that the provider took. They show the context's size. */
  context_usage?: Usage
  /** The tokens that are charged for, where the provider says that they are not those of `usage`. */
  billed_usage?: Usage
  /**
   * The reply is paused: sending the same request with this token gets the rest. `httpProvider` and `replayProvider`
   * ask for the rest themselves.
   */
  continuation_token?: string
}

/** A completion with any of its members left out. */
export type PartialCompletion = Partial<
  Omit<CompletionResponse, 'tool_calls' | 'usage' | 'context_usage' | 'billed_usage'>
> & {
  tool_calls?: (Partial<ToolCall> & { name: string })[]
  usage?: Partial<Usage> | null
  context_usage?: Partial<Usage> | null
  billed_usage?: Partial<Usage> | null
}

/**
 * Makes a whole completion from a partial one. Unknown fields are kept, and empty text, names and ids become `null`.
 *
 * @example
 * completionResponse({ tool_calls: [{ name: 'list_files' }] }).tool_calls
 * // [{ name: 'list_files', id: null, arguments: {} }]
 */
export function completionResponse(partial: PartialCompletion = {}): CompletionResponse {
  const { answer, provider_calls, media, context_usage, billed_usage, continuation_token, ...rest } = partial
  const known = {
    text: partial.text || null,
    tool_calls: (partial.tool_calls ?? []).map((call) => ({
      ...call,
      id: call.id || null,
      arguments: call.arguments === undefined ? {} : call.arguments,
    })),
    usage: partial.usage ? usageWithDefaults(partial.usage) : null,
    model: partial.model || null,
    finish_reason: partial.finish_reason || null,
    ttft_ms: partial.ttft_ms && partial.ttft_ms > 0 ? measuredTtft(partial.ttft_ms) : null,
    reasoning: partial.reasoning || null,
    refusal: partial.refusal || null,
    id: partial.id || null,
    native: partial.native ?? null,
    ...(answer != null && answer !== (partial.text ?? '') && { answer }),
    ...(provider_calls?.length && { provider_calls }),
    ...(media?.length && { media }),
    ...(context_usage && { context_usage: usageWithDefaults(context_usage) }),
    ...(billed_usage && { billed_usage: usageWithDefaults(billed_usage) }),
    ...(continuation_token && { continuation_token }),
  }
  // Spread twice: first for the order of the keys, then for their values.
  return { ...known, ...rest, ...known }
}

function usageWithDefaults(usage: Partial<Usage>): Usage {
  const prompt = usage.prompt_tokens ?? 0
  const completion = usage.completion_tokens ?? 0
  const known = {
    prompt_tokens: prompt,
    completion_tokens: completion,
    total_tokens: usage.total_tokens ?? prompt + completion,
    cache_read_tokens: usage.cache_read_tokens ?? null,
    cache_write_tokens: usage.cache_write_tokens ?? null,
    reasoning_tokens: usage.reasoning_tokens ?? null,
  }
  return { ...known, ...usage, ...known }
}

/** Whether the provider broke the turn off, and goes on once the reply is sent back. */
export function isPaused({ finish_reason }: CompletionResponse): boolean {
  return finish_reason === 'pause_turn' || finish_reason === 'compaction'
}

/** Whether a reply holds nothing at all, and so is no turn. */
export function isEmptyReply(completion: CompletionResponse): boolean {
  const { text, tool_calls, media, provider_calls } = completion
  return text === null && tool_calls.length === 0 && !media && !provider_calls && !isPaused(completion)
}

const BROKEN_OFF = ['model_context_window_exceeded', 'model_length', 'schema_enforcement_failed', 'server_timeout']

/** Whether a reply's calls must not be run: the model refused, ran out of context, or was stopped by the provider. */
export function forbidsCalls({ finish_reason, refusal }: CompletionResponse, stopReason: string | null): boolean {
  return stopReason === 'refusal' || refusal !== null || BROKEN_OFF.includes(finish_reason ?? '')
}

/** A measured time to the first token. It is at least 1, since some tools write 0 for "unknown". */
export function measuredTtft(ms: number): number {
  return Math.max(1, Math.round(ms))
}

const FIELD_TYPES = { text: 'string', model: 'string', finish_reason: 'string', ttft_ms: 'number' }
const COUNTERS = Object.keys(usageWithDefaults({}))

/**
 * Reads a completion that was saved as JSON, and fills in what it leaves out. Throws if the text is no completion.
 *
 * @example
 * parseCompletion('{"text": "Hello."}').tool_calls // []
 */
export function parseCompletion(text: string): CompletionResponse {
  const invalid = (problem: string) => new RespoolError('invalid-file', `This is not a completion: ${problem}.`)
  checkValue(
    'parseCompletion',
    'the argument',
    text,
    rule('JSON text. For an object, use completionResponse', is.string.fits),
  )
  const value = parseJson(text.trim())
  if (!isObject(value)) throw invalid('expected a JSON object')
  for (const [key, type] of Object.entries(FIELD_TYPES)) {
    if (value[key] != null && typeof value[key] !== type) throw invalid(`"${key}" must be null or of type ${type}`)
  }
  const usage = value.usage ?? {}
  if (!isObject(usage) || COUNTERS.some((key) => typeof (usage[key] ?? 0) !== 'number')) {
    throw invalid('"usage" must be null or an object of token counts')
  }
  const calls = value.tool_calls ?? []
  if (!Array.isArray(calls) || calls.some((call) => typeof asObject(call).name !== 'string')) {
    throw invalid('"tool_calls" must be a list of calls, each with a name')
  }
  return completionResponse(value as PartialCompletion)
}

/** Tool arguments as sent by a provider: JSON text, or a value that it already parsed. */
export function toolArguments(sent: Json | undefined): Json {
  if (typeof sent !== 'string') return sent ?? {}
  if (sent.trim() === '') return {}
  const parsed = parseJson(sent)
  return parsed === undefined ? sent : parsed
}
