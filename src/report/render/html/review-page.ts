import { plural } from '../../../core/text/printable.ts'
import type { Change } from '../../diff/change.ts'
import { oneLine } from '../format.ts'
import { headline, notable, outline, type Review, type RunReview, totalsRows } from '../review.ts'
import { comparison } from './comparison.ts'
import { h } from './element.ts'
import { fold, page, tiles } from './page.ts'

/** Runs and changes are in order of importance, so these many from the top start in view. */
const [OPEN_RUNS, SHOWN_CHANGES] = [10, 8]

export function reviewPage(review: Review): string {
  const { title, sides, runs, totals } = review
  const figures = totalsRows(totals.before, totals.after).map(({ label, before, after, change }) => {
    const old = before !== after && h('span', { class: 'was' }, `${before} → `)
    return { label, value: [old, after, change && h('span', { class: 'aside' }, change)] }
  })
  const listed = runs.length === 1 ? runs : notable(review)
  const shown = new Set(listed)
  const quiet = runs.filter((run) => !shown.has(run)).map((run) => h('li', null, oneLine(run.name)))
  return page(
    { title, subtitle: headline(review), stop: 'change' },
    tiles(figures),
    listed.map((run, i) => runView(run, sides, i < OPEN_RUNS, runs.length === 1)),
    quiet.length > 0 &&
      h('div', { class: 'card' }, fold(plural(quiet.length, 'unchanged run'), h('ul', { class: 'list' }, quiet))),
  )
}

function runView(run: RunReview, sides: Review['sides'], open: boolean, alone: boolean) {
  const { name, state, problems, notes, changes, before, after } = run
  const oneSided = outline(run)
  const summary = h(
    'summary',
    null,
    h('span', { class: `badge ${state}` }, state),
    h('h2', null, oneLine(name)),
    h('span', { class: 'aside' }, changes.length > 0 ? plural(changes.length, 'change') : oneLine(oneSided ?? '')),
  )
  const remarks = [
    ...problems.map((text) => h('li', { class: 'problem' }, oneLine(text))),
    ...notes.map((text) => h('li', { class: 'note' }, oneLine(text))),
    ...changes.slice(0, SHOWN_CHANGES).map(changeView),
  ]
  const more = changes.slice(SHOWN_CHANGES)
  const compares = oneSided || changes.length > 0 || (alone && before && after)
  return h(
    'details',
    { class: 'card run', open: alone || (open && !oneSided) },
    summary,
    remarks.length > 0 && h('ul', { class: 'list' }, remarks),
    more.length > 0 && fold(plural(more.length, 'more change'), h('ul', { class: 'list' }, more.map(changeView))),
    compares && comparison(before, after, sides),
  )
}

function changeView({ kind, summary }: Change) {
  const verb = /_(added|removed)$/.exec(kind)?.[1] ?? 'changed'
  return h('li', { class: verb }, oneLine(summary))
}
