import { align, type Pair } from '../../core/align.ts'
import { canonicalJson } from '../../core/json/documents.ts'
import { type Json, parseJson } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { CallBehaviour } from './behaviour.ts'
import type { Finding } from './change.ts'
import { brief, diffValues } from './diff-values.ts'

const title = (call: CallBehaviour) => `Call ${call.index + 1} ${excerpt(call.name)}`
const whole = ({ name, args, ok, output }: CallBehaviour): Json => ({ name, args, ok, output })

/** The calls of two runs are aligned first, so that one inserted call is one finding. */
export function diffCalls(before: CallBehaviour[], after: CallBehaviour[]): Finding[] {
  const pairs = align(before, after, [(call) => canonicalJson(whole(call)), (call) => call.key, (call) => call.name])
  const origins = moves(pairs)
  const moved = new Set(origins.values())
  return pairs.flatMap(([a, b]) => {
    if (a && b) return diffCall(a, b)
    if (a) return moved.has(a) ? [] : [{ ...lone('removed', a), before: whole(a) }]
    const origin = origins.get(b)
    if (!origin) return [{ ...lone('added', b), after: whole(b) }]
    const move = lone('moved', b)
    const summary = `${move.summary} from position ${origin.index + 1}`
    return [{ ...move, before: origin.index, after: b.index, summary }, ...diffCall(origin, b)]
  })
}

/** For each added call, an equal one that was removed elsewhere. */
function moves(pairs: Pair<CallBehaviour>[]): Map<CallBehaviour, CallBehaviour> {
  const removed = Map.groupBy(
    pairs.flatMap(([a, b]) => (b ? [] : [a])),
    (call) => call.key,
  )
  const origins = new Map<CallBehaviour, CallBehaviour>()
  for (const [a, b] of pairs) {
    const origin = !a && removed.get(b.key)?.shift()
    if (origin) origins.set(b, origin)
  }
  return origins
}

function lone(verb: 'added' | 'removed' | 'moved', call: CallBehaviour): Finding {
  const summary = `${title(call)}(${brief(call.args)}) was ${verb}`
  return { kind: `tool_call_${verb}`, where: `tool_calls[${call.index}]`, before: null, after: null, summary }
}

function diffCall(a: CallBehaviour, b: CallBehaviour): Finding[] {
  const args = diffValues('tool_args', ['tool_calls', b.index, 'args'], `${title(b)}: argument`, a.args, b.args)
  return [...args, ...diffResult(a, b)]
}

function diffResult(a: CallBehaviour, b: CallBehaviour): Finding[] {
  const compare = (key: string[], subject: string, before: Json, after: Json) =>
    diffValues('tool_output', ['tool_calls', b.index, ...key], `${title(b)}: ${subject}`, before, after)
  if (a.ok !== b.ok) {
    const reason = b.error ?? b.denial_reason
    const summary = `${title(b)} now ${b.ok ? 'succeeds' : `fails${reason ? `: ${excerpt(reason)}` : ''}`}`
    return [{ kind: 'tool_output', where: `tool_calls[${b.index}].ok`, before: a.ok, after: b.ok, summary }]
  }
  // A reason on one side only may just mean that the other Report is older.
  const reasons = (key: string[], subject: string, before?: string, after?: string) =>
    before === undefined || after === undefined ? [] : compare(key, subject, before, after)
  return [
    ...compare(['output'], 'output', asSeenBeside(a.output, b.output), asSeenBeside(b.output, a.output)),
    ...reasons([], 'error', a.error, b.error),
    ...reasons(['denial_reason'], 'denial reason', a.denial_reason, b.denial_reason),
  ]
}

/** Most wires carry a tool's value as JSON text, so to the model a value and its text are the same output. */
export function asSeenBeside(output: Json, other: Json): Json {
  if (typeof output !== 'string' || typeof other === 'string') return output
  const value = parseJson(output)
  return value === undefined ? output : value
}
