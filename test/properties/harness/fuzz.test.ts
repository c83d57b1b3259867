import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempDir } from '../../support/temp-dir.ts'
import { agent } from './agent.ts'
import { record } from './harnesses.ts'

const CLI = join(import.meta.dirname, '../../../bin/respool.js')
const PROGRAM = ['--', process.execPath, join(import.meta.dirname, 'fuzz-agent.ts')]

function respool(...args) {
  const { promise, resolve } = Promise.withResolvers()
  execFile(process.execPath, [CLI, ...args], (error, stdout, stderr) =>
    resolve({ code: error?.code ?? 0, stdout, stderr }),
  )
  return promise
}

const cassette = async () => (await record('openai-chat', (url) => agent(url))).path

test('a sound program passes, and fails under a fault by its exit code', async () => {
  expect(await respool('fuzz', await cassette(), '--seed', '1', '--runs', '6', ...PROGRAM)).toMatchObject({
    code: 0,
    stdout: 'No failure in 6 runs (seed 1).\n',
  })
})

test.each(['decodesEachChunk', 'runsCutCalls'])(
  '%s is found, and what is saved fails `respool replay`',
  async (bug) => {
    const saved = join(tempDir(), 'saved.yaml')
    const { code, stderr } = await respool('fuzz', await cassette(), '--seed', '1', '--save', saved, ...PROGRAM, bug)
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^call \d: .*inside the (character|arguments).*--seed 1/ms),
    ])
    const replayed = await respool(
      'replay',
      saved,
      // Slower than advised, since other tests keep the processor busy.
      ...(stderr.includes('--speed 1') ? ['--speed', '0.2'] : []),
      ...PROGRAM,
      bug,
    )
    expect(replayed.code !== 0 || replayed.stdout.includes('\ufffd')).toBe(true)
  },
)

test('a program that hangs is stopped', async () => {
  const { code, stderr } = await respool(
    'fuzz',
    await cassette(),
    '--variations',
    'faults',
    '--timeout',
    '2500',
    ...PROGRAM,
    'hangsOnReset',
  )
  expect([code, stderr]).toEqual([1, expect.stringMatching(/connection is reset.*hung/s)])
})

test('bad usage exits with 2', async () => {
  const path = await cassette()
  for (const [args, message] of [
    [[path, '--quirks', 'nobody', ...PROGRAM], 'Unknown variation or provider'],
    [[path, '--', process.execPath, '-e', 'process.exit(3)'], 'exited with 3 before it made any call'],
    [[path, '--', 'no-such-program-here'], 'Cannot run'],
    [PROGRAM, 'Name the cassette'],
  ]) {
    expect(await respool('fuzz', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) })
  }
})
