import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Landmarks } from '../../../src/engine/match/landmarks.ts'
import { Matcher } from '../../../src/engine/match/matcher.ts'
import { withCassette } from '../../../src/index.ts'
import { aged, tempDir } from '../../support/temp-dir.ts'
import { MODEL, serve } from '../../transport/servers.ts'

const AGENTS = [...Array(60).keys()]

/** Records `call` for each agent, replays them from the last to the first, and gives what each got both times. */
async function reversed(call, options = {}) {
  let count = 0
  const server = await serve((response) => response.end(`reply ${count++}`))
  const path = join(tempDir(), 'run.yaml')
  const ask = async (content, url = MODEL) => {
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
    return (await fetch(server.origin + url, { method: 'POST', body })).text()
  }
  const run = (mode, order, more = {}) =>
    withCassette(path, { mode, ...more }, async (cassette) => {
      const parent = tempDir()
      const folders = AGENTS.map(() => aged(mkdtempSync(join(parent, 'job-1'))))
      const results = []
      for (const i of order) results[i] = await call({ ask, i, folder: folders[i], cassette, mode })
      return results
    })
  const recorded = await run('record', AGENTS)
  const comparisons = vi.spyOn(Matcher.prototype, 'firstDifference')
  onTestFinished(() => comparisons.mockRestore())
  const replayed = await run('replay', AGENTS.toReversed(), options)
  return { recorded, replayed, perCall: comparisons.mock.calls.length / AGENTS.length }
}

test.for(
  Object.entries({
    'their tasks': ({ ask, i, folder }) => ask(`Work in ${folder} on task ${i}.`),
    'tasks in another script': ({ ask, i }) => ask(`任务${String.fromCodePoint(0x4e00 + i)}`),
    'their URLs': ({ ask, i }) => ask('Go.', `${MODEL}?shard=${i}`),
    'only their folders': ({ ask, folder }) => ask(`Work in ${folder}.`),
    "a tool's arguments": ({ cassette, i }) => cassette.tool('roll', Math.random)({ i }),
  }),
)('calls that differ in %s are found in any order, with a few comparisons each', async ([, call]) => {
  const { recorded, replayed, perCall } = await reversed(call)
  expect(replayed).toEqual(recorded)
  expect(perCall).toBeLessThan(10)
})

test('a call is found though a later mask hides its landmark', async () => {
  const call = ({ ask, i, mode }) => ask(`Pair ${i % 8} with ${8 + (i >> 3)}, as of ${mode}${1000 + i}.`)
  const { recorded, replayed } = await reversed(call, { masks: { run: /re\w+\d{4}/ } })
  expect(replayed).toEqual(recorded)
})

test('a recording is suggested for any call that fills its placeholders', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '1', ' ', '\n', '"', '/') })
  const property = fc.property(fc.array(fc.array(text, { minLength: 1 }), { minLength: 1 }), text, (calls, value) => {
    const landmarks = new Landmarks(calls.map((parts) => [{ messages: [parts.join('{{tmp1}}')] }]))
    for (const [i, parts] of calls.entries())
      expect(landmarks.suggest([{ messages: [parts.join(value)] }])).toContain(i)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
