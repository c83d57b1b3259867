import { expect, test } from 'vitest'
import { calling, recordRun } from '../support/record-script.ts'
import { sampleProject } from '../support/respool.ts'
import { DIFF, focused, isInView, open, SHOW, twoRuns } from './open-page.ts'

/** Recorded by the first test that needs it. */
let cassette = ''

/** A run of 60 turns of different heights, each with folds. */
async function longRun(options = {}) {
  const project = sampleProject()
  const output = (turn) => Array.from({ length: 20 + turn }, (_, i) => `line ${i + 1}`).join('\n')
  const script = Array.from({ length: 59 }, (_, i) => calling('read', { output: output(i) }))
  if (cassette) project.write('a.yaml', cassette)
  else await recordRun(project.path('a.yaml'), [...script, 'The last word.'])
  cassette = project.read('a.yaml')
  const { page, noise } = await open(project, SHOW, options)
  const turn = (number) => page.locator(`#model-call-${number}`)
  const topOf = async (number) => Math.round((await turn(number).boundingBox()).y)
  const scrollTo = (number, top) =>
    turn(number).evaluate((it, y) => scrollBy(0, it.getBoundingClientRect().top - y), top)
  return { page, noise, turn, topOf, scrollTo }
}

test('j and k go on from what is on screen', async () => {
  const { page, scrollTo } = await longRun()
  await page.keyboard.press('j')
  await scrollTo(40, -50)
  await page.keyboard.press('j')
  expect(await focused(page)).toMatch(/^Turn 41/)
  await scrollTo(20, -50)
  await page.keyboard.press('k')
  expect(await focused(page)).toMatch(/^Turn 20/)
  await page.keyboard.press('k')
  expect(await focused(page)).toMatch(/^Turn 19/)
  // The conversation's name is always on screen, and says nothing of where the reader is.
  await page.locator('.run > summary').evaluate((it) => it.focus({ preventScroll: true }))
  await page.keyboard.press('j')
  expect(await focused(page)).toMatch(/^Turn 20/)
})

test('expanding all, and folding again, keep the place', async () => {
  const { page, noise, topOf, scrollTo } = await longRun()
  await scrollTo(30, 90)
  await page.keyboard.press('e')
  expect([await page.locator('details:not([open])').count(), await topOf(30)]).toEqual([0, 90])
  await scrollTo(45, 90)
  await page.keyboard.press('e')
  expect([await page.locator('.fold[open]').count(), await topOf(45), noise]).toEqual([0, 90, []])
})

test('expanding all opens a closed run too', async () => {
  const { page } = await open(await twoRuns(4, [2]), DIFF)
  await page.locator('.run > summary').last().click()
  await page.getByRole('button', { name: 'Expand all' }).click()
  expect(await page.locator('details:not([open])').count()).toBe(0)
})

test('a reload keeps the folds and the place, even after a link', async () => {
  const { page, noise, turn, topOf, scrollTo } = await longRun({ hash: '#model-call-10' })
  await page.keyboard.press('e')
  await turn(3).locator('summary').first().click()
  await scrollTo(30, 123)
  await page.reload()
  expect([await page.locator('details:not([open])').count(), await topOf(30), noise]).toEqual([1, 123, []])
})

test('a link opens on its turn, and End on the last one', async () => {
  const { page, topOf } = await longRun({ hash: '#model-call-50' })
  expect([await focused(page), await topOf(50)]).toEqual([expect.stringMatching(/^Turn 50/), 80])
  await page.keyboard.press('Home')
  await page.waitForFunction(() => scrollY === 0)
  await page.keyboard.press('End')
  await page.waitForFunction(() => scrollY + innerHeight >= document.documentElement.scrollHeight - 1)
  expect(await isInView(page.getByText('The last word.'))).toBe(true)
})

test("a fold's label is gone once it is open, and it still closes", async () => {
  const { page, turn } = await longRun()
  const result = turn(1).locator('.entry.result')
  const label = result.getByText('10 more lines')
  await label.click()
  expect([await label.isVisible(), await result.getByText('line 20').isVisible()]).toEqual([false, true])
  await page.keyboard.press('Enter')
  expect([await label.isVisible(), await result.getByText('line 20').isVisible()]).toEqual([true, false])
})
