import { type Entry, exchangesOf } from '../cassette/log.ts'
import { type Schema, structuredOutput } from '../core/json/schema.ts'
import { SideTraffic } from '../engine/side-traffic.ts'
import { actionsOf } from '../report/actions.ts'
import { type ModelCall, modelCallsOf } from '../report/calls/model-calls.ts'
import { type Conversation, resultsOf } from '../report/conversations/conversation.ts'
import { groupCalls } from '../report/conversations/conversations.ts'
import type { Report, StartedBy } from '../report/schema/report.ts'
import { contextAfter, succeeded, sumUsage, totalsOf } from '../report/schema/usage.ts'
import { isPaidCall } from '../report/unread-calls.ts'
import type { Rules } from '../values/rules.ts'
import { errorIn, type ToolResult } from '../wire/model/request.ts'
import { ProviderError } from '../wire/reply/provider-error.ts'
import { buildReport, type Run } from './loop/build-report.ts'
import type { CallOutcome, Driver } from './loop/driver.ts'
import { runLoop } from './loop/run-loop.ts'

/** Enough of a prompt to tell conversations apart. The cassette has the rest. */
const PROMPT_LENGTH = 200

/** Traffic with no model call is a run in which nothing went wrong. */
const NO_CONVERSATION: Run = {
  apiSchema: 'unknown',
  role: 'main',
  turns: [],
  ending: { status: 'completed', answer: null, structured: null },
}

/**
 * The Report of a recording's entries, whichever harness made them. The same entries always give the same bytes.
 * The recording's `rules` say what is side traffic.
 */
export async function reportOf(entries: readonly Entry[], rules?: Rules): Promise<Report> {
  const calls = modelCallsOf(exchangesOf({ entries }))
  const conversations = groupCalls(calls)
  const indexes = new Map(conversations.slice(1).map((conversation, i) => [conversation, i]))
  const [main = NO_CONVERSATION, ...others] = await Promise.all(
    conversations.map(async (conversation) => ({
      ...(await runLoop(recordingDriver(conversation))),
      prompt: conversations.length > 1 ? shortened(conversation.prompt) : undefined,
      role: conversation.role,
      startedBy: startOf(conversation, indexes),
    })),
  )
  // A replay need not repeat these, so a golden cannot hold them.
  const optional = new SideTraffic(rules?.sideTraffic).optionalIn(entries)
  const own = entries.filter((entry) => !optional.has(entry))
  const report = buildReport(main, { others, actions: actionsOf(own, calls) })
  return main === NO_CONVERSATION && exchangesOf({ entries }).some(isPaidCall) ? withCallsAsTurns(report) : report
}

/** A run that only makes images or embeddings has a turn for each reply, so that it never passes for an idle one. */
function withCallsAsTurns(report: Report): Report {
  const calls = (report.actions ?? []).filter((action) => action.kind === 'model_call')
  const turn_details = calls
    .filter(succeeded)
    .map(({ model, usage }) => ({ model, finish_reason: null, ttft_ms: null, text: null, calls: [], usage }))
  const failed = calls.find(({ status }) => status === 0 || status >= 400)
  const turned: Report = {
    ...report,
    // Calls that the client abandoned are not among the actions.
    status: failed ? 'model_error' : turn_details.length > 0 ? 'completed' : 'cancelled',
    error: failed
      ? `The call to ${failed.url} ${failed.status ? `failed with HTTP ${failed.status}` : 'got no reply'}.`
      : null,
    turns: turn_details.length,
    turn_details,
    usage: sumUsage(turn_details),
    context_usage: contextAfter(turn_details),
  }
  return { ...turned, totals: totalsOf(turned) }
}

/** `others` has the index of each conversation but the main one. */
function startOf({ startedBy }: Conversation, others: Map<Conversation, number>): StartedBy | undefined {
  return startedBy && { conversation: others.get(startedBy.conversation) ?? null, tool_call: startedBy.toolCall }
}

function shortened(prompt: string): string {
  return prompt.length > PROMPT_LENGTH ? `${prompt.slice(0, PROMPT_LENGTH).toWellFormed()}…` : prompt
}

/** Drives the loop with what a harness did: it retries when that did, goes on when that did, and never waits. */
function recordingDriver(conversation: Conversation): Driver {
  const { calls } = conversation
  let at = -1
  let results: (ToolResult | undefined)[] = []
  const current = () => calls[at] as ModelCall
  const more = () => at + 1 < calls.length

  return {
    apiSchema: calls[0]?.api ?? 'unknown',
    cancelled: () => !more() && wasAbandoned(current()),
    modelAsked: () => current().request.model,
    kindOf: () => undefined,
    async sample() {
      at++
      const { outcome } = current()
      if (outcome instanceof ProviderError) throw outcome
      results = resultsOf(conversation, at)
      return outcome
    },
    retry: async () => more(),
    dispatch: async (_turn, index) => outcomeOfResult(results[index]),
    advance: more,
    async structure(answer) {
      const schema = current().request.outputSchema as Schema | null
      if (schema === null) return { value: null }
      // The provider took the schema, so one that we cannot use is no failure of the run.
      return structuredOutput(schema, answer).catch(() => structuredOutput(true, answer))
    },
  }
}

/** The harness hung up, or ended, before the reply was whole. */
function wasAbandoned({ outcome, exchange: { response } }: ModelCall): boolean {
  const hungUp = response.end === 'aborted' || response.end === 'open'
  // An SDK may drop the body of an error unread, and that call failed all the same.
  return hungUp && response.status < 400 && outcome instanceof ProviderError && LOST.includes(outcome.kind)
}

/** The kinds of error that mean only that the reply did not all arrive. */
const LOST = ['cut', 'transport', 'timeout']

function outcomeOfResult(result: ToolResult | undefined): CallOutcome {
  if (!result) return { ok: false }
  const error = errorIn(result)
  return error === undefined ? { ok: true, output: result.content } : { ok: false, error }
}
