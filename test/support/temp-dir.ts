import { mkdtempSync, rmSync, statSync, utimesSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'

/** A new folder that is removed when the current test ends. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'respool-test-'))
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }))
  return dir
}

/** Waits for the disk's clock to tick, so that the next folder is younger than this one. */
export function aged(folder) {
  const changed = () => statSync(folder, { bigint: true }).ctimeNs
  for (const first = changed(); changed() === first; ) utimesSync(folder, new Date(), new Date())
  return folder
}
