import { isError, messageOf } from '../../core/errors.ts'
import { type Checked, type Schema, toJson, validate } from '../../core/json/schema.ts'
import { asObject, isObject } from '../../core/json/values.ts'
import type { ToolKind } from '../../report/schema/report.ts'
import { forbidsCalls } from '../../wire/model/completion.ts'
import { missIn } from '../providers/provider.ts'
import type { CallOutcome, IdentifiedCall, Turn } from './driver.ts'

/**
 * A tool for `runAgent`.
 *
 * @example
 * const add = { name: 'add', parameters: z.object({ a: z.number(), b: z.number() }), execute: ({ a, b }) => a + b }
 */
export interface Tool {
  /** What the model calls it by. No two tools may share a name. */
  name: string
  /** Tells the model what the tool is for. */
  description?: string
  /** A JSON Schema or a Standard Schema, such as Zod's. Arguments that do not match it never reach `execute`. */
  parameters?: Schema
  /** The `kind` of its calls in the Report. Default: inferred from the name. */
  kind?: ToolKind
  /** Gives the output, which is kept as JSON data. What it throws goes to the model, unless it is a `FatalToolError`. */
  execute(args: unknown, context: { signal: AbortSignal | undefined }): unknown
}

/** Thrown by a tool to end the run with the status `error`. */
export class FatalToolError extends Error {
  override name = 'FatalToolError'
}

const CUT_OFF = 'it was cut off by the output token limit, so it was not run. Make it again with shorter arguments.'

/** Checks the arguments of one call and runs it. Never rejects: a failure is an outcome, which the model is told. */
export async function runTool(
  tools: Map<string, Tool>,
  turn: Turn,
  index: number,
  signal: AbortSignal | undefined,
): Promise<CallOutcome> {
  if (forbidsCalls(turn.completion, turn.stopReason)) return { ok: false }
  const call = turn.calls[index] as IdentifiedCall
  const tool = tools.get(call.name)
  // The limit cuts only the last call. Providers then send broken JSON, no arguments, or just the first of them.
  const atLimit = turn.stopReason === 'max_tokens' && index === turn.calls.length - 1
  const mayBeCut = turn.wire?.trimsCutCalls || Object.keys(asObject(call.arguments)).length === 0
  if (atLimit && mayBeCut) return { ok: false, error: CUT_OFF }
  if (!tool) {
    const known = tools.size > 0 ? `The tools are: ${[...tools.keys()].join(', ')}.` : 'There are no tools.'
    return { ok: false, error: `there is no tool named "${call.name}". ${known}` }
  }
  let args: Checked
  try {
    args = await checkArguments(tool, call)
  } catch (error) {
    return { ok: false, error: `its parameters are not a usable schema: ${messageOf(error)}`, fatal: true }
  }
  if (args.problem !== undefined) return { ok: false, error: atLimit ? CUT_OFF : `bad arguments: ${args.problem}` }
  try {
    return { ok: true, output: toJson(await tool.execute(args.value, { signal })) }
  } catch (error) {
    const miss = missIn(error)
    return { ok: false, error: messageOf(miss ?? error), fatal: miss !== undefined || isFatal(error) }
  }
}

/** Also by name, because `cassette.tool` replays an error as its name and message. */
function isFatal(thrown: unknown): boolean {
  return thrown instanceof FatalToolError || (isError(thrown) && thrown.name === 'FatalToolError')
}

async function checkArguments({ parameters }: Tool, call: IdentifiedCall): Promise<Checked> {
  if (typeof call.arguments === 'string') return { problem: 'they are not a valid JSON object.' }
  if (!parameters && !isObject(call.arguments)) return { problem: 'they must be a JSON object.' }
  return validate(parameters ?? true, call.arguments)
}
