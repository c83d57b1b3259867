import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { constants } from 'node:os'
import { text } from 'node:stream/consumers'
import { sleep } from '../../core/clock.ts'
import { messageOf, RespoolError } from '../../core/errors.ts'
import { killGroupAtExit } from '../../core/process-group.ts'
import { runAsUpstream } from '../../transport/scope.ts'
import { ProcessTree, runningPids } from './process-tree.ts'

export interface CommandOptions {
  /** The command's whole environment. Ours by default. */
  env?: NodeJS.ProcessEnv | undefined
  /** Its working directory. Ours by default. */
  cwd?: string | undefined
  /** Returns what the command writes to stdout, instead of showing it. */
  captureStdout?: boolean | undefined
  /** Gives the command no input and shows none of its output. */
  quiet?: boolean | undefined
  /** Stops the command, as SIGTERM would. */
  signal?: AbortSignal | undefined
  /** Is told the id of its process. */
  started?: ((pid: number) => void) | undefined
}

export interface CommandResult {
  /** 128 + n for signal n. Never 0 after an interruption, whatever the command made of it. */
  code: number
  /** Stopped by a signal to this process, such as Ctrl-C, or by `signal`. */
  interrupted: boolean
  stdout?: string
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const
/** How long an interrupted command has to clean up. */
const GRACE_MS = 3000

/** Runs a program, with no shell. If it fails or is interrupted, nothing that it started is left running. */
export async function runCommand(command: string[], options: CommandOptions = {}): Promise<CommandResult> {
  if (options.signal?.aborted) return { code: codeOf('SIGTERM'), interrupted: true }

  // A group of its own is the surest way to find a command's processes, but it costs the command its terminal.
  const onTerminal = !options.quiet && hasTerminal()
  const older = onTerminal ? runningPids() : undefined
  const stops = watchStops(options.signal)
  let spareGroup = () => {}
  try {
    const child = await start(command, options, onTerminal)
    options.started?.(child.pid as number)
    // Whoever kills this process, or its group, would not reach the command in a group of its own.
    if (hasOwnGroup(onTerminal)) spareGroup = runAsUpstream(() => killGroupAtExit(child.pid as number))
    const tree = new ProcessTree(child.pid as number, older)
    const exited = once(child, 'exit') as Promise<[number | null, NodeJS.Signals]>
    const output = child.stdout ? text(child.stdout) : undefined

    await Promise.race([exited, stops.first])
    // A terminal sends Ctrl-C to the command too, and a second one would break into its clean-up.
    if (stops.seen) await interrupt(child, tree, exited, onTerminal && stops.seen === 'SIGINT' ? undefined : stops.seen)

    const [status, signal] = await exited
    // Something that the command started may still hold its stdout.
    if (status === 0) await Promise.race([output, stops.first])
    const code = (status ?? codeOf(signal)) || (stops.seen ? codeOf(stops.seen) : 0)
    if (code !== 0) await tree.end()
    const stdout = output && (await (code === 0 ? output : rest(child, output)))
    return { code, interrupted: stops.seen !== undefined, ...(stdout !== undefined && { stdout }) }
  } finally {
    spareGroup()
    stops.release()
  }
}

const hasOwnGroup = (onTerminal: boolean) => !onTerminal && process.platform !== 'win32'

async function start(command: string[], options: CommandOptions, onTerminal: boolean): Promise<ChildProcess> {
  const [program, ...args] = command
  if (!program) throw new RespoolError('usage', 'There is no command to run. Give one after "--".')
  const shown = options.quiet ? 'ignore' : 'inherit'
  try {
    // A command has cassettes of its own, even when respool was started inside a test.
    const child = runAsUpstream(() =>
      spawn(program, args, {
        env: options.env,
        cwd: options.cwd,
        stdio: [shown, options.captureStdout ? 'pipe' : shown, shown],
        detached: hasOwnGroup(onTerminal),
      }),
    )
    await once(child, 'spawn')
    return child
  } catch (cause) {
    throw new RespoolError('usage', `Cannot run "${program}": ${whyNotStarted(program, cause)}`, { cause })
  }
}

function whyNotStarted(program: string, error: unknown): string {
  const { code } = error as NodeJS.ErrnoException
  if (code === 'EACCES') return 'it is not executable. Run chmod +x on it, or put its interpreter first.'
  if (code !== 'ENOENT') return messageOf(error)
  return /[\s=|&;]/.test(program)
    ? "there is no such command. No shell reads it: give each argument as a word of its own, or use sh -c '…'."
    : 'there is no such command. Check its spelling and your PATH.'
}

async function interrupt(child: ChildProcess, tree: ProcessTree, exited: Promise<unknown>, signal?: NodeJS.Signals) {
  if (process.platform === 'win32') spawn('taskkill', ['/pid', String(child.pid), '/t', '/f'], { stdio: 'ignore' })
  else if (signal) tree.forward(signal)
  else tree.list()
  await within(GRACE_MS, exited)
  await tree.end()
}

/** What a failed command wrote. A daemon that escaped it may keep the pipe open for ever. */
async function rest(child: ChildProcess, output: Promise<string>): Promise<string> {
  await within(GRACE_MS, output)
  if (!child.stdout?.readableEnded) child.stdout?.push(null)
  return output.finally(() => child.stdout?.destroy())
}

async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController()
  await Promise.race([work, sleep(ms, timer.signal)])
  timer.abort()
}

/** Until `release`, a signal that would end this process is noted instead, as is an abort. */
export function watchStops(abort?: AbortSignal) {
  const { promise, resolve } = Promise.withResolvers<NodeJS.Signals>()
  const stop = (signal: NodeJS.Signals) => {
    stops.seen ??= signal
    resolve(signal)
  }
  const aborted = () => stop('SIGTERM')
  const stops = {
    seen: undefined as NodeJS.Signals | undefined,
    first: promise,
    release() {
      for (const signal of STOP_SIGNALS) process.off(signal, stop)
      abort?.removeEventListener('abort', aborted)
    },
  }
  for (const signal of STOP_SIGNALS) process.on(signal, stop)
  abort?.addEventListener('abort', aborted)
  return stops
}

/** Call this before changing several files synchronously, so that no signal but SIGKILL ends this process among them. */
export function holdStops(): void {
  setImmediate(watchStops().release)
}

function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'))
    return true
  } catch {
    return false
  }
}

/** The exit code that a shell gives for a signal. */
export function codeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal]
}
