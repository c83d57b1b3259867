// The frame of a self-contained HTML page, and the pieces that both pages are made of.
import { createHash } from 'node:crypto'
import { plural } from '../../../core/text/printable.ts'
import { manyLines, oneLine } from '../format.ts'
import { type Content, h, renderToString } from './element.ts'
import { STYLES } from './styles.ts'

/** Only a convenience: every fold is a `details` element, which works without it. */
const SCRIPT = `
const toggle = document.getElementById('toggle')
toggle.hidden = false
toggle.onclick = () => {
  const open = toggle.ariaPressed !== 'true'
  toggle.ariaPressed = open
  for (const fold of document.querySelectorAll('details.fold')) fold.open = open
}
function step(by) {
  const stops = [...document.querySelectorAll('[data-stop]')]
  const here = document.activeElement.closest('[data-stop]') ?? document.activeElement
  const isPast = (stop) => here.compareDocumentPosition(stop) & (by > 0 ? 4 : 2)
  const stop = by > 0 ? stops.find(isPast) : stops.findLast(isPast)
  if (!stop) return
  for (let fold = stop; (fold = fold.parentElement.closest('details')); ) fold.open = true
  stop.focus({ preventScroll: true })
  stop.scrollIntoView()
}
addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return
  if (event.key === 'j') step(1)
  if (event.key === 'k') step(-1)
  if (event.key === 'e') toggle.click()
})
`

const allowed = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`

/** Text is escaped as it is rendered. Should that ever fail, the browser still runs and fetches nothing else. */
const POLICY = `default-src 'none'; style-src ${allowed(STYLES)}; script-src ${allowed(SCRIPT)}; base-uri 'none'; form-action 'none'`

interface Page {
  title: string
  subtitle: Content
  /** What the keys j and k move between. */
  stop: string
}

export function page({ title, subtitle, stop }: Page, ...content: Content[]): string {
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
      h('button', { id: 'toggle', type: 'button', hidden: true, 'aria-pressed': 'false' }, 'Expand all ', key('e')),
    ),
  )
  const script = h('script', { dangerouslySetInnerHTML: { __html: SCRIPT } })
  const body = h('body', null, header, h('main', null, ...content), script)
  return `<!doctype html>\n${renderToString(h('html', { lang: 'en' }, head, body))}`
}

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
