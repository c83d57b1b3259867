import { expect, test } from 'vitest'
import { sideBySide } from '../../../src/report/render/side-by-side.ts'
import { call, report, subAgent, turn } from '../sample-report.ts'

const runOf = (...calls) =>
  report({
    tool_calls: calls,
    turn_details: [...calls.map(({ name }) => turn({ calls: [{ name }] })), turn({ text: 'Done.' })],
  })
const layout = ([{ blocks }]) => blocks.map(({ titles, same }) => [...titles, same])

test('an inserted turn leaves the later ones aligned', () => {
  expect(layout(sideBySide(runOf(call('a'), call('c')), runOf(call('a'), call('b'), call('c'))))).toEqual([
    ['Turn 1', 'Turn 1', true],
    [undefined, 'Turn 2', false],
    ['Turn 2', 'Turn 3', true],
    ['Outcome', 'Outcome', true],
  ])
})

test('what is no change in behaviour is no change here', () => {
  const before = runOf(call('a', { x: 1, y: 2 }, { id: 'call_first' }, 'call_first'))
  const after = runOf(call('a', { y: 2, x: 1 }, '{"id":"call_other"}', 'call_other'))
  expect(layout(sideBySide(before, after)).map((block) => block[2])).toEqual([true, true])
})

test('a Report with no turns is aligned by its calls', () => {
  const older = report({ turn_details: undefined, stop_reason: undefined, conversations: undefined })
  const aligned = sideBySide(older, report({ conversations: [subAgent('Review')] }))
  expect(aligned).toHaveLength(1)
  expect(layout(aligned)).toEqual([
    ['Tool call 1', 'Tool call 1', true],
    ['Outcome', 'Outcome', true],
  ])
})

test('a run with no counterpart keeps its sub-agents', () => {
  const aligned = sideBySide(undefined, report({ conversations: [subAgent('Review')] }))
  expect(aligned.map(({ title }) => title)).toEqual([undefined, 'Conversation “Review”'])
})
