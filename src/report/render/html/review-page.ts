// The page of `respool diff` and `respool verify`: what the model is now told, an index of the runs, and then each run.
import { jsonEqual } from '../../../core/json/values.ts'
import { plural } from '../../../core/text/printable.ts'
import type { Change } from '../../diff/change.ts'
import { figureRows } from '../figures.ts'
import { oneLine } from '../format.ts'
import {
  type ChangeGroup,
  headline,
  isAllGrouped,
  notable,
  outline,
  type Review,
  type ReviewTotals,
  type RunReview,
  type SharedEdit,
} from '../review.ts'
import { type Aligned, placeOf, sideBySide } from '../side-by-side.ts'
import { comparison, type Targets, textDiff } from './comparison.ts'
import { type Content, h } from './element.ts'
import { aside, badge, fold, link, page, STOP, section, shortList, tiles } from './page.ts'

/** Runs are in order of importance, so this many from the top start open. */
const OPEN_RUNS = 10

/** A run that has a card of its own. */
interface ShownRun {
  run: RunReview
  id: string
  /** Empty if there is nothing to compare. */
  conversations: Aligned[]
  targets: Targets
  /** For each change, the id of its place. */
  places: Map<Change, string>
}

export function reviewPage(review: Review, totals: ReviewTotals): string {
  const { title, sides, edits, groups, runs } = review
  const alone = runs.length === 1
  const ids = new Map(runs.map(({ name }, i) => [name, `run-${i + 1}`]))
  const idOf = (name: string) => ids.get(name) ?? ''
  const listed = new Set(alone ? runs : notable(review))
  const shown = [...listed].map((run) => shownRun(run, idOf(run.name), alone))
  const quiet = runs.filter((run) => !listed.has(run))
  // Runs that only share their changes would each show the same thing, so one of them stands for the rest.
  const firstOfGroups = new Set(groups.map((it) => it.runs[0]))
  const repeats = (run: RunReview) => isAllGrouped(review, run) && !firstOfGroups.has(run.name)
  const opened = new Set([...listed].filter((run) => alone || !(outline(run) || repeats(run))).slice(0, OPEN_RUNS))
  const editLinks = Map.groupBy(
    edits.flatMap(({ runs, summary }, i) => runs.map((name) => ({ name, id: editId(i), summary }))),
    ({ name }) => name,
  )
  const editsOf = ({ name }: RunReview) =>
    (editLinks.get(name) ?? []).map(({ id, summary }) => h('li', { class: 'told' }, link(id, oneLine(summary))))
  const subtitle = [headline(review), edits.length > 0 && !alone && aside(link('runs', 'Go to the runs'))]
  return page(
    { title, subtitle, stop: 'change' },
    edits.length > 0 &&
      section(
        { id: 'edits', name: 'What the model is now told', open: true, remark: plural(edits.length, 'edit') },
        edits.map((edit, i) => editView(edit, editId(i), !alone && runLinks(edit.runs, idOf))),
      ),
    runs.length > 1 && index(shown, quiet, idOf),
    groups.length > 0 &&
      section(
        { id: 'groups', name: 'Changes that runs share', open: true },
        groups.map((group) => groupView(group, shown, runLinks(group.runs, idOf))),
      ),
    figures(totals),
    shown.map((it) => runView(it, sides, opened.has(it.run), alone ? [] : editsOf(it.run))),
  )
}

function shownRun(run: RunReview, id: string, alone: boolean): ShownRun {
  const { changes, before, after } = run
  const compares = outline(run) || changes.length > 0 || (alone && before && after)
  const conversations = compares ? sideBySide(before, after) : []
  const targets: Targets = new Map()
  const placed = changes.map((change, i): [Change, string] => {
    const place = placeOf(change, conversations)
    if (!place) return [change, id]
    const target = targets.get(place) ?? `${id}-change-${i + 1}`
    targets.set(place, target)
    return [change, target]
  })
  return { run, id, conversations, targets, places: new Map(placed) }
}

function figures({ before, after }: ReviewTotals) {
  return tiles(
    figureRows(before, after).map(({ label, before, after, change }) => {
      const old = before !== after && h('span', { class: 'was' }, `${before} → `)
      return { label, value: [old, after, change && aside(change)] }
    }),
  )
}

const NAMED_RUNS = 5

function runLinks(names: string[], idOf: (name: string) => string) {
  const links = names.map((name) => link(idOf(name), oneLine(name)))
  const more = links.slice(NAMED_RUNS)
  return h(
    'div',
    { class: 'touched' },
    h('span', null, `In ${plural(names.length, 'run')}:`),
    links.slice(0, NAMED_RUNS),
    more.length > 0 && fold(plural(more.length, 'more run'), more),
  )
}

const editId = (index: number) => `edit-${index + 1}`

function editView({ kind, summary, before, after }: SharedEdit, id: string, runs: Content) {
  const role = kind === 'system' || kind === 'message' ? 'user' : 'setup'
  return h(
    'section',
    { id, class: 'block edit', ...STOP },
    h('h3', null, oneLine(summary)),
    textDiff(role, before, after),
    runs,
  )
}

/** Each change links to its place in the first run that has it. */
function groupView({ changes, runs }: ChangeGroup, shown: ShownRun[], links: Content) {
  const names = new Set(runs)
  const places = shown.filter(({ run }) => names.has(run.name)).flatMap((it) => [...it.places])
  const items = changes.map((change) => {
    const isIt = ({ kind, where, after }: Change) =>
      kind === change.kind && where === change.where && jsonEqual(after, change.after)
    return changeView(change, places.find(([it]) => isIt(it))?.[1] ?? '')
  })
  return h('section', { class: 'block', ...STOP }, shortList(items, 'change'), links)
}

function index(shown: ShownRun[], quiet: RunReview[], idOf: (name: string) => string) {
  const line = (run: RunReview, name: Content, attributes = {}) => {
    const worst = run.problems[0] ?? run.changes[0]?.summary ?? run.notes[0]
    return h('li', attributes, badge(run.state), name, aside(oneLine([sizeOf(run), worst].filter(Boolean).join(' · '))))
  }
  const list = (lines: Content[]) => lines.length > 0 && h('ul', { class: 'index' }, lines)
  // A run with no card of its own is found here.
  const unchanged = quiet.map((run) =>
    line(run, h('span', null, oneLine(run.name)), { id: idOf(run.name), tabIndex: -1 }),
  )
  return h(
    'nav',
    { id: 'runs', class: 'card', 'aria-label': 'Runs', tabIndex: -1 },
    h('h2', null, 'Runs'),
    list(shown.map(({ run, id }) => line(run, h('span', null, link(id, oneLine(run.name)))))),
    quiet.length > 0 && fold(plural(quiet.length, 'unchanged run'), list(unchanged)),
  )
}

function sizeOf(run: RunReview): string {
  const counts = Object.entries({ 'prompt edit': run.edits.length, change: run.changes.length })
  return outline(run) ?? counts.flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])).join(', ')
}

function runView(
  { run, id, conversations, targets, places }: ShownRun,
  sides: Review['sides'],
  open: boolean,
  edits: Content[],
) {
  const remarks = [
    ...run.problems.map((text) => h('li', { class: 'problem' }, oneLine(text))),
    ...run.notes.map((text) => h('li', { class: 'note' }, oneLine(text))),
  ]
  const changes = [...places].map(([change, place]) => changeView(change, place))
  return section(
    { id, name: run.name, open, mark: badge(run.state), remark: oneLine(sizeOf(run)) },
    remarks.length > 0 && h('ul', { class: 'list' }, remarks),
    shortList(edits, 'prompt edit'),
    shortList(changes, 'change'),
    conversations.length > 0 && comparison(conversations, sides, targets),
  )
}

function changeView({ kind, summary }: Change, place: string) {
  const verb = /_(added|removed)$/.exec(kind)?.[1] ?? 'changed'
  return h('li', { class: verb }, link(place, oneLine(summary)))
}
