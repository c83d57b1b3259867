import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { sessionOf } from '../../../src/engine/session-of.ts'
import { talk, world } from './world.ts'

const results = fc.array(fc.constantFrom('yes', 'no'), { maxLength: 3 })
const talks = fc.uniqueArray(fc.tuple(fc.constantFrom('A', 'B', 'C'), results), {
  minLength: 1,
  selector: ([name]) => name,
})
const program = fc.record({ talks, system: fc.constantFrom('One.', 'One.', 'One.', 'Two.'), parallel: fc.boolean() })
/** An edit keeps some conversations as they were, and may add, drop, reorder or change others. */
const edit = fc.record({ next: program, keeps: fc.subarray(['A', 'B', 'C']) })

const argumentsOf = ({ talks, ...how }) => [talks.map(([name, results]) => talk(name, results)), how] as const
const asText = (asked) => asked.map((content) => JSON.stringify(content)).sort()

test('after any edit, an update replays, behaves as a fresh recording does, and asks only what is new', {
  timeout: 600_000,
}, async () => {
  const wires = fc.constantFrom('openai-chat', 'anthropic', 'openai-responses')
  const property = fc.asyncProperty(wires, program, edit, async (wire, first, { next, keeps }) => {
    const kept = ([name]) => keeps.includes(name) && first.talks.find(([other]) => other === name)
    const second = argumentsOf({ ...next, talks: next.talks.map((it) => kept(it) || it) })
    const delayOf = (name) => ({ A: 7, B: 3, C: 1 })[name]
    const [run, fresh] = [world(wire, delayOf), world(wire, delayOf)]
    await run.record(...argumentsOf(first))
    const [paid, before] = [asText(run.asked), run.text()]
    const expected = await fresh.record(...second)

    const answers = await run.update(...second)
    expect(answers.toSorted()).toEqual(expected.toSorted())
    expect(asText(run.asked)).toEqual(asText(fresh.asked).filter((content) => !paid.includes(content)))
    expect(Object.keys(run.entries())).toHaveLength(fresh.asked.length)
    if (String(paid) === String(asText(fresh.asked))) expect(run.text()).toBe(before)

    const updated = run.text()
    const { order, replayed } = await run.stub.replay(async (tools) => {
      return { order: sessionOf(tools.cassette).order, replayed: await run.agent(...second)(tools) }
    })
    expect(replayed.toSorted()).toEqual(answers.toSorted())
    // A file that passed as it was keeps its old order, which this run may not follow.
    if (updated !== before) expect(order.heldByTime.overdue).toBe(0)

    await run.update(...second)
    expect([run.asked, run.text()]).toEqual([[], updated])
  })
  await fc.assert(property, { seed: 14, numRuns: 12 * Number(process.env.PROPERTY_RUNS ?? 1) })
})
