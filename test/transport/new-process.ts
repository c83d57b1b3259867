import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { onTestFinished } from 'vitest'

export const REPO = join(import.meta.dirname, '../..')

/** Runs a module in a process that nothing has patched yet, and gives what it prints. It may import `./src/…`. */
export async function inNewProcess(script) {
  const running = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { cwd: REPO })
  onTestFinished(() => void running.child.kill('SIGKILL'))
  return (await running).stdout.trim()
}
