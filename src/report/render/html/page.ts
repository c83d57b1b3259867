import { createHash } from 'node:crypto'
import { oneLine } from '../spell.ts'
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
