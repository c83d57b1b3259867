// Finds and ends all that a command started. For `sh -c 'server & client'` that is the shell, its children by parent id,
// and the server even after the shell has gone, by process group.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { now, sleep } from '../../core/clock.ts'

interface Process {
  pid: number
  parent: number
  group: number
}

/** How long what a command left behind has to end by itself. */
const GRACE_MS = 1000

/** A command and everything that it started. */
export class ProcessTree {
  /** Remembered, because a process whose parent has ended can no longer be traced to the command. */
  readonly #members: Set<number>
  readonly #root: number
  readonly #older: Set<number> | undefined

  /** `older` is for a command that shares our process group: what `runningPids` gave just before it started. */
  constructor(root: number, older?: Set<number>) {
    this.#root = root
    this.#members = new Set([root])
    this.#older = older
  }

  /** The members that still run. */
  list(): number[] {
    const all = processes()
    for (const { pid } of this.#byGroup(all)) this.#members.add(pid)
    const children = Map.groupBy(all, ({ parent }) => parent)
    for (const member of this.#members) for (const { pid } of children.get(member) ?? []) this.#members.add(pid)

    // The id of a process that has ended may be given to an unrelated one.
    const running = new Set(all.map(({ pid }) => pid))
    for (const member of this.#members) if (!running.has(member)) this.#members.delete(member)
    return [...this.#members]
  }

  /** As a terminal would, this leaves other groups to whoever started them, so that none gets the signal twice. */
  forward(signal: NodeJS.Signals): void {
    const members = this.list()
    for (const pid of this.#older ? members : [-this.#root]) send(pid, signal)
  }

  /** Asks every member to end, then kills those that do not. */
  async end(): Promise<void> {
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      for (const pid of this.list()) send(pid, signal)
      for (const deadline = now() + GRACE_MS; now() < deadline; await sleep(10)) {
        if (this.list().length === 0) return
      }
    }
  }

  /** In a group that we share with a pipeline or a script, only the orphans that are newer than the command count. */
  #byGroup(all: Process[]): Process[] {
    const older = this.#older
    if (!older) return all.filter(({ group }) => group === this.#root)
    const ours = all.find(({ pid }) => pid === process.pid)?.group
    const job = all.filter(({ group }) => group === ours)
    return job.filter(({ pid, parent }) => !older.has(pid) && !job.some((other) => other.pid === parent))
  }
}

export function runningPids(): Set<number> {
  return new Set(processes().map(({ pid }) => pid))
}

/** The parent of this process, its parent, and so on. */
export function ancestorPids(): number[] {
  const parents = new Map(processes().map(({ pid, parent }) => [pid, parent]))
  const ancestors = new Set([process.ppid])
  for (const pid of ancestors) ancestors.add(parents.get(pid) ?? pid)
  return [...ancestors]
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal)
  } catch {
    // It has just ended, or it runs as another user.
  }
}

/** Zombies are left out: they have ended, and in a container nothing may ever collect them. */
function processes(): Process[] {
  return processRows().flatMap((row) => {
    const [pid, state, parent, group] = row.trim().split(/\s+/)
    return state && !state.startsWith('Z') ? [{ pid: Number(pid), parent: Number(parent), group: Number(group) }] : []
  })
}

/** Lines of "pid state parent group". Slim Linux images have no `ps`, and Windows has no process groups. */
function processRows(): string[] {
  if (process.platform === 'win32') return []
  if (process.platform !== 'linux') {
    return execFileSync('ps', ['-A', '-opid=', '-ostate=', '-oppid=', '-opgid='], { encoding: 'utf8' }).split('\n')
  }
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) ? [readFileSync(`/proc/${pid}/stat`, 'latin1').replace(/\(.*\)/s, '')] : []
    } catch {
      return []
    }
  })
}
