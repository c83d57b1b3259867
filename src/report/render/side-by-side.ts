// Lays two runs out as a table with two columns: a block for each pair of turns, and a row for each text, call and result.
import type { Pair } from '../../core/align.ts'
import { type Json, jsonEqual } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import { excerpt, plural } from '../../core/text/printable.ts'
import { alignCalls, alignConversations, alignTurns } from '../diff/align-runs.ts'
import { type Behaviour, type CallBehaviour, comparableOutput, type TurnBehaviour } from '../diff/behaviour.ts'
import type { Change } from '../diff/change.ts'
import { alignActions } from '../diff/diff-actions.ts'
import type { Action, Report } from '../schema/report.ts'
import { inputTokens } from '../schema/usage.ts'
import { formatCount, formatValue, ROLE_NAMES } from './format.ts'

/** One piece of a turn on one side. */
export interface Cell {
  role: 'assistant' | 'call' | 'result' | 'failure' | 'note'
  label: string
  value: Json
  /** For a tool call and its result, the call's index in its conversation. */
  call?: number
}

export interface Row {
  before: Cell | undefined
  after: Cell | undefined
  same: boolean
}

/** A turn or an action of both runs or of one, or how they ended. */
export interface Block {
  titles: [before: string | undefined, after: string | undefined]
  /** The index of the second run's turn. */
  turn?: number | undefined
  /** The index of an action in each Report. */
  action?: [before: number | undefined, after: number | undefined]
  /** Only for the outcome: figures for each side, which may differ without that being a change. */
  facts?: [before: string | undefined, after: string | undefined]
  rows: Row[]
  same: boolean
}

/** A conversation, or the actions. */
export interface Aligned {
  /** The main conversation has none. */
  title: string | undefined
  remark?: string | undefined
  /** Its index in the `conversations` of the second Report, or of the first if it was removed. */
  index: number | null | 'actions'
  removed: boolean
  /** The last of a conversation is its outcome. */
  blocks: Block[]
}

interface Turn extends TurnBehaviour {
  title: string
}

const [MEDIA, STRUCTURED] = ['media', 'structured output']

export const cellText = (cell: Cell | undefined): string => (cell ? formatValue(cell.value) : '')

/** Two runs, lined up conversation by conversation and turn by turn, and then their actions. Either may be absent. */
export function sideBySide(before: Report | undefined, after: Report | undefined): Aligned[] {
  const conversations = alignConversations(before, after).map(([x, y]): Aligned => {
    const { index, run, startedBy } = (y ?? x) as Behaviour
    const isSide = y?.run.role === 'side' && x !== undefined && (x.run.role ?? 'side') === 'side'
    const origin = run.started_by && `started by tool call ${run.started_by.tool_call + 1} ${startedBy}`
    return {
      title: index === null ? undefined : `${ROLE_NAMES[run.role ?? 'main']} “${excerpt(run.prompt ?? '', 100)}”`,
      remark: isSide ? 'its wording does not count' : origin,
      index,
      removed: !y,
      blocks: isSide ? blocksOf(x, y).map(withAnyWording) : blocksOf(x, y),
    }
  })
  // A Report without totals is older than actions, so it says nothing about them.
  const blocks = [before, after].every((it) => !it || it.totals) ? actionBlocks(before, after) : []
  const actions: Aligned = { title: 'What else the agent did', index: 'actions', removed: false, blocks }
  return blocks.length > 0 ? [...conversations, actions] : conversations
}

function withAnyWording(it: Block): Block {
  const isWording = (cell: Cell | undefined) => cell?.role === 'assistant' || cell?.label === STRUCTURED
  const rows = it.rows.map((row) => (isWording(row.before ?? row.after) ? { ...row, same: true } : row))
  return { ...it, ...block(it.titles, rows) }
}

/** The row that shows a change, or else its turn or action, or else the outcome of its conversation. */
export function placeOf({ kind, where }: Change, conversations: Aligned[]): Row | Block | undefined {
  const indexIn = (list: string) => {
    const found = new RegExp(`^(?:conversations\\[\\d+]\\.)?${list}\\[(\\d+)]`).exec(where)
    return found && Number(found[1])
  }
  const [conversation, call, turn, action] = ['conversations', 'tool_calls', 'turn_details', 'actions'].map(indexIn)
  if (action !== null) {
    return conversations.at(-1)?.blocks.find((it) => it.action?.[kind === 'action_removed' ? 0 : 1] === action)
  }
  const removed = kind === 'conversation_removed'
  const { blocks = [] } = conversations.find((it) => it.index === conversation && it.removed === removed) ?? {}
  if (kind.startsWith('conversation_')) return blocks[0]
  const isTheCall = (cell: Cell | undefined) =>
    cell?.call === call && (cell?.role === 'call') !== (kind === 'tool_output')
  const rows = rowsIn(blocks)
  return (
    rows.find((it) => call !== null && isTheCall(kind === 'tool_call_removed' ? it.before : it.after)) ??
    rows.find((it) => kind === 'media' && !it.same && (it.after ?? it.before)?.label === MEDIA) ??
    blocks.find((it) => it.turn === turn) ??
    blocks.at(-1)
  )
}

const rowsIn = oncePerObject((blocks: Block[]) => blocks.flatMap((it) => it.rows))

function blocksOf(a: Behaviour | undefined, b: Behaviour | undefined): Block[] {
  const detailed = [a, b].every((side) => !side || hasTurns(side))
  const [before = [], after = []] = [a, b].map((side) => side && (detailed ? turnsOf(side) : callsAsTurns(side)))
  const turns = alignTurns(before, after)
  const ending = [a, b].map((side) => side && 'Outcome') as Block['titles']
  return [
    ...turns.map(([x, y]) => ({
      ...block([x?.title, y?.title], turnRows(x, y)),
      turn: detailed ? y?.index : undefined,
    })),
    { ...block(ending, endingRows(a, b)), facts: [a && factsOf(a), b && factsOf(b)] },
  ]
}

function factsOf({ run: { turns: count, usage }, turns }: Behaviour): string {
  const tokens = `${formatCount(inputTokens(usage))} tokens in, ${formatCount(usage.output_tokens)} out`
  return [plural(count, 'turn'), tokens, ...new Set(turns.flatMap((turn) => turn.model ?? []))].join(' · ')
}

/** Older Reports have no turns, and after an edit by hand they may not line up with the calls. */
const hasTurns = ({ run, turns, calls }: Behaviour) =>
  run.turn_details !== undefined && turns.flatMap((turn) => turn.calls).length === calls.length

function turnsOf({ run, turns }: Behaviour): Turn[] {
  // The answer is shown once, with the outcome.
  const isAnswer = (turn: TurnBehaviour) =>
    turn === turns.at(-1) && turn.calls.length === 0 && !turn.media && turn.text === run.final_message
  return turns.filter((turn) => !isAnswer(turn)).map((turn) => ({ ...turn, title: `Turn ${turn.index + 1}` }))
}

function callsAsTurns({ calls }: Behaviour): Turn[] {
  const unknown = { model: null, finish_reason: null, ttft_ms: null, text: null, usage: null }
  return calls.map((call) => {
    const { index, key } = call
    return { ...unknown, index, key, title: `Tool call ${index + 1}`, calls: [call], made: [call] }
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
  const media = (turn?: Turn) =>
    cell('result', MEDIA, turn?.media?.map(({ kind, digest }) => `${kind} ${digest}`).join('\n'))
  return [
    ...row(cell('assistant', 'assistant', a?.text), cell('assistant', 'assistant', b?.text)),
    ...row(media(a), media(b)),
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
  const numbered = (it: Cell | undefined, call?: CallBehaviour) => it && call && { ...it, call: call.index }
  return [
    ...row(numbered(made(a), a), numbered(made(b), b)),
    ...row(numbered(result(a, b), a), numbered(result(b, a), b)),
  ]
}

function endingRows(a: Behaviour | undefined, b: Behaviour | undefined): Row[] {
  const both = (role: Cell['role'], label: string, pick: (run: Behaviour['run']) => Json | undefined) =>
    row(a && cell(role, label, pick(a.run)), b && cell(role, label, pick(b.run)))
  const knowsStop = [a, b].every((side) => !side || side.run.stop_reason)
  return [
    ...both('assistant', 'final message', (run) => run.final_message),
    ...both('result', STRUCTURED, (run) => run.structured_output),
    ...both('failure', 'error', (run) => run.error),
    ...both('note', 'status', (run) => (knowsStop ? `${run.status} (${run.stop_reason})` : run.status)),
  ]
}

function actionBlocks(a: Report | undefined, b: Report | undefined): Block[] {
  return alignActions(a, b).map(([x, y]) => {
    // `content` has the action's members with no call ids in them.
    const [before, after] = [x, y].map((it) => it && actionCells({ ...it.action, ...it.content } as Action))
    const rows = [...row(before?.sent, after?.sent), ...row(before?.outcome, after?.outcome)]
    return { ...block([before?.title, after?.title], rows), action: [x?.index, y?.index] }
  })
}

function actionCells(action: Action): { title: string; sent?: Cell | undefined; outcome?: Cell | undefined } {
  const failed = cell('failure', 'failed', '')
  const response = (status: number, text = '') =>
    cell(status === 0 || status >= 400 ? 'failure' : 'result', status ? `HTTP ${status}` : 'no response', text)
  switch (action.kind) {
    case 'provider_tool':
      return {
        title: "Provider's tool",
        sent: cell('call', action.name, action.args ?? ''),
        outcome: action.ok ? undefined : failed,
      }
    case 'wrapped_tool': {
      const outcome = action.ok ? cell('result', 'result', action.output) : failed
      return {
        title: 'Wrapped tool',
        sent: cell('call', action.name, action.args.map(formatValue).join('\n')),
        outcome,
      }
    }
    case 'mcp_call':
      return {
        title: `MCP server ${action.server}`,
        sent: cell('call', action.name, action.args ?? ''),
        outcome: action.ok ? cell('result', 'result', action.output) : failed,
      }
    case 'http': {
      const sent = cell('call', `${action.method} ${action.url}`, action.body ?? '')
      return { title: 'Request', sent, outcome: response(action.status) }
    }
    case 'model_call':
      return {
        title: action.understood ? 'Model call' : 'Model call (not understood)',
        sent: cell('call', action.url, action.model ? `model: ${action.model}` : ''),
        outcome: response(action.status, action.understood ? '' : `hash ${action.digest}`),
      }
    default:
      // A later release may list other kinds.
      return { title: 'Action', sent: cell('call', 'action', action) }
  }
}
