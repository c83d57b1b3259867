// The frame of a self-contained HTML page, and the pieces that both pages are made of.
import { createHash } from 'node:crypto'
import { plural } from '../../../core/text/printable.ts'
import { formatCount, manyLines, oneLine } from '../format.ts'
import { type Content, h, renderToString } from './element.ts'
import { SCRIPT } from './script.ts'
import { STYLES } from './styles.ts'

const allowed = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`

/** Text is escaped as it is rendered. Should that ever fail, the browser still runs and fetches nothing else. */
const POLICY = `default-src 'none'; style-src ${allowed(STYLES)}; script-src ${allowed(SCRIPT)}; base-uri 'none'; form-action 'none'`

interface Page {
  title: string
  subtitle: Content
  /** What the keys j and k move between. */
  stop: string
  /** Whether the key f has anywhere to go. */
  hasFailures?: boolean
}

export function page({ title, subtitle, stop, hasFailures }: Page, ...content: Content[]): string {
  const key = (name: string) => h('kbd', null, name)
  const head = h(
    'head',
    null,
    h('meta', { charset: 'utf-8' }),
    h('meta', { 'http-equiv': 'Content-Security-Policy', content: POLICY }),
    h('meta', { name: 'viewport', content: 'width=device-width, initial-scale=1' }),
    h('title', null, `${oneLine(title)} · respool`),
    h('style', { dangerouslySetInnerHTML: { __html: STYLES } }),
  )
  const header = h(
    'header',
    null,
    h('div', null, h('h1', null, oneLine(title)), h('p', null, subtitle)),
    h(
      'div',
      { class: 'keys' },
      h('span', null, key('j'), key('k'), ` next and previous ${stop}`),
      hasFailures && h('span', null, key('f'), ' next failure'),
      h('button', { id: 'toggle', type: 'button', hidden: true, 'aria-pressed': 'false' }, 'Expand all ', key('e')),
    ),
  )
  const script = h('script', { dangerouslySetInnerHTML: { __html: SCRIPT } })
  const body = h('body', null, header, h('main', null, ...content), script)
  return `<!doctype html>\n${renderToString(h('html', { lang: 'en' }, head, body))}`
}

/** What makes an element a place where the keys j and k stop. */
export const STOP = { 'data-stop': true, tabIndex: -1 }

/** What makes an element a place where the key f stops. */
export const FAILURE = { 'data-failure': true, tabIndex: -1 }

/** Once it is open, its label gives way to a thin bar that closes it again. */
export const fold = (summary: Content, ...content: Content[]) =>
  h('details', { class: 'fold' }, h('summary', null, h('span', null, summary)), ...content)

export const link = (id: string, ...content: Content[]) => h('a', { class: 'link', href: `#${id}` }, ...content)

export const badge = (kind: string, text = kind) => h('span', { class: `badge ${kind}` }, text)

export const aside = (...content: Content[]) => h('span', { class: 'aside' }, ...content)

interface Section {
  id: string
  name: string
  open: boolean
  mark?: Content
  remark?: Content
}

/** A card that folds, and whose name stays in view while any of it is. */
export function section({ id, name, open, mark, remark }: Section, ...content: Content[]) {
  const heading = h('h2', { title: oneLine(name) }, h('bdi', null, oneLine(name)))
  const summary = h('summary', null, mark, heading, aside(remark))
  return h('details', { id, class: 'card run', open, tabIndex: -1 }, summary, ...content)
}

const SHOWN_ITEMS = 8

/** A list whose items are in order of importance, with all but the first few folded. */
export function shortList(items: Content[], noun: string) {
  const list = (some: Content[]) => some.length > 0 && h('ul', { class: 'list' }, some)
  const more = items.slice(SHOWN_ITEMS)
  return [list(items.slice(0, SHOWN_ITEMS)), more.length > 0 && fold(plural(more.length, `more ${noun}`), list(more))]
}

export const label = (role: string, text: string, remark?: Content) =>
  h('div', { class: `label ${role}` }, oneLine(text), remark)

export function tiles(items: { label: string; value: Content }[]) {
  const tile = (item: (typeof items)[number]) => h('div', null, h('dt', null, item.label), h('dd', null, item.value))
  return h('dl', { class: 'tiles' }, items.map(tile))
}

/** A fold must hide more than its label takes up, so a few lines over this are shown too. */
const [SHOWN_LINES, SPARE_LINES] = [10, 3]

/** The lines that stay in view, and those to fold. */
export function splitLines<Line>(lines: Line[]): [shown: Line[], folded: Line[]] {
  return lines.length > SHOWN_LINES + SPARE_LINES
    ? [lines.slice(0, SHOWN_LINES), lines.slice(SHOWN_LINES)]
    : [lines, []]
}

/** A text with its middle folded, if it is much longer than the `kept` characters at each end. */
export function shortened(text: string, kept = 300): Content {
  if (text.length < kept * 4) return text
  // A cut must not fall inside a surrogate pair.
  const cutAt = (at: number) => at + Number(/[\udc00-\udfff]/.test(text.charAt(at)))
  const [from, to] = [cutAt(kept), cutAt(text.length - kept)]
  return [text.slice(0, from), fold(`${formatCount(to - from)} more characters`, text.slice(from, to)), text.slice(to)]
}

/** All of a text, with anything past its start folded. */
export function longText(role: string, source: string) {
  const text = manyLines(source).replace(/\n$/, '')
  const [shown, folded] = splitLines(text.split('\n'))
  const block = (content: Content) => h('div', { class: `text ${role}` }, content)
  if (!text) return null
  return [
    block(shortened(shown.join('\n'), 600)),
    folded.length > 0 && fold(plural(folded.length, 'more line'), block(folded.join('\n'))),
  ]
}
