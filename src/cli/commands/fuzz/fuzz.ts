// `respool fuzz`: the search of `checkHarness`, on a program behind the proxy.

import { resolve } from 'node:path'
import type { Cassette } from '../../../api/cassette.ts'
import { RespoolError } from '../../../core/errors.ts'
import { shellWord, shownPath } from '../../../core/text/printable.ts'
import { sessionOf } from '../../../engine/session-of.ts'
import { absolutePath, type Counterexample } from '../../../properties/harness/judge/harness-failure.ts'
import { checkHarnessOptions, type HarnessOptions, type HarnessSummary } from '../../../properties/harness/options.ts'
import { type FrontEnd, search } from '../../../properties/harness/search.ts'
import type { CommandResult } from '../../process/child.ts'
import { applyFlags, type ProxyFlags, proxyAdvice } from '../proxy/flags.ts'
import { runBehindProxy } from '../proxy/proxy.ts'
import { Interrupted, inWorkspace, pathAdvice, type Workspace } from './workspace.ts'

export interface FuzzJob extends Omit<ProxyFlags, 'speed'> {
  path: string
  command: string[]
  /** A shell command that fills a new folder for each run. */
  setup?: string
  options: Omit<HarnessOptions, 'isFailure' | 'ignore' | 'sideTraffic' | 'root'>
}

/** A program cannot be hurried through its back-off, and SDKs wait up to a few seconds. */
const SHORTEST_TIMEOUT_MS = 10_000

/** Rejects with a `HarnessFailure`, which is saved as a cassette if the options say where. */
export async function fuzz(job: FuzzJob): Promise<HarnessSummary> {
  const { path, command, options, ignore, sideTraffic, root = '.' } = job
  checkHarnessOptions('respool fuzz', { ...options, ignore, sideTraffic })
  const front: FrontEnd = {
    path: absolutePath(path),
    launch: (trial) =>
      inWorkspace(job.setup, (workspace) =>
        trial((cassette, signal) => runOnce(job, workspace, cassette, signal), resolve(workspace.cwd, root)),
      ),
    options: { ignore, sideTraffic, hosts: job.host },
    advice: proxyAdvice(path, command, job),
    external: true,
    shortestTimeout: SHORTEST_TIMEOUT_MS,
    failureAdvice: 'A program reports a failure with an exit code other than 0.',
    adviceOn: (counterexample) => adviceOn(counterexample, options.saveTo),
  }
  return search(front, { ...options, isFailure: (result) => (result as CommandResult).code !== 0 })
}

async function runOnce(job: FuzzJob, workspace: Workspace, cassette: Cassette, signal: AbortSignal) {
  applyFlags(cassette, job)
  const options = { ...workspace, captureStdout: true, quiet: true, signal }
  const {
    code,
    stdout = '',
    interrupted,
  } = await runBehindProxy(cassette, job.command, options).catch((cause) => {
    const advice = pathAdvice(job.command.slice(0, 1), workspace)
    throw advice ? new RespoolError('usage', `The command cannot be started. ${advice}`, { cause }) : cause
  })
  if (interrupted && !signal.aborted) throw new Interrupted(code)
  const { exchanges, failure } = sessionOf(cassette)
  if (code !== 0 && exchanges.length === 0 && !failure && !signal.aborted) {
    const advice =
      pathAdvice(job.command, workspace) ?? 'Its output is hidden here: run it with `respool replay` to see why.'
    throw new RespoolError('usage', `The command exited with ${code} before it made any call. ${advice}`)
  }
  // Each run has a proxy on a port of its own.
  return { code, stdout: stdout.replace(/\b127\.0\.0\.1:\d+/g, '127.0.0.1') }
}

function adviceOn({ seed, varied }: Counterexample, saveTo: string | URL | undefined): string[] {
  if (varied.applied.length === 0) return ['  If your provider allows this:  --no-rules']
  const repeat = `  Repeat it:              --seed ${seed}`
  if (saveTo === undefined) return [repeat, `  Save it as a cassette:  --seed ${seed} --save regression.yaml`]
  const saved = shellWord(shownPath(absolutePath(saveTo)))
  return [
    repeat,
    `  Saved. Replay it:       npx respool replay ${saved}${varied.timed ? ' --speed 1' : ''} -- <command>`,
  ]
}
