import { expect, test } from 'vitest'
import { recordHostile } from '../support/hostile.ts'
import { sampleProject } from '../support/respool.ts'
import { DIFF, focused, open, overflows, SHOW, twoRuns } from './open-page.ts'

test('a diff puts the runs side by side, marks the words and folds the rest', async () => {
  const { page, noise } = await open(await twoRuns(6, [3]), DIFF)
  expect(await page.locator('del, ins').allTextContents()).toEqual(['src', 'lib'])
  const [left, right] = [await page.locator('del').boundingBox(), await page.locator('ins').boundingBox()]
  expect([left.y, left.x < right.x]).toEqual([right.y, true])
  expect(await page.getByText('2 unchanged turns').count()).toBe(2)
  expect(await page.getByText('Reading 1.').first().isVisible()).toBe(false)
  expect(noise).toEqual([])
})

test('the keyboard reaches every change and fold', async () => {
  const { page } = await open(await twoRuns(6, [2, 5]), DIFF)
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
    return focused(page)
  }
  expect(await press('j')).toMatch(/^Turn 2/)
  expect(await press('j', 'j')).toMatch(/^Turn 5/)
  expect(await press('k')).toMatch(/^Turn 2/)
  expect(await press('Tab', 'Enter')).toMatch(/^2 unchanged turns/)
  expect(await page.getByText('Reading 3.').first().isVisible()).toBe(true)
  await press('e')
  expect(await page.locator('details:not([open])').count()).toBe(0)
  await press('e')
  expect(await page.locator('.fold[open]').count()).toBe(0)
})

test('folds work without scripts', async () => {
  const { page } = await open(await twoRuns(3, [2]), DIFF, { javaScriptEnabled: false })
  await page.getByText('1 unchanged turn').click()
  expect(await page.getByText('Reading 1.').first().isVisible()).toBe(true)
  expect(await page.getByRole('button').count()).toBe(0)
})

test('a transcript plots the calls and the context, and its bars lead to their turns', async () => {
  const { page, noise } = await open(await twoRuns(4, []), SHOW)
  expect(await page.getByRole('figure', { name: 'Timeline' }).locator('title').allTextContents()).toEqual(
    [1, 2, 3, 4].map((call) => expect.stringMatching(new RegExp(`^Model call ${call}: .*first token \\d+ ms`))),
  )
  const bars = page.getByRole('img', { name: 'Context size' }).locator('a')
  const [first, third] = [await bars.nth(0).boundingBox(), await bars.nth(2).boundingBox()]
  expect(third.height / first.height).toBeCloseTo(3, 1)
  await bars.nth(2).click()
  expect(await focused(page)).toMatch(/^Turn 3.*src\/file3.js/)
  expect(noise).toEqual([])
})

test.each([[DIFF], [SHOW]])('hostile text stays text in %j, even on a phone', async (args) => {
  const project = sampleProject()
  await recordHostile(project.path('a.yaml'), 'one')
  await recordHostile(project.path('b.yaml'), 'two')
  const { page, noise } = await open(project, args, { viewport: { width: 360, height: 700 } })
  await page.keyboard.press('e')
  expect(await page.locator('main').textContent()).toContain('<script>window.pwned = 1</script>')
  expect(await page.locator('main :is(script, img, i, style, a:not([href^="#"]))').count()).toBe(0)
  expect([await page.evaluate(() => window.pwned), await overflows(page), noise]).toEqual([undefined, false, []])
})

test('the policy would stop a script that did get in', async () => {
  const { page, noise } = await open(sampleProject(), ['verify', '--format', 'html'])
  await page.evaluate(() =>
    document.body.append(Object.assign(document.createElement('script'), { text: 'window.pwned = 1' })),
  )
  expect(await page.evaluate(() => window.pwned)).toBeUndefined()
  await expect.poll(() => noise.join()).toMatch(/Content Security Policy/)
})

test('follows the light or dark setting', async () => {
  const { page } = await open(sampleProject(), ['show', 'cassettes/retry.yaml', '--html'])
  const isDark = async (colorScheme) => {
    await page.emulateMedia({ colorScheme })
    const { color, backgroundColor } = await page.evaluate(() => ({ ...getComputedStyle(document.body) }))
    return Number(/\d+/.exec(backgroundColor)) < Number(/\d+/.exec(color))
  }
  expect([await isDark('light'), await isDark('dark')]).toEqual([false, true])
})

// Most of its time goes on recording the two runs.
test('a 500-turn run is whole, and its diff opens on the changes alone', { timeout: 600_000 }, async () => {
  const project = await twoRuns(500, [7, 480])
  const diff = await open(project, DIFF)
  expect(await diff.page.locator('.block:visible').count()).toBe(3)
  await diff.page.keyboard.type('jj')
  const { y } = await diff.page.locator(':focus').boundingBox()
  expect([await focused(diff.page), y >= 0 && y < 720]).toEqual([expect.stringMatching(/^Turn 480/), true])

  const show = await open(project, SHOW)
  expect(await show.page.locator('.block').count()).toBe(500)
  expect(await show.page.locator('svg a').count()).toBe(1000)
  expect([...diff.noise, ...show.noise]).toEqual([])
})
