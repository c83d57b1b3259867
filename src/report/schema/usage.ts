import type { CompletionResponse, Usage } from '../../wire/model/completion.ts'
import { type PaidCall, type Report, type ReportUsage, runsOf, type Totals, type TurnRecord } from './report.ts'

export const USAGE_COUNTERS = [
  'input_tokens',
  'output_tokens',
  'cache_read_tokens',
  'cache_creation_tokens',
  'reasoning_tokens',
] as const

/** The identity of `addUsage`, and what a Report with no `context_usage` reads as. */
export function zeroUsage(): ReportUsage {
  return {
    input_tokens: 0,
    output_tokens: 0,
    cache_read_tokens: null,
    cache_creation_tokens: null,
    reasoning_tokens: null,
  }
}

const addCounts = (a: number | null, b: number | null) => (a === null ? b : a + (b ?? 0))

export function addUsage(a: ReportUsage, b: ReportUsage): ReportUsage {
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cache_read_tokens: addCounts(a.cache_read_tokens, b.cache_read_tokens),
    cache_creation_tokens: addCounts(a.cache_creation_tokens, b.cache_creation_tokens),
    reasoning_tokens: addCounts(a.reasoning_tokens, b.reasoning_tokens),
  }
}

export function sumUsage(turns: { usage: ReportUsage | null }[]): ReportUsage {
  return turns.reduce((sum, { usage }) => (usage ? addUsage(sum, usage) : sum), zeroUsage())
}

/** How full the context was at the last of these turns. */
export function contextAfter(turns: TurnRecord[]): ReportUsage {
  return sumUsage(turns.slice(-1).map(({ usage, context_usage }) => ({ usage: context_usage ?? usage })))
}

/** The model calls of a run that were answered, and are no turns. */
export function otherPaidCalls(report: Report): PaidCall[] {
  // A run without a conversation already has these as its turns.
  const actions = report.api_schema === 'unknown' ? [] : (report.actions ?? [])
  const calls = actions.filter((action) => action.kind === 'model_call')
  return [...runsOf(report).flatMap((run) => run.empty_replies ?? []), ...calls.filter(succeeded)]
}

export const succeeded = ({ status }: { status: number }): boolean => status > 0 && status < 300

/** Adds up the conversations and the actions of a Report. */
export function totalsOf(report: Report): Totals {
  const [runs, others] = [runsOf(report), otherPaidCalls(report)]
  const providerTools = (report.actions ?? []).filter((action) => action.kind === 'provider_tool')
  return {
    model_calls: runs.reduce((count, run) => count + run.turns, others.length),
    tool_calls: runs.reduce((count, run) => count + run.tool_calls.length, providerTools.length),
    usage: sumUsage([...runs, ...others]),
  }
}

export function sameUsage(a: ReportUsage, b: ReportUsage): boolean {
  return USAGE_COUNTERS.every((counter) => a[counter] === b[counter])
}

/** A completion counts cached tokens as input. A Report keeps them apart. */
export function reportUsage(usage: Usage): ReportUsage {
  const cached = (usage.cache_read_tokens ?? 0) + (usage.cache_write_tokens ?? 0)
  return {
    input_tokens: Math.max(0, usage.prompt_tokens - cached),
    output_tokens: usage.completion_tokens,
    cache_read_tokens: usage.cache_read_tokens,
    cache_creation_tokens: usage.cache_write_tokens,
    reasoning_tokens: usage.reasoning_tokens,
  }
}

/** What a reply is priced by. `modelAsked` is the model of its request, since Bedrock's and Cohere's replies name none. */
export function billedAs({ model, usage, billed_usage }: CompletionResponse, modelAsked: string | null): PaidCall {
  const tokens = billed_usage ?? usage
  return { model: model ?? modelAsked, usage: tokens && reportUsage(tokens) }
}

/** Everything that the model read, from the cache or not. */
export const inputTokens = (usage: ReportUsage): number =>
  usage.input_tokens + (usage.cache_read_tokens ?? 0) + (usage.cache_creation_tokens ?? 0)
