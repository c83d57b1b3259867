import { __debug as prettier } from 'prettier'
import { expect, test } from 'vitest'
import { HOSTILE, recordHostile } from '../support/hostile.ts'
import { sampleProject } from '../support/respool.ts'

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/
const NAME = '`<b>` | @team **x**\n# b.yaml'

async function hostileProject() {
  const project = sampleProject()
  await recordHostile(project.path('a.yaml'), 'one')
  await recordHostile(project.path(NAME), 'two')
  return async (...args) => (await project.respool(args)).stdout
}

test('model text cannot drive a terminal or forge a label', async () => {
  const output = await hostileProject()
  const [shown, changes] = await Promise.all([output('show', 'a.yaml'), output('diff', 'a.yaml', NAME)])
  expect(shown).toContain('\\u001b[2J')
  expect(changes).toContain('\\u001b[1m')
  expect(shown + changes).not.toMatch(CONTROLS)
  expect(shown.match(/^\[user\]/gm)).toHaveLength(1)
})

test('in JSON it is escaped, and reads back exactly', async () => {
  const output = await hostileProject()
  const [report, shown, changes] = await Promise.all([
    output('report', 'a.yaml'),
    output('show', 'a.yaml', '--json'),
    output('diff', 'a.yaml', NAME, '--format', 'json'),
  ])
  expect(report + shown + changes).not.toMatch(CONTROLS)
  expect(JSON.parse(report).final_message).toBe(`one ${HOSTILE}`)
  expect(JSON.parse(shown).exchanges[2].completion.text).toBe(`one ${HOSTILE}`)
  expect(JSON.parse(changes).find(({ kind }) => kind === 'final_message').after).toBe(`two ${HOSTILE}`)
})

test('in Markdown it is only ever code', async () => {
  const markdown = await (await hostileProject())('diff', 'a.yaml', NAME, '--format', 'markdown')
  const leaves = (node) => node.children?.flatMap(leaves) ?? [node]
  const { ast } = await prettier.parse(markdown, { parser: 'markdown' })
  const { true: code, false: prose } = Object.groupBy(leaves(ast), ({ type }) => /code/i.test(type))
  expect(code.map(({ value }) => value).join()).toMatch(/@team.*<script>/s)
  expect(new Set(prose.map(({ type }) => type))).toEqual(new Set(['text']))
  expect(prose.map(({ value }) => value).join()).not.toMatch(/[@<`#|]|one|two/)
  expect(markdown).not.toMatch(CONTROLS)
})

test('in HTML it adds no element', async () => {
  const output = await hostileProject()
  for (const html of await Promise.all([
    output('show', NAME, '--html'),
    output('diff', 'a.yaml', NAME, '--format', 'html'),
  ])) {
    expect(html).toContain('&lt;script>')
    expect(html.match(/<script|<img|<i>/g)).toEqual(['<script'])
    expect(html).not.toMatch(CONTROLS)
  }
})
