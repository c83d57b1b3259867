import { sleep } from '../../core/clock.ts'
import { messageOf, RespoolError } from '../../core/errors.ts'
import { jsonSchemaOf, type Schema, structuredOutput } from '../../core/json/schema.ts'
import type { Json } from '../../core/json/values.ts'
import { completionResponse } from '../../wire/model/completion.ts'
import type { Message, ToolResult } from '../../wire/model/request.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { isRetryable, type ProviderLike } from '../providers/provider.ts'
import { type CallOutcome, type Driver, FAILURE_PREFIX, type Turn } from './driver.ts'
import { runTool, type Tool } from './tool.ts'

export interface AgentOptions {
  provider: ProviderLike
  prompt: string
  system?: string
  tools?: Tool[]
  /** Default: no cap. */
  maxTurns?: number
  /** Asks for an answer in JSON, which is validated and becomes `structured_output`. */
  outputSchema?: Schema
  /** The Report's `harness`. Default `respool`. */
  harness?: string
  signal?: AbortSignal
}

const TRIES = 3
/** For failures that come with no `Retry-After`. It is short because a replayed reset waits for it too. */
const BACK_OFF_MS = 50
/** A timer set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** Drives the loop with a provider and real tools. */
export function liveDriver(options: AgentOptions): Driver {
  const { provider, system, signal, maxTurns } = options
  const outputSchema = options.outputSchema ?? undefined
  const tools = new Map(options.tools?.map((tool) => [tool.name, tool]))
  const messages: Message[] = [{ role: 'user', content: options.prompt }]
  const request = {
    system,
    tools: [...tools.values()].map(({ name, description = '', parameters = { type: 'object', properties: {} } }) => ({
      name,
      description,
      parameters: sendable(parameters, `The parameters of ${name}`) ?? { type: 'object' },
    })),
    outputSchema: outputSchema === undefined ? null : sendable(outputSchema, 'outputSchema'),
    signal,
  }

  return {
    apiSchema: provider.apiSchema ?? 'unknown',
    cancelled: () => signal?.aborted === true,
    kindOf: (name) => tools.get(name)?.kind,
    dispatch: (turn, index) => runTool(tools, turn, index, signal),
    async sample() {
      // The list is copied because a provider may keep it, as a mock does.
      const pending = provider.complete({ ...request, messages: [...messages] })
      return completionResponse((await unlessAborted(pending, signal)) ?? {})
    },
    async retry(tries, failure) {
      if (tries >= TRIES || (failure && !isRetryable(failure.error))) return false
      if (!failure) return true
      const asked = failure.error instanceof ProviderError ? failure.error.retryAfterMs : null
      // An abort only ends the wait. The loop sees it next.
      await sleep(Math.min(asked ?? BACK_OFF_MS * tries, LONGEST_TIMER_MS), signal).catch(() => {})
      return true
    },
    advance(turn, outcomes) {
      if (turn.calls.length === 0) return false
      messages.push(...exchangeOf(turn, outcomes))
      return turn.number !== maxTurns
    },
    async structure(answer) {
      if (outputSchema === undefined) return { value: null }
      const broken = (error: unknown) => ({ problem: `outputSchema is not a usable schema: ${messageOf(error)}` })
      return structuredOutput(outputSchema, answer).catch(broken)
    },
  }
}

function sendable(schema: Schema, what: string): Json {
  try {
    return jsonSchemaOf(schema)
  } catch (cause) {
    throw new RespoolError('usage', `${what} cannot be written as JSON Schema: ${messageOf(cause)}`, { cause })
  }
}

/** The assistant's message, intact, and one result for each of its calls. */
function exchangeOf({ completion, calls }: Turn, outcomes: CallOutcome[]): Message[] {
  const { text, native } = completion
  // The vendor's own message goes back unchanged, so its results must not name ids that it does not have.
  const sent = native ? completion.tool_calls : calls
  const results = sent.map(({ id, name }, i): ToolResult => {
    const outcome = outcomes[i] ?? { ok: false }
    return { id, name, ok: outcome.ok, content: outcome.ok ? outcome.output : FAILURE_PREFIX + outcome.error }
  })
  return [
    { role: 'assistant', content: text, tool_calls: sent, native },
    { role: 'tool', results },
  ]
}

/** Cancelling must not depend on a provider's heeding the signal. */
function unlessAborted<T>(pending: T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason)
    signal?.addEventListener('abort', abort, { once: true })
    Promise.resolve(pending)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', abort))
    // A provider that aborted as it was called has had its chance to answer by then.
    if (signal?.aborted) queueMicrotask(abort)
  })
}
