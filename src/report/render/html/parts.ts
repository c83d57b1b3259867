// The pieces that both pages are made of.

import { plural } from '../../../core/text/printable.ts'
import { manyLines, oneLine } from '../spell.ts'
import { type Content, h } from './element.ts'

/** What makes an element a place where the keys j and k stop. */
export const STOP = { 'data-stop': true, tabIndex: -1 }

export const fold = (summary: Content, ...content: Content[]) =>
  h('details', { class: 'fold' }, h('summary', null, summary), ...content)

export const label = (role: string, text: string) => h('div', { class: `label ${role}` }, oneLine(text))

export function tiles(items: { label: string; value: Content }[]) {
  const tile = (item: (typeof items)[number]) => h('div', null, h('dt', null, item.label), h('dd', null, item.value))
  return h('dl', { class: 'tiles' }, items.map(tile))
}

const [SHOWN_LINES, SHOWN_CHARACTERS] = [10, 1200]

/** All of a text, with anything past its start folded. */
export function longText(role: string, source: string) {
  const text = manyLines(source).replace(/\n$/, '')
  const block = (part: string) => h('div', { class: `text ${role}` }, part)
  const lines = text.split('\n', SHOWN_LINES + 4)
  const end = Math.min(lines.slice(0, SHOWN_LINES).join('\n').length, SHOWN_CHARACTERS)
  const fits = lines.length < SHOWN_LINES + 4 && text.length < SHOWN_CHARACTERS * 1.5
  if (fits) return text ? block(text) : null
  // The cut must not fall inside a surrogate pair.
  const cut = end + Number(/[\udc00-\udfff]/.test(text.charAt(end)))
  const rest = text.slice(cut).replace(/^\n/, '')
  const size =
    end < SHOWN_CHARACTERS ? plural(rest.split('\n').length, 'more line') : plural(rest.length, 'more character')
  return [block(text.slice(0, cut)), fold(size, block(rest))]
}
