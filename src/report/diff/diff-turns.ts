import { align } from '../../core/align.ts'
import type { Behaviour, TurnBehaviour } from './behaviour.ts'
import type { Finding } from './change.ts'
import { diffValues } from './diff-values.ts'

/** What makes two turns the same one, from strict to loose. */
export const TURN_KEYS: ((turn: TurnBehaviour) => string)[] = [
  (turn) => `${turn.key}\n${turn.text}`,
  (turn) => turn.key,
  (turn) => turn.calls.map((call) => call.name).join(),
]

/** What changed within the turns that both runs have. Turns that only one has show as calls, and in the count. */
export function diffTurns(a: Behaviour, b: Behaviour): Finding[] {
  const pairs = align(a.turns, b.turns, TURN_KEYS).filter((pair): pair is [TurnBehaviour, TurnBehaviour] =>
    pair.every(Boolean),
  )

  const compare = (kind: Finding['kind'], key: 'text' | 'finish_reason' | 'model', name: string, from = pairs) =>
    from.flatMap(([x, y]) =>
      diffValues(kind, ['turn_details', y.index, key], `The ${name} of turn ${y.index + 1}`, x[key], y[key]),
    )
  const knowing = (key: 'finish_reason' | 'model') => pairs.filter((pair) => pair.every((turn) => turn[key] !== null))
  const isLast = ([x, y]: TurnBehaviour[]) => x === a.turns.at(-1) || y === b.turns.at(-1)

  // The final message and the stop reason speak for the last turn, and each wire has its own finish reasons.
  const answered = a.run.status === 'completed' || b.run.status === 'completed'
  const spoken = pairs.filter((pair) => !(answered && isLast(pair) && pair[0].calls.length === 0))
  const finished = a.run.api_schema === b.run.api_schema ? knowing('finish_reason').filter((p) => !isLast(p)) : []
  const models = diffModels(a, b)
  return [
    ...diffGrouping(a, b),
    ...compare('turn_text', 'text', 'text', spoken),
    ...compare('finish_reason', 'finish_reason', 'finish reason', finished),
    ...(models.length > 0 ? models : compare('model', 'model', 'model', knowing('model'))),
  ]
}

/** The same calls in as many turns, but shared out differently, which nothing else would show. */
function diffGrouping(a: Behaviour, b: Behaviour): Finding[] {
  const sameCalls = a.calls.length === b.calls.length && a.calls.every(({ key }, i) => key === b.calls[i]?.key)
  if (!sameCalls || a.turns.length !== b.turns.length) return []
  const counts = ({ turns }: Behaviour) => turns.map((turn) => turn.calls.length).join(', ')
  return diffValues('turns', ['turn_details'], 'The number of calls in each turn', counts(a), counts(b))
}

/** A switch of model is one change, however many turns it served. */
function diffModels(a: Behaviour, b: Behaviour): Finding[] {
  const served = ({ turns }: Behaviour) => [...new Set(turns.flatMap((turn) => turn.model ?? []))].join(', ')
  const [before, after] = [served(a), served(b)]
  return before && after ? diffValues('model', ['turn_details'], 'The model', before, after) : []
}
