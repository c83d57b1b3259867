import { expect, test } from 'vitest'
import { readCassette, writeCassette } from '../../src/cassette/file.ts'
import { runAgent } from '../../src/index.ts'
import { calling, recordRun, recordScript } from '../support/record-script.ts'
import { sampleProject } from '../support/respool.ts'
import { writeWholeRun } from '../support/whole-run.ts'
import { DIFF, focused, isInView, open, overflows, reading, SHOW } from './open-page.ts'

/** Gives each entry of a cassette a start, unless that is `undefined`, and a duration. */
function retime(path, times) {
  const recording = readCassette(path)
  const entries = recording.entries.map(({ at, ...entry }, i) => {
    const [start, took] = times[i]
    const began = start === undefined ? {} : { at: start }
    if (!('response' in entry)) return { ...entry, ...began, took }
    const delays = entry.response.frames.map((_, frame) => (frame === 0 ? took : 0))
    return { ...entry, ...began, response: { ...entry.response, delays } }
  })
  writeCassette(path, { ...recording, entries })
}

/** An agent that hands two tasks to sub-agents, by way of a wrapped tool if `wrapped`. */
async function delegating(wrapped = false) {
  const project = sampleProject()
  const tasks = ['Review the source for bugs.', 'Review the tests for gaps.']
  const delegations = { toolCalls: tasks.map((prompt) => ({ name: 'task', arguments: { prompt } })) }
  const script = [calling('list'), delegations, 'One bug.', 'No gaps.', 'Done.']
  await recordScript(project.path('a.yaml'), { script }, (provider, cassette) => {
    const list = wrapped ? cassette.tool('list', async () => 'a.js') : () => 'a.js'
    const task = async ({ prompt }) => (await runAgent({ provider, prompt })).final_message
    const tools = [
      { name: 'list', execute: () => list() },
      { name: 'task', execute: task },
    ]
    return runAgent({ provider, prompt: 'Check the project.', tools })
  })
  return project
}

/** Each bar of the timeline: its label, and where it starts and ends in per cent of the axis. */
const barsOf = (page) =>
  page.locator('.lane svg a').evaluateAll((bars) =>
    bars.map((bar) => {
      const axis = bar.closest('svg').getBoundingClientRect()
      const rects = [...bar.querySelectorAll('rect')].map((rect) => rect.getBoundingClientRect())
      const share = (x) => Math.abs(Math.round(((x - axis.left) / axis.width) * 100))
      return [bar.querySelector('span').textContent, share(rects[0].left), share(rects.at(-1).right)]
    }),
  )

test('the timeline is real time, so parallel calls overlap and pauses show', async () => {
  const project = await delegating(true)
  retime(project.path('a.yaml'), [
    [0, 100],
    [100, 100],
    [200, 100],
    [400, 300],
    [500, 300],
    [900, 100],
  ])
  const { page, noise } = await open(project, SHOW)
  expect((await barsOf(page)).toSorted((a, b) => a[1] - b[1])).toEqual([
    ['Turn 1: list', 0, 10],
    ['list', 10, 20],
    ['Turn 2: task', 20, 30],
    ['Turn 1', 40, 70],
    ['Turn 1', 50, 80],
    ['Turn 3', 90, 100],
  ])
  expect(await page.locator('.lane > a').allTextContents()).toEqual(
    [/^Main/, /Review the source/, /Review the tests/, /^Tool list/].map((name) => expect.stringMatching(name)),
  )
  expect(noise).toEqual([])
})

test('calls with no start are laid end to end, and the page says so', async () => {
  const project = sampleProject()
  await recordRun(project.path('a.yaml'), reading(2))
  retime(project.path('a.yaml'), [
    [undefined, 100],
    [undefined, 300],
  ])
  const { page } = await open(project, SHOW)
  expect(await barsOf(page)).toEqual([
    ['Turn 1: read', 0, 25],
    ['Turn 2', 25, 100],
  ])
  expect(await page.getByText('laid end to end').isVisible()).toBe(true)
})

test('a sub-agent and the call that started it link both ways', async () => {
  const { page } = await open(await delegating(), SHOW, { viewport: { width: 1280, height: 400 } })
  await page.locator('.entry', { hasText: 'tool call 3' }).getByRole('link', { name: 'Started sub-agent' }).click()
  expect(await focused(page)).toMatch(/^Sub-agent 2.*Review the tests/)
  await page.locator(':focus').getByRole('link', { name: 'Started by tool call 3 of the main conversation' }).click()
  expect(await focused(page)).toMatch(/^tasktool call 3.*Review the tests/)
  expect(await isInView(page.locator(':focus'))).toBe(true)
})

test('failures and retries are named, counted and reached by keyboard', async () => {
  const project = sampleProject()
  const script = [...[429, 503].map((status) => ({ error: { status, message: 'Not now' } })), calling('build'), 'Done.']
  const tools = [{ name: 'build', execute: () => Promise.reject(new Error('No such file')) }]
  await recordScript(project.path('a.yaml'), { script }, (provider) => runAgent({ provider, prompt: 'Build.', tools }))
  const { page } = await open(project, SHOW)
  const failures = page.getByRole('navigation', { name: 'Failures' })
  expect(await failures.getByRole('heading').textContent()).toBe('2 failed model calls, 1 failed tool call, 2 retries')
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
    return focused(page)
  }
  expect(await press('Tab', 'Tab', 'Tab')).toBe('Model call 1: rate limit (HTTP 429)')
  expect(await press('Enter')).toMatch(/^Failedrate limit \(HTTP 429\)model call 1/)
  expect(await press('f')).toMatch(/^Failed.*\(HTTP 503\)retry 1/)
  expect(await press('f')).toMatch(/^failed.*No such file/)
  expect(await press('F')).toMatch(/^Failed.*\(HTTP 503\)/)
  expect(await press('j')).toMatch(/^Turn 1retry 2/)
})

test('a turn that rewrote earlier history is marked', async () => {
  const project = sampleProject()
  await recordScript(project.path('a.yaml'), { script: reading(4) }, async (_provider, _cassette, server) => {
    const messages = [{ role: 'user', content: 'Read them all.' }]
    for (let turn = 1; turn <= 4; turn++) {
      if (turn === 3) messages[2].content = '[cleared]'
      const body = JSON.stringify({ model: 'scripted', messages })
      const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body }
      const reply = await (await fetch(`${server.baseUrl('openai-chat')}/chat/completions`, request)).json()
      const { message } = reply.choices[0]
      messages.push(message, { role: 'tool', tool_call_id: message.tool_calls?.[0].id, content: `File ${turn}` })
    }
  })
  const { page } = await open(project, SHOW)
  const marked = page.locator('.block > h3', { hasText: 'rewrote earlier history' })
  expect(await marked.allTextContents()).toEqual([expect.stringMatching(/^Turn 3/)])
})

async function wholeRun() {
  const project = sampleProject()
  writeWholeRun(project.path('a.yaml'))
  return open(project, SHOW)
}

test('a summary and the turn that goes on from it link both ways', async () => {
  const { page } = await wholeRun()
  await page.locator('.block', { hasText: 'replaced by a summary' }).getByRole('link', { name: 'See the call' }).click()
  expect(await focused(page)).toMatch(/^Turn 1.*Sum it up/s)
  await page.getByRole('link', { name: 'goes on from this summary' }).click()
  expect(await focused(page)).toMatch(/^Turn 3rewrote earlier history/)
})

test('the figures and the sections cover the whole run, and a handoff is no failure', async () => {
  const { page, noise } = await wholeRun()
  expect(await page.locator('.run > summary h2').allTextContents()).toEqual([
    'Main conversation',
    'Side call',
    'Summary',
    'Other model calls',
    'Other traffic',
  ])
  // Five replies of gpt-4o, and a call whose price nobody knows.
  expect(await page.locator('dd').allTextContents()).toEqual([
    '5',
    '6',
    '4',
    '5,000',
    '500',
    'at least $0.018',
    'unknown',
  ])
  expect(await page.locator('.label').allTextContents()).toEqual(
    expect.arrayContaining(['handoff', 'image', 'web_searchrun by the provider', 'not understood']),
  )
  expect([await page.locator('[data-failure]').count(), noise]).toEqual([0, []])
})

const MARKDOWN = `## Plan
Use **bold** and \`a < b\`.

3. third
4. fourth

\`\`\`js
if (a) <b>go</b>()
\`\`\`

| File | Lines |
| --- | --- |
| a.js | 12 |

![chart](http://127.0.0.1:9/a.png) [docs](javascript:alert(1)) <http://127.0.0.1:9/> <img src=x> &#x202e;

[ref]: http://127.0.0.1:9/ref`

test.each([[SHOW], [DIFF]])('Markdown and code are shown, with no image, link or request, in %j', async (args) => {
  const project = sampleProject()
  await recordRun(project.path('a.yaml'), [MARKDOWN])
  await recordRun(project.path('b.yaml'), [calling('read'), MARKDOWN])
  const { page, noise } = await open(project, args, { viewport: { width: 360, height: 700 } })
  const prose = page.locator('.prose:visible')
  const texts = (selector) => prose.locator(selector).allTextContents()
  expect(await texts('.heading, strong, code, ol[start="3"] > li, .code > .text, td')).toEqual([
    'Plan',
    'bold',
    'a < b',
    'third',
    'fourth',
    'if (a) <b>go</b>()',
    'a.js',
    '12',
  ])
  expect((await texts('p')).slice(1)).toEqual(MARKDOWN.split('\n\n').slice(-2))
  expect([await texts('a, img, b'), await overflows(page), noise]).toEqual([[], false, []])
})

test.each([
  ['a cell too many', '| a |\n| - |\n| b | the hidden words |'],
  ['very deep quotes', `${'>'.repeat(5000)} the hidden words`],
])('Markdown loses no text to %s', async (_, text) => {
  const project = sampleProject()
  await recordRun(project.path('a.yaml'), [text])
  const { page } = await open(project, SHOW)
  expect(await page.locator('.entry.assistant').textContent()).toContain('the hidden words')
})
