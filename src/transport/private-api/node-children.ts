// Node has no public way to change the environment of every child, or to learn a free port without waiting. Its
// diagnostics channels come too late, and replacing `spawn` would miss `exec` and every reference taken earlier.
// So this file relies on:
//
// - `ChildProcess.prototype.spawn`, which starts every asynchronous child, and the `args` and `envPairs` of its options.
// - The `spawn_sync` binding, which does the same for `spawnSync`, `execSync` and `execFileSync`.
// - A server's `_listen2`, which binds at once, where `listen` first looks its host up.
// - The list of flags at the end of the message of ERR_WORKER_INVALID_EXEC_ARGV.
//
// Without the first two, interception refuses to start. Without the third, starting a child throws.
import type { AddressInfo, Server } from 'node:net'
import { changedInternal } from './changed.ts'

type Environment = NodeJS.ProcessEnv
type Spawner = { spawn?(options: { args?: string[]; envPairs?: string[] }): unknown }

/** A child that is about to start. */
export interface Launch {
  args: readonly string[]
  env(): Environment
  /** Beside this thread, while this thread waits, or in place of this process. */
  way: 'async' | 'sync' | 'execve'
}

type Change = (launch: Launch) => Environment | undefined

/** Gives a child the environment that `change` returns. With `undefined`, the child is left alone. */
export function beforeSpawn(change: Change): void {
  const { ChildProcess } = process.getBuiltinModule('node:child_process')
  wrapSpawn(ChildProcess.prototype as Spawner, change, 'async')
  // Node's permission model forbids the binding.
  if (process.permission) return
  wrapSpawn(syncBinding(), change, 'sync')
}

function wrapSpawn(spawner: Spawner, change: Change, way: Launch['way']): void {
  const realSpawn = spawner.spawn
  if (!realSpawn) throw changedInternal('the internals of node:child_process')
  spawner.spawn = function spawn(options) {
    const { args = [], envPairs = [] } = options
    const env = change({ args, env: () => Object.fromEntries(envPairs.map(nameAndValue)), way })
    if (env) options.envPairs = Object.entries(env).map(([name, value]) => `${name}=${value}`)
    return realSpawn.call(this, options)
  }
}

function nameAndValue(pair: string): [string, string] {
  // On Windows a name may start with an equals sign.
  const at = pair.indexOf('=', 1)
  return [pair.slice(0, at), pair.slice(at + 1)]
}

function syncBinding(): Spawner {
  // The call warns under --pending-deprecation. Under --no-deprecation, the setting is on and cannot be changed.
  const { noDeprecation } = process
  Reflect.set(process, 'noDeprecation', true)
  try {
    return Reflect.get(process, 'binding')?.('spawn_sync') ?? {}
  } finally {
    Reflect.set(process, 'noDeprecation', noDeprecation)
  }
}

/** Listens on a free loopback port, and gives its number. */
export function listenNow(server: Server): number {
  Reflect.get(server, '_listen2')?.call(server, '127.0.0.1', 0, 4)
  const address = server.address() as AddressInfo | null
  if (!address) throw changedInternal('opening a loopback port for a child process')
  return address.port
}

/** The flags that a worker was refused for, because they apply to a whole process. Empty for any other error. */
export function flagsRefusedBy(error: unknown): string[] {
  const { code, message } = error as NodeJS.ErrnoException
  return code === 'ERR_WORKER_INVALID_EXEC_ARGV' ? message.slice(message.indexOf(': ') + 2).split(', ') : []
}
