import { expect, test } from 'vitest'
import { diffReports } from '../../../src/report/diff/diff-reports.ts'
import { reviewOf, reviewTotals, runReview } from '../../../src/report/render/review.ts'
import { reviewMarkdown } from '../../../src/report/render/review-markdown.ts'
import { call, report } from '../sample-report.ts'

async function markdownOf(runs) {
  const review = reviewOf('Changes', ['main', 'working tree'], runs)
  return reviewMarkdown(review, await reviewTotals(review))
}
const changed = (name, before, after) =>
  runReview(name, 'changed', { before, after, changes: diffReports(before, after) })

test('has the totals, and the changes in a diff fence', async () => {
  const markdown = await markdownOf([
    changed('a.yaml', report({ final_message: 'old '.repeat(20) }), report({ turns: 3 })),
  ])
  expect(markdown).toContain('**1 run: 1 changed**')
  expect(markdown).toContain('| Turns | 2 | 3 | +1 |')
  expect(markdown).toMatch(/### `a.yaml` changed\n\n```diff\n~ The final message changed.*\n- old .*\n\+ Done\.\n/)
})

test('fits a comment whatever it is given, keeps the most serious and counts the rest', async () => {
  const calls = (text) =>
    Array.from({ length: 80 }, (_, i) => call(`t${i}`, { ['鍵'.repeat(5000)]: text }, text.repeat(300)))
  const big = changed('', report({ tool_calls: calls('あ') }), report({ tool_calls: calls('い') }))
  const runs = Array.from({ length: 3000 }, (_, i) => ({
    ...big,
    name: `cassettes/${i}.yaml`,
    changes: big.changes.slice(0, 3).map((change) => ({ ...change, after: i })),
    edits: [{ kind: 'system', summary: 'Changed', before: '', after: `${i}`.repeat(99) }],
  }))
  const markdown = await markdownOf([...runs, changed('worst.yaml', report(), report({ status: 'cancelled' }))])
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
  expect(markdown).toMatch(/^… and \d+ more edits/m)
  expect(/^### `.*/m.exec(markdown)[0]).toBe('### `worst.yaml` changed')
  expect(markdown.match(/^```$/gm)).toHaveLength(markdown.match(/^```diff$/gm).length)
  const named = markdown.split('### Totals')[1].match(/\.yaml`/g).length
  expect(markdown.endsWith(`- … and ${3001 - named} more`)).toBe(true)
})
