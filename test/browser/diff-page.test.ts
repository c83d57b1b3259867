import { expect, test } from 'vitest'
import { calling, recordRun } from '../support/record-script.ts'
import { sampleProject } from '../support/respool.ts'
import { writeWholeRun } from '../support/whole-run.ts'
import { DIFF, focused, isInView, open, overflows, reading } from './open-page.ts'

const BRANCH = ['diff', '--base', 'HEAD', '--format', 'html']

/** A repository in which each run was committed as its first recording, and is now its second. */
async function branch(runs) {
  const project = sampleProject()
  const record = async (side) => {
    for (const [name, sides] of Object.entries(runs)) {
      const { script, ...options } = sides[side]
      await recordRun(project.path(`cassettes/${name}.yaml`), script, options)
    }
  }
  await record(0)
  await project.git('init')
  await project.git('add', '.')
  await project.git('commit', '-m', 'Before')
  await record(1)
  return project
}

const moving = (turns, moved) => [{ script: reading(turns) }, { script: reading(turns, moved) }]
const EVERY_TURN = [...Array(30).keys()]

async function pair(before, after) {
  const project = sampleProject()
  await recordRun(project.path('a.yaml'), before)
  await recordRun(project.path('b.yaml'), after)
  return project
}

test('opens with an index, which leads to each run and opens it', async () => {
  const project = await branch({ first: moving(30, EVERY_TURN), second: moving(3, [1]) })
  await recordRun(project.path('cassettes/third.yaml'), reading(2))
  const { page, noise } = await open(project, BRANCH)
  const links = page.getByRole('navigation', { name: 'Runs' }).getByRole('link')
  expect(await links.allTextContents()).toEqual(
    ['first', 'second', 'third'].map((name) => expect.stringContaining(name)),
  )
  expect(await isInView(links.last())).toBe(true)
  await links.last().click()
  expect(await isInView(page.getByRole('heading', { name: /third/ }))).toBe(true)
  expect(await page.locator('.run:focus .comparison').isVisible()).toBe(true)
  expect(noise).toEqual([])
})

test.each([1280, 360])('the name of the run being read stays in view, %i pixels wide', async (width) => {
  const project = await branch({ first: moving(30, EVERY_TURN), second: moving(31, EVERY_TURN) })
  const { page } = await open(project, BRANCH, { viewport: { width, height: 600 } })
  await page.keyboard.press('e')
  for (const name of ['first', 'second']) {
    const heading = page.getByRole('heading', { name })
    const turn = page.locator('.run', { has: heading }).locator('.block').nth(15)
    await turn.evaluate((element) => element.scrollIntoView())
    expect([await isInView(heading), await isInView(turn)]).toEqual([true, true])
  }
  expect(await overflows(page)).toBe(false)
})

test('each change links to its place', async () => {
  const [start, end] = [reading(12).slice(0, -1), calling('test', {}, 'Testing.')]
  const project = await pair(
    [...start, calling('lint'), calling('edit', { output: 'saved' }), end, 'Fixed.'],
    [...start, calling('edit', { output: 'denied' }), { ...end, text: 'Checking.' }, 'Gave up.'],
  )
  const { page } = await open(project, DIFF, { viewport: { width: 1280, height: 400 } })
  await page.keyboard.press('e')
  for (const [change, place] of [
    [/lint.*removed/, /^lint/],
    [/argument output/, /^edit.*"saved".*"denied"/],
    [/: (output|result) changed/, /^result.*saved.*denied/],
    [/Testing.*Checking/, /^Turn 14Turn 13/],
    [/Fixed.*Gave up/, /^Outcome/],
  ]) {
    await page.getByRole('link', { name: change }).click()
    expect([await focused(page), await isInView(page.locator(':focus'))]).toEqual([expect.stringMatching(place), true])
  }
})

test('a change that runs share is listed once, and leads to one of them', async () => {
  const { page } = await open(await branch({ first: moving(4, [2]), second: moving(5, [2]) }), BRANCH)
  const links = page.locator('#groups').getByRole('link')
  expect(await links.allTextContents()).toEqual(
    [/lib\/file2/, /first/, /second/].map((it) => expect.stringMatching(it)),
  )
  expect(await page.locator('.comparison:visible').count()).toBe(1)
  await links.first().click()
  expect(await focused(page)).toMatch(/^read.*lib\/file2/)
})

test('leads with a prompt edit, once, with the runs that it touches', async () => {
  const edited = ['Never', 'Always'].map((word) => ({ script: reading(2), system: `${word} delete files.` }))
  const { page } = await open(await branch({ first: edited, second: edited }), BRANCH)
  const lead = page.locator('main > :first-child')
  expect(await lead.locator('del, ins').allTextContents()).toEqual(['Never', 'Always'])
  expect(await lead.getByRole('link').count()).toBe(2)
  await lead.getByRole('link', { name: 'second' }).click()
  expect(await focused(page)).toMatch(/^unchanged.*second.*1 prompt edit/)
})

test("a run's card leads back to the edits that may have changed it", async () => {
  const sides = [
    { script: reading(2), system: 'Be brief.' },
    { script: reading(2, [1]), system: 'Be thorough.' },
  ]
  const { page } = await open(await branch({ first: sides }), BRANCH)
  await page.locator('#run-1').getByRole('link', { name: 'The system prompt changed' }).click()
  expect(await focused(page)).toMatch(/^The system prompt changed.*brief.*thorough/)
})

test("actions and media have their places, and a side call's wording is no stop", async () => {
  const project = sampleProject()
  writeWholeRun(project.path('a.yaml'))
  writeWholeRun(project.path('b.yaml'), { changed: true })
  const { page, noise } = await open(project, DIFF)
  for (const [change, place] of [
    [/GET.*logs was removed/, /^Requestremoved.*GET/],
    [/DELETE.*users was added/, /^Requestadded.*DELETE/],
    [/not understood.*answer changed/, /^Model call \(not understood\).*hash/],
    [/web_search.*query/, /^Provider's tool.*owls.*larks/],
    [/media in the replies/, /^media.*image/],
  ]) {
    await page.getByRole('link', { name: change }).click()
    expect(await focused(page)).toMatch(place)
  }
  expect(await page.getByText(/^Side call “Name this chat.*: no change/).isVisible()).toBe(true)
  expect([await page.locator('[data-stop]', { hasText: 'Owl picture' }).count(), noise]).toEqual([0, []])
})

const lines = (word) => Array.from({ length: 200 }, (_, i) => `${word} ${i}`).join('\n')
const oneLine = (word) => `${'some text '.repeat(2000)}${word} 199${' more text'.repeat(2000)}`

test.each([
  ['many lines', lines],
  ['one long line', oneLine],
])('a long changed result of %s folds, and is whole when opened', async (_, text) => {
  const script = (word) => [calling('read', { output: text(word) }), 'Done.']
  const { page } = await open(await pair(script('old'), script('new')), DIFF)
  const result = page.locator('.lines.result')
  expect((await result.boundingBox()).height).toBeLessThan(400)
  expect(await result.locator('ins').first().isVisible()).toBe(true)
  await page.keyboard.press('e')
  expect((await result.boundingBox()).height).toBeGreaterThan(3000)
  const shown = await result.locator('.new').evaluateAll((sides) => {
    for (const summary of document.querySelectorAll('.fold > summary')) summary.replaceChildren()
    return sides.map((side) => side.textContent).join('\n')
  })
  expect(shown).toBe(text('new'))
})
