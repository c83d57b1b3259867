// The changes in what a Report says of the whole run: its actions and its totals.

import type { Pair } from '../../core/align.ts'
import { canonicalJson, type JsonObject, keysOfBoth } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { Action, Report } from '../schema/report.ts'
import { totalsOf } from '../schema/usage.ts'
import { callIdPattern, withoutIds } from './behaviour.ts'
import type { LocalChange } from './change.ts'
import { brief, diffCounters, diffValues, type Strictness } from './diff-values.ts'
import { pairByKeys } from './pairing.ts'

/** Only a Report of recorded traffic, which has a `role`, can list more than the tools that the provider ran. */
const seesTraffic = (report: Report) => report.role !== undefined

export interface ListedAction {
  action: Action
  index: number
  /** The members that count. */
  content: JsonObject
}

/** Actions have no order, so equal ones pair up first, and then those with the same name or URL. */
export function alignActions(a: Report | undefined, b: Report | undefined): Pair<ListedAction>[] {
  const reports = [a, b].filter((report) => report !== undefined)
  if (reports.every((report) => !report.actions)) return []
  const ids = callIdPattern(reports)
  const [before = [], after = []] = [a, b].map((report) =>
    report?.actions
      ?.map((action, index) => ({ action, index, content: withoutIds(comparableAction(action), ids) }))
      .filter(({ action }) => action.kind === 'provider_tool' || reports.every(seesTraffic)),
  )
  return pairByKeys<ListedAction>(before, after, [
    ({ action, content }) => canonicalJson([content, 'usage' in action && action.usage]),
    ({ content }) => canonicalJson(content),
    ({ action }) => actionTitle(action),
  ])
}

export function diffActions(a: Report, b: Report, strictness: Strictness): LocalChange[] {
  return alignActions(a, b).flatMap(([x, y]): LocalChange[] => {
    const { action, index, content } = y ?? x
    const [title, where] = [actionTitle(action), `actions[${index}]`]
    if (!x || !y) {
      const verb = x ? 'removed' : 'added'
      const summary = `${title}${'args' in action ? `(${brief(action.args)})` : ''} was ${verb}`
      return [{ kind: `action_${verb}`, where, before: x ? content : null, after: x ? null : content, summary }]
    }
    const [usedBefore = null, used = null] = [x, y].map((it) => ('usage' in it.action ? it.action.usage : null))
    const scope = ` of ${excerpt('url' in action ? action.url : '')}`
    return [
      ...keysOfBoth(x.content, content).flatMap((key) => {
        const subject = `${title}: ${ACTION_MEMBERS[key] ?? key}`
        return diffValues('action', ['actions', index, key], subject, x.content[key], content[key])
      }),
      ...diffCounters(`${where}.usage`, scope, usedBefore, used, strictness),
    ]
  })
}

const ACTION_MEMBERS: Record<string, string> = { args: 'argument', ok: 'success', digest: 'answer' }

/** Embeddings differ a little on every call, and a compacted history is encrypted, so their digests do not count. */
function comparableAction(action: Action): JsonObject {
  if (action.kind !== 'model_call') return action
  const { usage, digest, ...rest } = action
  return action.understood ? rest : { ...rest, digest }
}

function actionTitle(action: Action): string {
  switch (action.kind) {
    case 'provider_tool':
      return `The provider's tool ${excerpt(action.name)}`
    case 'wrapped_tool':
      return `The wrapped tool ${excerpt(action.name)}`
    case 'mcp_call':
      return `The MCP tool ${excerpt(action.name)} of ${excerpt(action.server)}`
    case 'http':
      return `The request ${excerpt(`${action.method} ${action.url}`, 120)}`
    case 'model_call':
      return `The model call to ${excerpt(action.url, 120)}${action.understood ? '' : ' (not understood)'}`
    default:
      return 'An action'
  }
}

/** Totals that are the sum of their Report's parts say nothing new, and hold what is no change, such as a title's length. */
export function diffTotals(first: Report, second: Report, strictness: Strictness): LocalChange[] {
  const [a, b] = [first.totals, second.totals]
  if (!a || !b || seesTraffic(first) !== seesTraffic(second)) return []
  if (canonicalJson([a, b]) === canonicalJson([first, second].map(totalsOf))) return []
  const counts = (key: 'model_calls' | 'tool_calls', subject: string) =>
    diffValues('totals', ['totals', key], subject, a[key], b[key])
  return [
    ...counts('model_calls', 'The number of model calls'),
    ...counts('tool_calls', 'The number of tool calls'),
    ...diffCounters('totals.usage', ' of the whole run', a.usage, b.usage, strictness),
  ]
}
