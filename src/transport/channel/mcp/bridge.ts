// The process that an MCP client starts in its server's place. See link.ts. It loads nothing of the engine, since
// the client waits for it in every test.

import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import type { Readable, Writable } from 'node:stream'
import { nextMacrotask, sleep } from '../../../core/clock.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { LIMITS, mebibytes } from '../../../core/limits.ts'
import { killGroupAtExit } from '../../../core/process-group.ts'
import type { Exit } from '../../../wire/mcp/stdio.ts'
import { takeLink } from '../../child/link.ts'
import {
  type FromBridge,
  type Launch,
  LINK_PATH,
  LineTooLong,
  type Link,
  linesOf,
  received,
  send,
  type ToBridge,
} from './link.ts'

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
/** How long a server has to end after its input has, and then after SIGTERM. A client gives the bridge 2 seconds for each. */
const GRACE_MS = { input: 1500, signal: 1000 }
const HAS_GROUPS = process.platform !== 'win32'

/** Opens a link to the cassette behind a loopback port. */
export async function linkTo(origin: string): Promise<Link> {
  const { request } = process.getBuiltinModule('node:http')
  try {
    const output = request(new URL(LINK_PATH, origin), { method: 'POST', agent: false }).on('error', () => {})
    output.setNoDelay()
    output.flushHeaders()
    const [input] = await once(output, 'response')
    if (input.statusCode === 200) return { input, output }
    output.destroy()
    throw new Error(`HTTP ${input.statusCode}`)
  } catch (cause) {
    throw new RespoolError('usage', `respool: no cassette takes MCP at ${origin} (${messageOf(cause)}).`, { cause })
  }
}

/** Stands in for a server on this process's stdio, until the link ends. Gives the exit code. */
export async function runBridge([command = '', ...args]: string[], link: Link): Promise<number> {
  const env = { ...process.env }
  // The server is like a wrapped tool: none of its own traffic will happen on replay.
  takeLink(env)
  const launch = { command, args, env }
  const tell = (message: FromBridge) => send(link, message)
  tell({ launch })

  let server: ServerProcess | undefined
  let exit: Exit = { code: 0, signal: null }
  const stop = (signal: NodeJS.Signals) => {
    exit = { code: null, signal }
    server?.signal(signal)
    link.input.destroy()
  }
  for (const signal of STOP_SIGNALS) process.on(signal, stop)
  process.stdout.on('error', () => link.input.destroy())
  void passOn(process.stdin, 'client', link, (line) => tell({ fromClient: line })).then(() =>
    tell({ clientLeft: true }),
  )

  for await (const message of received<ToBridge>(link)) {
    if ('toClient' in message) process.stdout.write(`${message.toClient}\n`)
    else if ('toServer' in message) {
      server ??= new ServerProcess(launch, link)
      server.write(message.toServer)
    } else if ('endInput' in message) server?.endInput()
    else if ('flush' in message) void afterInput().then(() => tell({ flushed: true }))
    else if ('exit' in message) exit = message.exit
    else for (const [name, value] of Object.entries(message.env)) env[name] = value ?? undefined
  }
  link.output.destroy()
  process.stdin.destroy()
  await server?.end()
  for (const signal of STOP_SIGNALS) process.off(signal, stop)
  return exit.code ?? 128 + (constants.signals[exit.signal as NodeJS.Signals] ?? 0)
}

/** The event loop reads its pipes once between two turns. */
const afterInput = () => nextMacrotask().then(nextMacrotask)

async function passOn(stream: Readable, writer: string, link: Link, take: (line: string) => unknown) {
  try {
    for await (const line of linesOf(stream, LIMITS.bodyBytes)) await take(line)
  } catch (error) {
    // Escaped, a line of control characters may be too long for a string.
    if (!(error instanceof LineTooLong || error instanceof RangeError)) return
    send(link, { problem: `a message of the ${writer} is over the limit of ${mebibytes(LIMITS.bodyBytes)}.` })
  }
}

/** The real server, in a process group of its own, since `npx` and its like are several processes. */
class ServerProcess {
  #child: ChildProcessByStdio<Writable, Readable, null> | undefined
  #exited: Promise<unknown> | undefined

  constructor({ command, args, env }: Launch, link: Link) {
    const tell = (message: FromBridge) => send(link, message)
    const notStarted = (error: unknown) => {
      const cause = (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such command' : messageOf(error)
      tell({ problem: `cannot run "${command}": ${cause}.` })
    }
    try {
      const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'inherit'], detached: HAS_GROUPS })
      child.on('error', notStarted).stdin.on('error', () => {})
      if (child.pid === undefined) return
      // A client may kill the bridge outright.
      if (HAS_GROUPS) killGroupAtExit(child.pid)
      const exited = new Promise<Exit>((resolve) => child.once('exit', (code, signal) => resolve({ code, signal })))
      const output = passOn(child.stdout, 'server', link, async (line) => {
        tell({ fromServer: line })
        // A server that writes faster than the cassette reads has to wait, or its lines would pile up here.
        if (link.output.writableNeedDrain) await once(link.output, 'drain')
      })
      void output.then(async () => tell({ serverExited: await exited }))
      this.#child = child
      this.#exited = exited
    } catch (error) {
      notStarted(error)
    }
  }

  write(line: string): void {
    this.#child?.stdin.write(`${line}\n`)
  }

  endInput(): void {
    this.#child?.stdin.end()
  }

  signal(signal: NodeJS.Signals): void {
    const pid = this.#child?.pid
    try {
      if (pid) process.kill(HAS_GROUPS ? -pid : pid, signal)
    } catch {
      // It has ended.
    }
  }

  /** In the steps that the protocol asks for. */
  async end(): Promise<void> {
    this.endInput()
    await this.#exitWithin(GRACE_MS.input)
    this.signal('SIGTERM')
    await this.#exitWithin(GRACE_MS.signal)
    this.signal('SIGKILL')
    await this.#exited
    this.#child?.stdout.destroy()
  }

  async #exitWithin(ms: number): Promise<void> {
    const timer = new AbortController()
    await Promise.race([this.#exited, sleep(ms, timer.signal)])
    timer.abort()
  }
}
