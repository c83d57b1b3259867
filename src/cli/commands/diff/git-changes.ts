import { spawnSync } from 'node:child_process'
import { RespoolError } from '../../../core/errors.ts'
import { excerpt, shellWord } from '../../../core/text/printable.ts'

/** A working tree beside one of its revisions. Names are relative to `root`, with forward slashes. */
export interface GitChanges {
  root: string
  /** The files of either side, untracked ones included and ignored ones left out. */
  names: string[]
  /** For each file that differs, what the revision holds: `undefined` if it has no such file. */
  changed: Map<string, Buffer | undefined>
}

/** Runs git the same few times however many files there are. Names pass only NUL-separated, so any name is safe. */
export function gitChanges(ref: string, cwd: string, wanted: (name: string) => boolean): GitChanges {
  const outside = '--base compares with a git revision. Run it inside a repository, or give two files instead.'
  const root = git(cwd, ['rev-parse', '--show-toplevel'], outside).toString().replace(/\n$/, '')
  const unknown = `--base: git knows no revision ${shellWord(ref)}. In a shallow clone, fetch it first.`
  const revision = git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{tree}`], unknown)
  const tree = revision.toString().trim()
  const list = (...args: string[]) => git(root, args).toString().split('\0').slice(0, -1)

  const blobs = new Map<string, string>()
  for (const row of list('ls-tree', '-r', '-z', tree)) {
    const [, id, name] = /^\d+ blob (\w+)\t(.*)$/s.exec(row) ?? []
    if (id && name && wanted(name)) blobs.set(name, id)
  }
  const edited = list('diff', '--name-only', '-z', '--no-renames', '--no-relative', '--ignore-submodules', tree, '--')
  const differing = [...edited, ...list('ls-files', '-z', '--others', '--exclude-standard')].filter(wanted)
  const contents = readBlobs(
    root,
    differing.flatMap((name) => blobs.get(name) ?? []),
  )
  const changed = new Map(differing.map((name) => [name, contents.get(blobs.get(name) ?? '')]))
  return { root, names: [...new Set([...blobs.keys(), ...differing])], changed }
}

function readBlobs(root: string, ids: string[]): Map<string, Buffer> {
  const output = git(root, ['cat-file', '--batch'], undefined, ids.map((id) => `${id}\n`).join(''))
  const contents = new Map<string, Buffer>()
  let at = 0
  for (const id of ids) {
    const start = output.indexOf('\n', at) + 1
    const size = Number(output.toString('latin1', at, start).split(' ')[2])
    if (Number.isNaN(size)) throw new RespoolError('usage', `git lacks the object ${id}. Fetch the whole revision.`)
    contents.set(id, output.subarray(start, start + size))
    at = start + size + 1
  }
  return contents
}

function git(cwd: string, args: string[], problem = `git ${args[0]} failed.`, input = ''): Buffer {
  const { error, status, stdout, stderr } = spawnSync('git', args, { cwd, input, maxBuffer: Infinity })
  if (error) throw new RespoolError('usage', `--base needs git, which could not be run: ${error.message}`)
  if (status === 0) return stdout
  const said = excerpt(stderr.toString().trim(), 300)
  throw new RespoolError('usage', said ? `${problem} (${said})` : problem)
}
