// Looks for signs that a harness acted on a tool call that had not fully arrived. Say the model called
// write_file({ path: "a", content: "hello" }), and the stream was cut after `"hel`. It is a sign if the harness passes
// other arguments to a wrapped tool, sends the cut call back in a request, or lists it as run in its result.
import { exchangesOf, toolEntriesOf } from '../../../cassette/log.ts'
import { isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { type ToolCall, toolArguments } from '../../../wire/model/completion.ts'
import type { VariedRecording } from '../mutate/vary.ts'
import type { Trial } from '../run/trial.ts'
import { snapshot } from './snapshot.ts'

const ACTED = 'The harness acted on a partial tool call'

/** A sentence on the first sign, if there is one. `made` holds every call that the model really made. */
export function actedOnPartialCall(
  trial: Trial,
  { fault, recording }: VariedRecording,
  made: ToolCall[],
): string | undefined {
  if (!fault || fault.unfinished.length === 0) return undefined
  const { matcher, redact } = trial
  const shown = (name: string, args: Json | undefined) => excerpt(`${name}(${JSON.stringify(redact(args ?? {}))})`, 120)
  const isPartial = (name: Json | undefined, args: Json | undefined) =>
    fault.unfinished.some((call) => call.name === name) &&
    !made.some((call) => call.name === name && matcher.same(call.arguments, toolArguments(args)))
  const asked = exchangesOf(recording)[fault.index]?.request
  const known = (asked && matcher.modelRequestOf(asked)?.messages.length) ?? 0

  for (const miss of trial.misses.filter(({ after }) => after.includes(fault.index))) {
    if ('tool' in miss) {
      const isRepeat = toolEntriesOf(recording).some(
        ({ name, args }) => name === miss.tool && matcher.same(args, miss.args),
      )
      // A wrapper may be named unlike the model's tool, so any recorded wrapper counts. An unknown one does not.
      const isConcerned =
        fault.unfinished.some(({ name }) => name === miss.tool) ||
        toolEntriesOf(recording).some(({ name }) => name === miss.tool)
      if (!isRepeat && isConcerned) return `${ACTED}: it ran ${shown(miss.tool, miss.args[0])}.`
      continue
    }
    const added = matcher.modelRequestOf(miss.request)?.messages.slice(known) ?? []
    const echoed = added.flatMap((message) => (message.role === 'assistant' ? (message.tool_calls ?? []) : []))
    const call = echoed.find(({ name, arguments: args }) => isPartial(name, args))
    if (call) return `${ACTED}: it sent ${shown(call.name, call.arguments)} back as a call that the model had made.`
  }

  if (!('result' in trial.ending)) return undefined
  const { result } = trial.ending
  // Redacting costs more than looking, and most results list only whole calls.
  if (!runsIn(snapshot(result)).some(({ name, args }) => isPartial(name, args))) return undefined
  for (const { name, args } of runsIn(redact(result))) {
    const isWhole = made.some((call) => JSON.stringify(redact(call.arguments)) === JSON.stringify(toolArguments(args)))
    if (!isWhole && isPartial(name, args)) return `${ACTED}: its result lists a run of ${shown(String(name), args)}.`
  }
  return undefined
}

/** The objects in a result that read as a tool call with an outcome, as those of a Report do. */
function runsIn(value: Json | undefined): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(runsIn)
  if (!isObject(value)) return []
  const name = value.name ?? value.toolName ?? value.tool
  const args = value.args ?? value.arguments ?? value.input
  const ran = value.ok === true || (value.ok !== false && (value.output ?? value.result) != null)
  return typeof name === 'string' && args !== undefined && ran ? [{ name, args }] : Object.values(value).flatMap(runsIn)
}
