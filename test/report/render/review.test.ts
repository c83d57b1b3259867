import { expect, test } from 'vitest'
import { diffReports } from '../../../src/report/diff/diff-reports.ts'
import { figureRows } from '../../../src/report/render/figures.ts'
import { reviewOf, reviewTotals, runReview } from '../../../src/report/render/review.ts'
import { reviewMarkdown } from '../../../src/report/render/review-markdown.ts'
import { reviewText } from '../../../src/report/render/review-text.ts'
import { zeroUsage } from '../../../src/report/schema/usage.ts'
import { call, report, turn } from '../sample-report.ts'

async function review(runs) {
  const found = reviewOf('Changes', ['a', 'b'], runs)
  return { ...found, totals: await reviewTotals(found) }
}
const changed = (name, before, after) =>
  runReview(name, 'changed', { before, after, changes: diffReports(before, after) })

test('a change that runs share is listed once, wherever in them it is', async () => {
  const run = (name, earlier, more = {}) => {
    const calls = (args) => [...earlier, call('read', args)]
    return changed(name, report({ tool_calls: calls({ n: 1 }) }), report({ tool_calls: calls({ n: 2 }), ...more }))
  }
  const found = await review([run('a.yaml', []), run('b.yaml', [call('ls', {})], { final_message: 'No.' })])
  expect(reviewText(found, false).split('\n')).toEqual([
    'changed alike in 2 runs',
    '    a.yaml',
    '    b.yaml',
    '  ~ Tool call 1/2 read: argument n changed: 1 → 2',
    '',
    'changed b.yaml',
    '  It shares 1 change with other runs, above.',
    '  ~ The final message changed: "Done." → "No."',
    '',
    '2 runs: 2 changed',
  ])
  expect(reviewMarkdown(found, found.totals).match(/argument n/g)).toHaveLength(1)
})

const spending = (model, counts) => {
  const usage = { ...zeroUsage(), ...counts }
  return report({ turns: 1, usage, turn_details: [turn({ model, usage })] })
}
async function rowOf(label, before, after) {
  const { totals } = await review(before.map((it, i) => changed(`${i}.yaml`, it, after[i])))
  const row = figureRows(totals.before, totals.after).find((it) => it.label === label)
  return [row.before, row.after, row.change]
}

test('the cost goes by the model, and cached tokens are cheaper', async () => {
  const [plain, cached] = [{ input_tokens: 100_000 }, { cache_read_tokens: 100_000 }].map((it) =>
    spending('gpt-4o-2024-08-06', it),
  )
  expect(await rowOf('Cost', [plain], [cached])).toEqual(['$0.25', '$0.13', '-50%'])
  const tiny = spending('gpt-4o-2024-08-06', { output_tokens: 3 })
  expect(await rowOf('Cost', [tiny], [tiny])).toEqual(['$0.000030', '$0.000030', ''])
})

test.each([
  'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
  'anthropic/claude-sonnet-4.5',
  'models/gemini-2.5-flash',
  'text-embedding-3-small',
])('%s has a price', async (model) => {
  const run = spending(model, { input_tokens: 1000 })
  expect((await review([changed('a', run, run)])).totals.after.usd).toBeGreaterThan(0)
})

test('an unknown cost is never 0', async () => {
  const known = spending('gpt-4o-2024-08-06', { input_tokens: 100_000 })
  for (const unknown of [
    spending('my-model', { input_tokens: 5 }),
    spending('gpt-4o', {}),
    report({ turn_details: undefined }),
  ]) {
    expect(await rowOf('Cost', [unknown, unknown], [known, unknown])).toEqual(['unknown', 'at least $0.25', ''])
    expect((await review([changed('a', known, unknown)])).totals.after).toMatchObject({ usd: null, known_usd: null })
  }
})

test('a move of one token is no change', async () => {
  const [three, four, five] = [3, 4, 5].map((output_tokens) => spending('m', { output_tokens }))
  expect(diffReports(three, four)).toEqual([])
  expect(diffReports(three, five)).toMatchObject([{ summary: 'The output tokens changed: 3 → 5 (+67%)' }])
  expect(await rowOf('Output tokens', [three], [four])).toEqual(['3', '4', ''])
})
