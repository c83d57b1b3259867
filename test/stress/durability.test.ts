import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { readCassette } from '../../src/cassette/file.ts'
import { tempDir } from '../support/temp-dir.ts'

const RECORDER = join(import.meta.dirname, 'recorder.js')
const start = (path, name, times) =>
  spawn(process.execPath, [RECORDER, path, name, times], { stdio: ['ignore', 'pipe', 2] })

/** Who recorded the file. It throws unless the file is one run, whole. */
async function authorOf(path) {
  const { final_message } = await reportOf(readCassette(path).entries)
  expect(final_message).toMatch(/^(\w+ \d+ )\1{19}$/)
  return final_message.split(' ')[0]
}

test('a recording stopped or killed at 200 random moments leaves a whole cassette', async () => {
  const path = join(tempDir(), 'run.yaml')
  const waits = await fc.sample(fc.noBias(fc.nat(80)), { seed: 1, numRuns: 200 })
  for (let run = 0; waits.length > 0; run++) {
    const child = start(path, `run${run}`, 1000)
    onTestFinished(() => void child.kill('SIGKILL'))
    await once(child.stdout, 'data')
    // A process that is stopped has left on disk what a kill would, and need not be started again.
    for (const wait of waits.splice(0, 20)) {
      child.kill('SIGCONT')
      await setTimeout(wait)
      child.kill('SIGSTOP')
      expect(await authorOf(path)).toBe(`run${run}`)
    }
    child.kill('SIGKILL')
    await once(child, 'exit')
    expect(await authorOf(path)).toBe(`run${run}`)
  }
})

test('two processes that write one cassette never mix, and a reader never sees half of it', async () => {
  const path = join(tempDir(), 'run.yaml')
  const writers = ['left', 'right'].map((name) => start(path, name, 60))
  await once(writers[0].stdout, 'data')
  const authors = new Set()
  while (writers.some((writer) => writer.exitCode === null)) authors.add(await setTimeout(1).then(() => authorOf(path)))
  expect(writers.map((writer) => writer.exitCode)).toEqual([0, 0])
  expect(authors).toEqual(new Set(['left', 'right']))
})

function recordWithoutRoom(dir, shell) {
  const path = join(dir, 'run.yaml')
  spawnSync(process.execPath, [RECORDER, path, 'old', 1])
  const before = readFileSync(path, 'utf8')
  const env = { ...process.env, TMPDIR: tempDir() }
  const result = spawnSync('sh', ['-c', `${shell()} "$@"`, 'sh', process.execPath, RECORDER, path, 'new', 1], {
    env,
    encoding: 'utf8',
  })
  expect(result.stderr).toContain('run.yaml: not written, and left as it was')
  expect(readFileSync(path, 'utf8')).toBe(before)
  expect(readdirSync(dir).filter((name) => name !== 'filler')).toEqual(['run.yaml'])
  return result.stderr
}

test('a write that stops halfway leaves the old cassette', () => {
  expect(recordWithoutRoom(tempDir(), () => 'ulimit -f 100;')).toContain('EFBIG')
})

test('a full disk leaves the old cassette, and the new recording is kept elsewhere', ({ skip }) => {
  const dir = tempDir()
  skip(
    spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=1m', 'tmpfs', dir]).status !== 0,
    'Mounting a small disk needs root.',
  )
  try {
    const fill = () => writeFileSync(join(dir, 'filler'), Buffer.alloc(500_000)) ?? ''
    expect(recordWithoutRoom(dir, fill)).toMatch(/What was recorded is in.*ENOSPC/s)
  } finally {
    spawnSync('umount', [dir])
  }
})
