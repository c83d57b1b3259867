// `--setup`: a new folder for each run, which the user's shell command fills.

import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { RespoolError } from '../../../core/errors.ts'
import { runCommand } from '../../process/child.ts'

/** The user stopped the search, as with Ctrl-C. */
export class Interrupted extends Error {
  readonly exitCode: number

  constructor(exitCode: number) {
    super('Interrupted.')
    this.exitCode = exitCode
  }
}

/** Where a command runs. */
export interface Workspace {
  cwd: string
  env: NodeJS.ProcessEnv
}

const LINES_SHOWN = 20

/** Runs `use` in a new folder that `setup` has prepared, and removes the folder. With no `setup`, it runs here. */
export async function inWorkspace<T>(setup: string | undefined, use: (workspace: Workspace) => Promise<T>): Promise<T> {
  if (setup === undefined) return use({ cwd: process.cwd(), env: process.env })
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'respool-fuzz-')))
  // npm and pnpm give their scripts the starting folder under this name too.
  const workspace = { cwd, env: { ...process.env, PWD: cwd, INIT_CWD: process.cwd() } }
  try {
    await prepare(setup, workspace)
    return await use(workspace)
  } finally {
    rmSync(cwd, { recursive: true, force: true, maxRetries: 3 })
  }
}

async function prepare(setup: string, workspace: Workspace): Promise<void> {
  const options = { ...workspace, quiet: true, captureStdout: true }
  const { code, interrupted, stdout = '' } = await runCommand(['sh', '-ec', `exec 2>&1; ${setup}`], options)
  if (interrupted) throw new Interrupted(code)
  if (code === 0) return
  const problem = `--setup exited with ${code}. It runs in a new, empty folder, and $INIT_CWD is the one that you are in.`
  throw new RespoolError('usage', [problem, ...stdout.trimEnd().split('\n').slice(-LINES_SHOWN)].join('\n').trimEnd())
}

/** For a command that did not start: the remedy, if it names a file that is here and not in the workspace. */
export function pathAdvice(command: string[], { cwd }: Workspace): string | undefined {
  const word = command.find((it) => /[./]/.test(it) && existsSync(it) && !existsSync(resolve(cwd, it)))
  return word && `With --setup it runs in a new folder, which has no ${word}. Write "$PWD/${word}".`
}
