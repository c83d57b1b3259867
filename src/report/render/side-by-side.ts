// Lays two runs out as a table with two columns: a block for each pair of turns, and a row for each text, call and result.
import type { Pair } from '../../core/align.ts'
import { type Json, jsonEqual } from '../../core/json/values.ts'
import { alignCalls, alignConversations, alignTurns } from '../diff/align-runs.ts'
import { type Behaviour, type CallBehaviour, comparableOutput, type TurnBehaviour } from '../diff/behaviour.ts'
import type { Report } from '../schema/report.ts'
import { formatValue } from './format.ts'

/** One piece of a turn on one side. */
export interface Cell {
  role: 'assistant' | 'call' | 'result' | 'failure' | 'note'
  label: string
  value: Json
}

export interface Row {
  before: Cell | undefined
  after: Cell | undefined
  same: boolean
}

/** A turn of both runs or of one, or how they ended. */
export interface Block {
  titles: [before: string | undefined, after: string | undefined]
  rows: Row[]
  same: boolean
}

export interface Aligned {
  /** The prompt of any conversation but the main one. */
  prompt: string | undefined
  blocks: Block[]
}

interface Turn extends TurnBehaviour {
  title: string
}

export const cellText = (cell: Cell | undefined): string => (cell ? formatValue(cell.value) : '')

/** Two runs, lined up conversation by conversation and turn by turn. Either may be absent. */
export function sideBySide(before: Report | undefined, after: Report | undefined): Aligned[] {
  return alignConversations(before, after).map(([x, y]) => {
    const { index, run } = (y ?? x) as Behaviour
    return { prompt: index === null ? undefined : (run.prompt ?? ''), blocks: blocksOf(x, y) }
  })
}

function blocksOf(a: Behaviour | undefined, b: Behaviour | undefined): Block[] {
  const detailed = [a, b].every((side) => !side || hasTurns(side))
  const [before = [], after = []] = [a, b].map((side) => side && (detailed ? turnsOf(side) : callsAsTurns(side)))
  const turns = alignTurns(before, after)
  const ending = [a, b].map((side) => side && 'Outcome') as Block['titles']
  return [...turns.map(([x, y]) => block([x?.title, y?.title], turnRows(x, y))), block(ending, endingRows(a, b))]
}

/** Older Reports have no turns, and after an edit by hand they may not line up with the calls. */
const hasTurns = ({ run, turns, calls }: Behaviour) =>
  run.turn_details !== undefined && turns.flatMap((turn) => turn.calls).length === calls.length

function turnsOf({ run, turns }: Behaviour): Turn[] {
  // The answer is shown once, with the outcome.
  const isAnswer = (turn: TurnBehaviour) =>
    turn === turns.at(-1) && turn.calls.length === 0 && turn.text === run.final_message
  return turns.filter((turn) => !isAnswer(turn)).map((turn) => ({ ...turn, title: `Turn ${turn.index + 1}` }))
}

function callsAsTurns({ calls }: Behaviour): Turn[] {
  const unknown = { model: null, finish_reason: null, ttft_ms: null, text: null, usage: null }
  return calls.map((call) => {
    const { index, key } = call
    return { ...unknown, index, key, title: `Call ${index + 1}`, calls: [call], made: [call] }
  })
}

function block(titles: Block['titles'], rows: Row[]): Block {
  return { titles, rows, same: titles.every(Boolean) && rows.every((it) => it.same) }
}

function row(before: Cell | undefined, after: Cell | undefined): Row[] {
  if (!before && !after) return []
  return [{ before, after, same: before?.label === after?.label && jsonEqual(before?.value, after?.value) }]
}

const cell = (role: Cell['role'], label: string, value: Json | undefined): Cell | undefined =>
  value == null ? undefined : { role, label, value }

function turnRows(a: Turn | undefined, b: Turn | undefined): Row[] {
  const calls = alignCalls(a?.made ?? [], b?.made ?? [])
  return [
    ...row(cell('assistant', 'assistant', a?.text), cell('assistant', 'assistant', b?.text)),
    ...calls.flatMap(callRows),
  ]
}

function callRows([a, b]: Pair<CallBehaviour>): Row[] {
  const made = (call?: CallBehaviour) => call && cell('call', call.name, call.args ?? {})
  const result = (call?: CallBehaviour, other?: CallBehaviour) => {
    if (!call) return undefined
    if (call.ok) return cell('result', 'result', comparableOutput(call.output, other ? other.output : '') ?? 'null')
    // A reason on one side only may just mean that the other Report is older.
    const reason = (it: CallBehaviour) => it.error ?? it.denial_reason
    return cell('failure', 'failed', other?.ok === false && !reason(other) ? '' : (reason(call) ?? ''))
  }
  return [...row(made(a), made(b)), ...row(result(a, b), result(b, a))]
}

function endingRows(a: Behaviour | undefined, b: Behaviour | undefined): Row[] {
  const both = (role: Cell['role'], label: string, pick: (run: Behaviour['run']) => Json | undefined) =>
    row(a && cell(role, label, pick(a.run)), b && cell(role, label, pick(b.run)))
  const knowsStop = [a, b].every((side) => !side || side.run.stop_reason)
  return [
    ...both('assistant', 'final message', (run) => run.final_message),
    ...both('result', 'structured output', (run) => run.structured_output),
    ...both('failure', 'error', (run) => run.error),
    ...both('note', 'status', (run) => (knowsStop ? `${run.status} (${run.stop_reason})` : run.status)),
  ]
}
