import { expect, test } from 'vitest'
import { runAgent } from '../../src/index.ts'
import { claimsIn } from '../../src/runner/claims.ts'
import { explainedOnce } from '../../src/runner/misses.ts'
import { stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

/** The miss of a test whose tool said "sent" when it was recorded. */
async function missOf(order, word, system) {
  const { record, replay } = stubbed()
  const run =
    (said, system) =>
    ({ provider }) =>
      runAgent({
        provider: provider(),
        system,
        prompt: 'Go',
        tools: [{ name: 'find', execute: () => `Order ${order}: ${said}` }],
      })
  await record([{ toolCalls: [{ name: 'find', arguments: { order } }] }, 'Done.'], run('sent', 'One, two.'))
  return replay(run(word, system ?? 'One, two.')).catch((error) => error)
}

test('misses that one edit caused are explained once, and any other in full', async () => {
  const folder = tempDir()
  const shown = (miss, id) =>
    explainedOnce(miss, { id, name: `test ${id}` }, claimsIn(folder), { update: 'update all' }).message
  const [first, same] = [await missOf(7, 'shipped'), await missOf(9, 'shipped')]
  expect(shown(first, 'a')).toBe(first.message)
  expect(shown(same, 'b').split('\n')).toEqual([
    expect.stringMatching(/^The result of find\(\{"order":9\}\) changed \(call 2 of 2\) .*run.yaml:\d+$/),
    '  Explained at:     test a',
    '  Update them all:  update all',
  ])
  // A retry does not point at itself.
  expect(shown(first, 'a')).toBe(first.message)

  const others = [await missOf(9, 'lost'), await missOf(9, 'sent', 'two, One.'), await missOf(9, 'sent', 'One,  two.')]
  for (const [i, other] of others.entries()) expect(shown(other, `c${i}`)).toBe(other.message)
})
