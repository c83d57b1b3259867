// The script of both pages: the keys, and keeping the reader's place. Every fold is a `details` element and every link
// a fragment, so a page can be read without it.
export const SCRIPT = `
const all = (selector) => [...document.querySelectorAll(selector)]
const folds = all('details')
const openAtFirst = folds.map((fold) => fold.open)
const toggle = document.getElementById('toggle')

// Where a jump puts its target: just below the headings that stay in view.
const readingLine = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop)

// The element itself, or else the closed fold that hides it.
const shownAs = (element) => (element.checkVisibility() ? element : shownAs(element.parentElement))
const topOf = (element) => shownAs(element).getBoundingClientRect().top

// What has the focus, unless the reader has scrolled away from it. A summary may be pinned, so its fold stands for it.
function focusOnScreen() {
  const focused = document.activeElement
  const place = focused.matches('summary') ? focused.parentElement : focused
  return place.closest('main') && topOf(place) >= 0 && topOf(place) < innerHeight ? focused : undefined
}

function reveal(target) {
  for (let fold = target?.closest('details'); fold; fold = fold.parentElement.closest('details')) fold.open = true
}

function goTo(target) {
  if (!target) return
  reveal(target)
  target.focus({ preventScroll: true })
  target.scrollIntoView()
}

function step(selector, forwards) {
  const from = focusOnScreen()
  const follows = (a, b) => b.compareDocumentPosition(a) & Node.DOCUMENT_POSITION_FOLLOWING
  const isAhead = (stop) => (from ? follows(stop, from) : topOf(stop) > readingLine + 1)
  const isBehind = (stop) => (from ? follows(from, stop) : topOf(stop) < readingLine - 1)
  goTo(forwards ? all(selector).find(isAhead) : all(selector).findLast(isBehind))
}

toggle.hidden = false
toggle.onclick = () => {
  const startsInView = (it) => it.checkVisibility() && topOf(it) >= readingLine - 1
  const pieces = all('main :is(.card, .block, .entry, .pair:not(.sides), .fold, li)')
  const next = pieces.find(startsInView)
  const reading = next && topOf(next) < innerHeight ? next : pieces.findLast((it) => it.checkVisibility() && topOf(it) < readingLine)
  const anchor = focusOnScreen() ?? (scrollY > 0 ? reading : undefined)
  const top = anchor && topOf(anchor)
  const expand = toggle.ariaPressed !== 'true'
  toggle.ariaPressed = expand
  folds.forEach((fold, i) => (fold.open = expand || openAtFirst[i]))
  if (anchor) scrollBy(0, topOf(anchor) - (anchor.checkVisibility() ? top : Math.max(top, readingLine)))
}

const KEYS = {
  j: () => step('[data-stop]', true),
  k: () => step('[data-stop]', false),
  f: () => step('[data-failure]', true),
  F: () => step('[data-failure]', false),
  e: () => toggle.click(),
}
addEventListener('keydown', (event) => event.ctrlKey || event.metaKey || event.altKey || KEYS[event.key]?.())

const targetOf = (hash) => document.getElementById(hash.slice(1))

// The browser then follows the link as usual, so Back returns to it.
addEventListener('click', (event) => reveal(targetOf(event.target.closest('a')?.getAttribute('href') ?? '')))

// A browser forgets on a reload which folds were open, and so would come back to another place.
const isReturn = performance.getEntriesByType('navigation')[0].type !== 'navigate'
if (!isReturn) goTo(targetOf(location.hash))
addEventListener('pagehide', () => {
  sessionStorage[location.pathname] = JSON.stringify([folds.map((fold) => fold.open), toggle.ariaPressed, scrollY])
})
const [open, pressed, y] = JSON.parse((isReturn && sessionStorage[location.pathname]) || '[]')
if (open?.length === folds.length) {
  folds.forEach((fold, i) => (fold.open = open[i]))
  toggle.ariaPressed = pressed
  scrollTo(0, y)
}
`
