import { excerpt, plural } from '../../../core/text/printable.ts'
import { type LinePair, lineDiff, type Segment, visible } from '../../../core/text/word-diff.ts'
import { manyLines, oneLine } from '../format.ts'
import { type Aligned, type Block, type Cell, cellText, type Row } from '../side-by-side.ts'
import { type Content, h } from './element.ts'
import { markdown } from './markdown.ts'
import { aside, badge, fold, label, longText, STOP, shortened, splitLines } from './page.ts'

/** Unchanged lines that stay in view on each side of a change. */
const CONTEXT = 2

const pair = (kind: string, before: Content, after: Content) =>
  h('div', { class: `pair ${kind}` }, before || h('div', { class: 'gap' }), after || h('div', { class: 'gap' }))

/** The ids of the rows and blocks that something links to. */
export type Targets = Map<Row | Block, string>

function targetAt(place: Row | Block, targets: Targets) {
  const id = targets.get(place)
  return id && { id, tabIndex: -1 }
}

/** The names of the two columns. */
function sideNames([before, after]: [string, string]) {
  return pair('sides', h('div', { class: 'old' }, oneLine(before)), h('div', { class: 'new' }, oneLine(after)))
}

/** Two runs side by side, with their turns aligned and the unchanged ones folded. */
export function comparison(conversations: Aligned[], sides: [string, string], targets: Targets) {
  const views = conversations.map(({ title, remark, blocks }) => {
    if (title === undefined) return foldedBlocks(blocks, targets)
    const remarked = remark && aside(oneLine(remark))
    const heading = h('h3', null, title, remarked)
    if (!blocks.every((block) => block.same)) return [heading, foldedBlocks(blocks, targets)]
    return fold(
      [`${title}: no change`, remarked],
      heading,
      blocks.map((block) => blockView(block, targets)),
    )
  })
  return h('div', { class: 'comparison' }, sideNames(sides), views)
}

function foldedBlocks(blocks: Block[], targets: Targets) {
  const groups: Block[][] = []
  for (const [i, block] of blocks.entries()) {
    // The outcome stays in view even when it is the same, since that is worth knowing.
    if (block.same && blocks[i - 1]?.same && !block.facts) groups.at(-1)?.push(block)
    else groups.push([block])
  }
  return groups.map((group) => {
    const views = group.map((block) => blockView(block, targets))
    if (!group[0]?.same || group[0].facts) return views
    const calls = group.flatMap(({ rows }) => rows.flatMap(({ after }) => (after?.role === 'call' ? after.label : [])))
    const names = aside(excerpt([...new Set(calls)].join(', ')))
    return fold([plural(group.length, group[0].action ? 'unchanged action' : 'unchanged turn'), names], views)
  })
}

function blockView(block: Block, targets: Targets) {
  const { titles, facts, rows, same } = block
  const title = (side: 0 | 1, kind: string, verb: string) => {
    const [text, paired, figures] = [titles[side], titles[1 - side], facts?.[side]]
    return (
      text && h('div', { class: paired ? '' : kind }, text, !paired && badge(verb), figures && aside(oneLine(figures)))
    )
  }
  const alike = titles.every(Boolean) && facts?.[0] === facts?.[1]
  const head = pair(alike ? 'turn both' : 'turn', title(0, 'old', 'removed'), title(1, 'new', 'added'))
  const views = rows.map((row) => h('div', { class: 'row', ...targetAt(row, targets) }, rowView(row)))
  return h('section', { class: 'block', ...(!same && STOP), ...targetAt(block, targets) }, head, views)
}

function cellLabel({ role, label: name, call }: Cell) {
  return label(role, name, role === 'call' && call !== undefined && aside(`tool call ${call + 1}`))
}

function rowView({ before, after, same }: Row) {
  const whole = (kind: string, cell: Cell | undefined) => {
    if (!cell) return undefined
    const text = cellText(cell)
    return h(
      'div',
      { class: kind },
      cellLabel(cell),
      cell.role === 'assistant' ? markdown(text) : longText(cell.role, text),
    )
  }
  if (same) return pair('both', whole('', before), whole('', after))
  if (!before || !after) return pair('', whole('old', before), whole('new', after))
  const alike = before.label === after.label
  const named = (kind: string, cell: Cell) => h('div', { class: alike ? '' : kind }, cellLabel(cell))
  return [
    pair(alike ? 'both head' : 'head', named('old', before), named('new', after)),
    textDiff(after.role, cellText(before), cellText(after)),
  ]
}

/** Two texts as they were written, line beside line. All but the first few changed lines are folded. */
export function textDiff(role: string, before: string, after: string) {
  const lines = lineDiff(before, after)
  const views = lines.map((line, i) => lineView(line, i === 0, i === lines.length - 1))
  const [, folded] = splitLines(lines.filter((line) => !('common' in line)))
  const cut = folded[0] ? lines.indexOf(folded[0]) : lines.length
  const rest = folded.length > 0 && fold(plural(folded.length, 'more changed line'), views.slice(cut))
  return h('div', { class: `text ${role} lines` }, views.slice(0, cut), rest)
}

function lineView(line: LinePair, first: boolean, last: boolean) {
  if (!('common' in line)) return pair('', words('old', 'del', line.before), words('new', 'ins', line.after))
  const both = (lines: string[]) => {
    const side = () =>
      h(
        'div',
        null,
        lines.map((text) => shortened(manyLines(`${text}\n`))),
      )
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
    const text = shortened(visible(segment, i === segments.length - 1, false), 150)
    return segment.changed ? h(tag, null, text) : text
  })
  return shown && h('div', { class: kind }, shown)
}
