import { sleep } from '../core/clock.ts'
import { messageOf, RespoolError } from '../core/errors.ts'
import { jsonSchemaOf, type Schema, structuredOutput } from '../core/json/schema.ts'
import type { Json } from '../core/json/values.ts'
import { checkOptions, checkValue, is, type Rule, required, rule } from '../core/validate.ts'
import { type Report, TOOL_KINDS } from '../report/schema/report.ts'
import { completionResponse, forbidsCalls, isPaused } from '../wire/model/completion.ts'
import { FAILURE_PREFIX, type Message, type ToolResult } from '../wire/model/request.ts'
import { ProviderError } from '../wire/reply/provider-error.ts'
import { buildReport } from './loop/build-report.ts'
import type { CallOutcome, Driver, Turn } from './loop/driver.ts'
import { runLoop } from './loop/run-loop.ts'
import { runTool, type Tool } from './loop/tool.ts'
import { isRetryable, PROVIDER, type ProviderLike } from './providers/provider.ts'

/** The options of `runAgent`. */
export interface AgentOptions {
  /** The model to ask, as from `httpProvider`. */
  provider: ProviderLike
  /** The user message that opens the conversation. */
  prompt: string
  /** The system prompt. */
  system?: string
  /** The tools that the model may call. */
  tools?: Tool[]
  /** After this many turns the run ends with `max_turns`. Default: no cap. */
  maxTurns?: number
  /** Asks for an answer in JSON, which is validated and becomes `structured_output`. */
  outputSchema?: Schema
  /** The Report's `harness`. Default `respool`. */
  harness?: string
  /** Ends the run with `cancelled`. */
  signal?: AbortSignal
}

/**
 * Runs an agent to its end. Whatever goes wrong on the way is in the Report: this rejects only for bad options.
 *
 * @example
 * const report = await runAgent({
 *   provider: httpProvider({ wire: 'anthropic', model: 'claude-sonnet-4-5', apiKey }),
 *   prompt: 'What is 2 + 3?',
 *   tools: [{ name: 'add', execute: ({ a, b }) => a + b }],
 * })
 * console.log(report.status, report.final_message)
 */
export async function runAgent(options: AgentOptions): Promise<Report> {
  checkOptions('runAgent', options, OPTIONS)
  checkTools(options.tools ?? [])
  return buildReport(await runLoop(liveDriver(options)), { harness: options.harness })
}

/** Lets one more value through, which means the same as leaving the option out. */
const or = (it: Rule, none: unknown) => rule(it.expected, (value) => value === none || it.fits(value))

const OPTIONS = {
  provider: required(PROVIDER),
  prompt: required(is.string),
  system: or(is.string, null),
  tools: is.listOf('tools', is.object),
  maxTurns: or(is.wholeNumber(1), Infinity),
  // An ArkType schema is a function.
  outputSchema: rule('a JSON Schema or a Standard Schema', (value) => /object|function|boolean/.test(typeof value)),
  harness: is.string,
  signal: or({ ...is.object, expected: 'an AbortSignal' }, null),
}

/** A tool may have members that we do not know, as one that is shared with another framework does. */
function checkTools(tools: Tool[]): void {
  const names = new Set<string>()
  const unique = rule('unlike that of any other tool', (name) => !names.has(name as string))
  for (const { name, execute, kind } of tools) {
    checkValue('runAgent', 'the name of each tool', name, is.name)
    checkValue('runAgent', `the name "${name}"`, name, unique)
    checkValue('runAgent', `\`execute\` of the tool "${name}"`, execute, is.function)
    if (kind) checkValue('runAgent', `the kind of the tool "${name}"`, kind, is.oneOf(TOOL_KINDS))
    names.add(name)
  }
}

const TRIES = 3
/** For failures that come with no `Retry-After`. It is short because a replayed reset waits for it too. */
const BACK_OFF_MS = 50
/** A timer set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** Drives the loop with a provider and real tools. */
function liveDriver(options: AgentOptions): Driver {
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
    modelAsked: () => null,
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
      const { calls, completion, stopReason } = turn
      if (calls.length > 0 ? forbidsCalls(completion, stopReason) : !isPaused(completion)) return false
      messages.push(...messagesOf(turn, outcomes))
      return turn.number !== maxTurns
    },
    async structure(answer) {
      if (outputSchema === undefined) return { value: null }
      const broken = (error: unknown) => ({ problem: `outputSchema is not a usable schema: ${messageOf(error)}` })
      return structuredOutput(outputSchema, answer).catch(broken)
    },
  }
}

/** The JSON Schema to send. `what` names it in the error. */
function sendable(schema: Schema, what: string): Json {
  try {
    return jsonSchemaOf(schema)
  } catch (cause) {
    throw new RespoolError('usage', `${what} cannot be written as JSON Schema: ${messageOf(cause)}`, { cause })
  }
}

/** The assistant's message, intact, and one result for each of its calls. */
function messagesOf({ completion, calls }: Turn, outcomes: CallOutcome[]): Message[] {
  const { text, native } = completion
  // The vendor's own message goes back unchanged, so its results must not name ids that it does not have.
  const sent = native ? completion.tool_calls : calls
  const results = sent.map(({ id, name }, i): ToolResult => {
    const outcome = outcomes[i] ?? { ok: false }
    return { id, name, ok: outcome.ok, content: outcome.ok ? outcome.output : FAILURE_PREFIX + outcome.error }
  })
  const reply: Message = { role: 'assistant', content: text, tool_calls: sent, native }
  return results.length > 0 ? [reply, { role: 'tool', results }] : [reply]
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
