import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished } from 'vitest'

/** A zombie has ended, whether or not anything has collected it. */
export function isRunning(pid) {
  expect(pid).toBeGreaterThan(1)
  const { stdout, error } = spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' })
  if (error) throw error
  return /^\s*[^Z\s]/.test(stdout)
}

/** Collects a child's output, and stops the child when the current test ends. */
export function watch(child) {
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  onTestFinished(() => void child.kill())
  return {
    child,
    done: once(child, 'close').then(([code]) => ({ code, ...output })),
    /** Waits until stdout matches, and gives the match. */
    async sees(pattern) {
      await expect.poll(() => output.stdout, { timeout: 30_000, interval: 10 }).toMatch(pattern)
      return pattern.exec(output.stdout)
    },
  }
}
