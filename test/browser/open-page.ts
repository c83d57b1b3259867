import { pathToFileURL } from 'node:url'
import { afterAll, onTestFinished } from 'vitest'
import { calling, recordRun } from '../support/record-script.ts'
import { sampleProject } from '../support/respool.ts'
import { launchChromium } from './chromium.ts'

const browser = await launchChromium()
afterAll(() => browser.close())

export const DIFF = ['diff', 'a.yaml', 'b.yaml', '--format', 'html']
export const SHOW = ['show', 'a.yaml', '--html']

/** Opens what a command prints. `noise` gathers every other request, and every complaint of the browser's. */
export async function open(project, args, { hash = '', ...options } = {}) {
  project.write('page.html', (await project.respool(args)).stdout)
  const url = pathToFileURL(project.path('page.html')).href
  const page = await browser.newPage(options)
  onTestFinished(() => page.close())
  const noise = []
  page.on('request', (request) => request.url() !== url && noise.push(request.url()))
  page.on('console', (message) => noise.push(message.text()))
  page.on('pageerror', (error) => noise.push(error.message))
  await page.goto(url + hash)
  return { page, noise }
}

/** A run that reads a file in each turn, from another folder at the turns in `moved`. */
export const reading = (turns, moved = []) => [
  ...Array.from({ length: turns - 1 }, (_, i) => ({
    ...calling('read', { path: `${moved.includes(i + 1) ? 'lib' : 'src'}/file${i + 1}.js` }, `Reading ${i + 1}.`),
    usage: { prompt_tokens: 100 * (i + 1), completion_tokens: 0 },
  })),
  'Done.',
]

/** Two such runs, which differ at the turns in `changed`. */
export async function twoRuns(turns, changed) {
  const project = sampleProject()
  await recordRun(project.path('a.yaml'), reading(turns), { delayMs: turns < 10 ? 2 : 0 })
  await recordRun(project.path('b.yaml'), reading(turns, changed))
  return project
}

export const focused = (page) => page.evaluate(() => document.activeElement.textContent)
export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth)

/** Whether the start of an element is on screen, with nothing over it. */
export const isInView = (locator) =>
  locator.evaluate((element) => {
    const { x, y } = element.getClientRects()[0] ?? { x: -9, y: -9 }
    return element.contains(document.elementFromPoint(x + 4, y + 4))
  })
