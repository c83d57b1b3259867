import { excerpt, plural } from '../../../core/text/printable.ts'
import type { Segment } from '../../../core/text/word-diff.ts'
import { type LinePair, lineDiff, visible } from '../../../core/text/word-diff.ts'
import type { Report } from '../../schema/report.ts'
import { manyLines, oneLine } from '../format.ts'
import { type Block, type Cell, cellText, type Row, sideBySide } from '../side-by-side.ts'
import { type Content, h } from './element.ts'
import { fold, label, longText, STOP } from './page.ts'

/** Unchanged lines that stay in view on each side of a change. */
const CONTEXT = 2

const pair = (kind: string, before: Content, after: Content) =>
  h('div', { class: `pair ${kind}` }, before || h('div', { class: 'gap' }), after || h('div', { class: 'gap' }))

/** Two runs side by side, with their turns aligned and the unchanged ones folded. */
export function comparison(before: Report | undefined, after: Report | undefined, sides: [string, string]) {
  const heading = (kind: string, name: string) => h('div', { class: kind }, oneLine(name))
  const conversations = sideBySide(before, after).map(({ prompt, blocks }) => {
    if (prompt === undefined) return foldedBlocks(blocks)
    const title = `Conversation “${excerpt(prompt, 100)}”`
    if (blocks.every((block) => block.same)) return fold(`${title} is unchanged`, blocks.map(blockView))
    return [h('h3', null, title), foldedBlocks(blocks)]
  })
  return h(
    'div',
    { class: 'comparison' },
    pair('sides', heading('old', sides[0]), heading('new', sides[1])),
    conversations,
  )
}

function foldedBlocks(blocks: Block[]) {
  const groups: Block[][] = []
  for (const [i, block] of blocks.entries()) {
    // The outcome stays in view even when it is the same, since that is worth knowing.
    if (block.same && blocks[i - 1]?.same && i < blocks.length - 1) groups.at(-1)?.push(block)
    else groups.push([block])
  }
  return groups.map((group) => {
    if (!group[0]?.same || group === groups.at(-1)) return group.map(blockView)
    const calls = group.flatMap(({ rows }) => rows.flatMap(({ after }) => (after?.role === 'call' ? after.label : [])))
    const names = h('span', { class: 'aside' }, excerpt([...new Set(calls)].join(', ')))
    return fold([plural(group.length, 'unchanged turn'), names], group.map(blockView))
  })
}

function blockView({ titles: [before, after], rows, same }: Block) {
  const title = (text: string | undefined, other: string | undefined, kind: string, verb: string) =>
    text &&
    (other ? h('div', null, text) : h('div', { class: kind }, text, h('span', { class: `badge ${verb}` }, verb)))
  const head = pair(
    before && after ? 'turn both' : 'turn',
    title(before, after, 'old', 'removed'),
    title(after, before, 'new', 'added'),
  )
  return h('section', { class: 'block', ...(!same && STOP) }, head, rows.map(rowView))
}

function rowView({ before, after, same }: Row) {
  const whole = (kind: string, cell: Cell | undefined) =>
    cell && h('div', { class: kind }, label(cell.role, cell.label), longText(cell.role, cellText(cell)))
  if (same) return pair('both', whole('', before), whole('', after))
  if (!before || !after) return pair('', whole('old', before), whole('new', after))
  const alike = before.label === after.label
  const named = (kind: string, cell: Cell) => h('div', { class: alike ? '' : kind }, label(cell.role, cell.label))
  const lines = lineDiff(cellText(before), cellText(after))
  return [
    pair(alike ? 'both head' : 'head', named('old', before), named('new', after)),
    h(
      'div',
      { class: `text ${after.role} lines` },
      lines.map((line, i) => lineView(line, i === 0, i === lines.length - 1)),
    ),
  ]
}

function lineView(line: LinePair, first: boolean, last: boolean) {
  if (!('common' in line)) return pair('', words('old', 'del', line.before), words('new', 'ins', line.after))
  const both = (lines: string[]) => {
    const side = () => h('div', null, manyLines(`${lines.join('\n')}\n`))
    return lines.length > 0 && pair('both', side(), side())
  }
  const { common } = line
  const [from, to] = [first ? 0 : CONTEXT, common.length - (last ? 0 : CONTEXT)]
  if (to - from < 4) return both(common)
  const hidden = fold(plural(to - from, 'unchanged line'), both(common.slice(from, to)))
  return [both(common.slice(0, from)), hidden, both(common.slice(to))]
}

function words(kind: string, tag: 'del' | 'ins', segments: Segment[] | undefined) {
  const shown = segments?.map((segment, i) => {
    const text = visible(segment, i === segments.length - 1, false)
    return segment.changed ? h(tag, null, text) : text
  })
  return shown && h('div', { class: kind }, shown)
}
