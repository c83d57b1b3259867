// How a command works through the user's own tests. It names a folder in their environment, every session then stays
// offline and leaves its findings there, and the command writes to all the cassettes or to none.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { versionOf, writeAtomically } from '../core/files.ts'
import type { RunEvidence } from '../values/learn/evidence.ts'
import type { AcceptedEdit } from './replay/replayer.ts'

/** The variable that each job sets. `prove` is the strict replay that ends `respool learn`, and `list` runs no test. */
export const STAGE_VARIABLES = {
  accept: 'RESPOOL_ACCEPT_DIR',
  learn: 'RESPOOL_LEARN_DIR',
  prove: 'RESPOOL_PROVE_DIR',
  relink: 'RESPOOL_RELINK_DIR',
  list: 'RESPOOL_LIST_DIR',
}

export type StagingJob = keyof typeof STAGE_VARIABLES

/** The job that this process is a part of, if any. */
export function stagingJob(): StagingJob | undefined {
  return (Object.keys(STAGE_VARIABLES) as StagingJob[]).find((job) => process.env[STAGE_VARIABLES[job]])
}

/** What one cassette leaves for `respool accept`: its new text, or why it has none. */
export type StagedCassette = { path: string } & ({ text: string; changes: AcceptedEdit[] } | { refused: string })

/** What one cassette leaves for `respool learn`. `refused` is a failure that no rule can cure. */
export type StagedEvidence = { path: string; refused?: string | undefined } & RunEvidence

function stagingFolder(): string | undefined {
  const job = stagingJob()
  return job && process.env[STAGE_VARIABLES[job]]
}

/** What a command gets with each finding: the version of the cassette that the run read. */
export type Versioned = { version: string | undefined }

const versionsRead = new Map<string | undefined, string | undefined>()

/** Call this just before a cassette is read, so that a command never overwrites a recording that is newer. */
export function noteReading(path: string): void {
  if (stagingJob()) versionsRead.set(path, versionOf(path))
}

/** `read` is the cassette that the finding is about. */
export function stage<Staged extends { path: string }>(staged: Staged | undefined, read = staged?.path): void {
  const folder = stagingFolder()
  if (!staged || !folder) return
  const text = JSON.stringify({ ...staged, version: versionsRead.get(read) })
  writeAtomically(join(folder, `${crypto.randomUUID()}.json`), text)
}

export const PLAN_FILE = 'plan'

/** What the command asks of this run. Only call this under a job that has a plan. */
export function stagedPlan<Plan>(): Plan | undefined {
  const folder = stagingFolder()
  return folder ? JSON.parse(readFileSync(join(folder, PLAN_FILE), 'utf8')) : undefined
}
