import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'

export const REPO = join(import.meta.dirname, '../..')

/** Runs a module in a process that nothing has patched yet, and gives what it prints. It may import `./src/…`. */
export async function inNewProcess(script) {
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { cwd: REPO })
  return stdout.trim()
}
