import { afterEach, expect, test, vi } from 'vitest'
import { ACCEPT_VARIABLE } from '../../src/engine/stage.ts'
import { runAgent } from '../../src/index.ts'
import { stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

afterEach(() => vi.unstubAllEnvs())

test("a folder that an edited prompt brings in does not take another's place in the replies", async () => {
  const { record, replay } = stubbed()
  const run =
    (system, dir) =>
    ({ provider }) =>
      runAgent({ provider: provider(), system, prompt: `Clean ${dir}` })
  const [then, now] = [tempDir(), tempDir()]
  await record([`Cleaned ${then}`], run('Help.', then))
  vi.stubEnv(ACCEPT_VARIABLE, tempDir())
  expect((await replay(run(`Keep notes in ${tempDir()}.`, now))).final_message).toBe(`Cleaned ${now}`)
})
