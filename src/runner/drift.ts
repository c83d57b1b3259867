// Compares a live run with its golden. A model never words two runs alike, so only some kinds of difference fail.
//
// The two runs may also have hidden the same thing differently. A fixture held the day of recording, say, or the model
// came to two folders in another order:
//
//   golden   refund({ "ordered": "{{today}}" })      the cassette's request had    "Ordered on {{today}}"
//   live     refund({ "ordered": "2031-05-06" })     this run's request has        "Ordered on 2031-05-06"
//
// So the cassette's requests are read against this run's, as on replay. That tells what each placeholder of the golden
// stands for now, and the golden is then hidden again as this run would have hidden it.
import { readCassetteIfSound } from '../cassette/file.ts'
import { exchangesOf, type Recording } from '../cassette/log.ts'
import { excerpt } from '../core/text/printable.ts'
import { compareRequests } from '../engine/explain/mismatches.ts'
import { nearestTo } from '../engine/explain/nearest.ts'
import type { HttpRequest } from '../engine/match/live-request.ts'
import { Matcher } from '../engine/match/matcher.ts'
import { Queue } from '../engine/match/queue.ts'
import type { Session } from '../engine/session.ts'
import { type Change, formatChanges } from '../report/diff/change.ts'
import { diffPrompts, type PromptEdit } from '../report/diff/diff-prompts.ts'
import { diffReports } from '../report/diff/diff-reports.ts'
import { type FailKind, kindOfChange, kindsOfEdit } from '../report/diff/fail-kinds.ts'
import type { Report } from '../report/schema/report.ts'
import { Bindings } from '../values/bindings.ts'
import type { Finder } from '../values/edit/edits.ts'
import { rewriteReport, withPlaceholders } from './own-report.ts'

const DEFAULT_KINDS: FailKind[] = ['status', 'tools', 'output']

/** The differences, for a terminal. Each text is empty if there are none. */
export interface Drift {
  failing: string
  others: string
}

/** `report` is that of the live `session`, as a golden would store it. */
export function driftFrom(golden: Report, report: Report, session: Session, failOn = DEFAULT_KINDS): Drift {
  const recorded = readCassetteIfSound(session.path)
  const live = session.redacted()
  const changeFails = (change: Change) => failOn.includes(isWording(change, report) ? 'text' : kindOfChange(change))
  const editFails = (edit: PromptEdit) => kindsOfEdit(edit).some((kind) => failOn.includes(kind))

  const translated = recorded
    ? rewriteReport(golden, otherwiseBound(bindingsNow(recorded, session), live.bindings))
    : golden
  const changes = diffReports(withPlaceholders(translated, live.bindings), withPlaceholders(report, live.bindings))
  const edits = recorded ? diffPrompts(recorded, live.recording, (text) => session.scrub(text)) : []

  const listed = (fails: boolean) => {
    const lines = edits.filter((edit) => editFails(edit) === fails).map(formatEdit)
    lines.push(formatChanges(changes.filter((change) => changeFails(change) === fails)))
    return session.scrub(lines.filter(Boolean).join('\n'))
  }
  return { failing: listed(true), others: listed(false) }
}

const formatEdit = ({ summary, before, after }: PromptEdit) =>
  `~ ${excerpt(summary, 120)}${before && after ? `: "${excerpt(before)}" → "${excerpt(after)}"` : ''}`

/** A sub-agent's answer comes back as a tool's result, and no image is drawn twice alike. Both are a model's wording. */
function isWording({ kind, where }: Change, report: Report): boolean {
  if (kind === 'action') return where.endsWith('.digest')
  const [, conversation, call] = /^(?:conversations\[(\d+)\]\.)?tool_calls\[(\d+)\]\.output/.exec(where) ?? []
  return (report.conversations ?? []).some(
    ({ started_by: start }) => start?.tool_call === Number(call) && start.conversation?.toString() === conversation,
  )
}

/** Fills the placeholders that stand for one text in `recorded`, and for another or none in `live`. */
const otherwiseBound =
  (recorded: Bindings, live: Bindings): Finder =>
  (...where) => {
    const own = live.fillBound(...where)
    return recorded
      .fillBound(...where)
      .filter(({ start, text }) => !own.some((it) => it.start === start && it.text() === text()))
  }

/** What the placeholders of a recording stand for in a live run. */
function bindingsNow(recorded: Recording, session: Session): Bindings {
  const matcher = new Matcher(new Bindings(session.values, recorded.variables))
  const queue = new Queue(exchangesOf(recorded))
  if (Object.keys(recorded.variables).length === 0) return matcher.bindings
  for (const { request } of session.liveExchanges) {
    const { method, url, headers = {} } = request
    const live: HttpRequest = { kind: 'http', method, url, headers: () => headers, read: () => request }
    const nearest = nearestTo(live, queue, matcher)
    if (!nearest) continue
    queue.takeAt(nearest.index)
    // Comparing binds the placeholders of every part that is the same.
    compareRequests(nearest.exchange.request, live, matcher)
  }
  return matcher.bindings
}
