import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'

/** A new folder that is removed when the current test ends. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'respool-test-'))
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }))
  return dir
}
