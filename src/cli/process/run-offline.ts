// How a command works through the user's own tests: it runs them offline, and names a folder in their environment.
// Each cassette leaves its findings there (engine/stage.ts), and nothing is written in place until the command decides.

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { versionOf } from '../../core/files.ts'
import { PLAN_FILE, STAGE_VARIABLES, type StagingJob, type Versioned } from '../../engine/stage.ts'
import { type CommandResult, runCommand } from './child.ts'

export interface OfflineRun<Staged> extends CommandResult {
  /** What the cassettes left, sorted by their paths. A cassette that was replayed twice is there twice. */
  staged: (Staged & Versioned)[]
}

/** A `plan` is for the tests to read, with `stagedPlan`. */
export async function runOffline<Staged extends { path: string }>(
  command: string[],
  job: StagingJob,
  quiet = false,
  plan?: object,
): Promise<OfflineRun<Staged>> {
  const folder = mkdtempSync(join(tmpdir(), 'respool-stage-'))
  try {
    if (plan) writeFileSync(join(folder, PLAN_FILE), JSON.stringify(plan))
    const outer = Object.fromEntries(Object.values(STAGE_VARIABLES).map((name) => [name, undefined]))
    const env = { ...process.env, ...outer, RESPOOL_MODE: 'replay', [STAGE_VARIABLES[job]]: folder }
    const result = await runCommand(command, { env, quiet })
    const staged = readdirSync(folder)
      .filter((name) => name.endsWith('.json'))
      .map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')) as Staged & Versioned)
    return { ...result, staged: staged.sort((a, b) => a.path.localeCompare(b.path)) }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

export interface Refusal {
  path: string
  reason: string
}

/** A refusal, if the file has changed since a run read it. */
export function refusalIfChanged({ path, version }: { path: string } & Versioned): Refusal | undefined {
  const isSame = version !== undefined && versionOf(path) === version
  return isSame ? undefined : { path, reason: 'The file changed while the command ran. Run this again.' }
}
