import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { respool, sampleProject } from '../../support/respool.ts'
import { tempDir } from '../../support/temp-dir.ts'

test('records, replays, explains a miss, updates and reviews, leaving only its own folder', async () => {
  const [cwd, TMPDIR] = [tempDir(), tempDir()]
  const { code, stdout, stderr } = await respool(['demo'], { cwd, env: { TMPDIR, RESPOOL_MODE: 'record' } })
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  expect(stdout.split(/^\d\. /m).slice(1)).toEqual([
    expect.stringMatching(/scripted server.*0 calls replayed, 5 live/s),
    expect.stringMatching(/5 calls replayed, 0 live.*matches the golden/s),
    expect.stringMatching(/The system prompt changed \(call 4 of 5\).*\+ Never run/s),
    expect.stringContaining('3 calls replayed, 1 live'),
    expect.stringMatching(/What the model is now told.*\+ Never run.*run_tests\(\{\}\) was removed/s),
    expect.stringContaining('npx respool show'),
  ])
  const [folder, ...others] = readdirSync(TMPDIR).filter((name) => name !== 'node-compile-cache')
  expect([...others, ...readdirSync(cwd)]).toEqual([])
  expect(await respool(['verify', join(TMPDIR, folder)])).toMatchObject({ code: 0, stdout: '2 runs: 2 unchanged\n' })
})

test("never replaces the user's files", async () => {
  const { write, read, respool } = sampleProject()
  write('mine/fix-sum.report.json', 'mine')
  expect(await respool(['demo', 'mine'])).toMatchObject({ code: 0, stdout: expect.stringContaining('fix-sum-2.yaml') })
  expect(await respool(['demo', 'mine/fix-sum.report.json'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/needs a folder/),
  })
  expect(read('mine/fix-sum.report.json')).toBe('mine')
})
