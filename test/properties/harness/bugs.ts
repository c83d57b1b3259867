import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withCassette } from '../../../src/api/open-cassette.ts'
import { checkHarness, HarnessFailure } from '../../../src/properties/index.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { agent } from './agent.ts'
import { BUGS, failureOf, record } from './harnesses.ts'

/** Tests that each buggy harness is caught on each seed, with one variation that a plain replay reproduces. */
export function testBugs(seeds) {
  test.each(BUGS)(`%s is caught on ${seeds.length} seeds`, async (bug, kind, sentence) => {
    const { path, baseUrl, result } = await record('openai-chat', (url) => agent(url))
    const buggy = () => agent(baseUrl, { [bug]: true })
    for (const seed of seeds) {
      const timeout = bug === 'hangsOnReset' ? 300 : undefined
      const failure = await failureOf(checkHarness(path, buggy, { seed, timeout }))
      expect(failure).toBeInstanceOf(HarnessFailure)
      expect(failure).toMatchObject({
        seed,
        kind: expect.stringMatching(kind),
        variations: [expect.stringMatching(sentence)],
      })
      if (failure.kind === 'hang') continue

      const saved = failure.save(join(tempDir(), 'saved.yaml'))
      const outcomeOf = async (run) => {
        let outcome = null
        await withCassette(saved, {}, async () => {
          outcome = await run().catch((error) => error)
        }).catch((error) => {
          if (error.code === 'miss') outcome = error
        })
        return outcome
      }
      const [broken, sound] = [await outcomeOf(buggy), await outcomeOf(() => agent(baseUrl))]
      expect(broken).not.toEqual(result)
      expect(broken).not.toEqual(sound)
      if (sound !== result) expect(sound.message).toMatch(/^(The stream was cut|The model is overloaded|HTTP 429)/)
    }
  })
}
