// How a command works through the user's own tests: it runs them offline, and names a folder in their environment.
// Each cassette leaves its findings there (engine/stage.ts), and nothing is written in place until the command decides.
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type CommandResult, runCommand } from './child.ts'

export interface OfflineRun<Staged> extends CommandResult {
  /** What the cassettes left, sorted by their paths. A cassette that was replayed twice is there twice. */
  staged: (Staged & { stagedAt: number })[]
}

/** `variable` tells the tests' sessions what to stage, and its value where. */
export async function runOffline<Staged extends { path: string }>(
  command: string[],
  variable: string,
): Promise<OfflineRun<Staged>> {
  const folder = mkdtempSync(join(tmpdir(), 'respool-stage-'))
  try {
    const result = await runCommand(command, { env: { ...process.env, RESPOOL_MODE: 'replay', [variable]: folder } })
    const staged = readdirSync(folder)
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(folder, name))
      .map((file) => ({ ...(JSON.parse(readFileSync(file, 'utf8')) as Staged), stagedAt: statSync(file).mtimeMs }))
    return { ...result, staged: staged.sort((a, b) => a.path.localeCompare(b.path)) }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
