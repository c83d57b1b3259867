import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cliInProcess } from './cli-in-process.ts'
import { tempDir } from './temp-dir.ts'

const ROOT = join(import.meta.dirname, '../..')
export const MAIN = join(ROOT, 'bin/respool.js')
export const SAMPLES = join(ROOT, 'cassettes')

/** Neither the machine's git settings, nor a hook that runs these tests, may reach the repositories that they make. */
function environment(more) {
  const { GIT_DIR, GIT_INDEX_FILE, GIT_WORK_TREE, ...inherited } = process.env
  return { ...inherited, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', ...more }
}

export function run(program, args, { cwd = undefined, env = {}, input = '' } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: environment(env), maxBuffer: 2 ** 28 }
    const child = execFile(program, args, options, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    )
    child.stdin.on('error', () => {}).end(input)
  })
}

/** These commands only read and write files. The others share their streams and signals with a program. */
const FILE_COMMANDS = ['diff', 'import', 'report', 'show', 'verify']

/** Runs the CLI: in this process if the command allows it, and otherwise in one of its own. */
export function respool(args, options = {}) {
  return FILE_COMMANDS.includes(args[0])
    ? cliInProcess(args, { ...options, env: environment(options.env) })
    : run(process.execPath, [MAIN, ...args], options)
}

export const sample = (name) => readFileSync(join(SAMPLES, name), 'utf8')

/** A temporary folder to run the CLI in, with the sample cassettes in `cassettes/`. */
export function sampleProject() {
  const cwd = tempDir()
  cpSync(SAMPLES, join(cwd, 'cassettes'), { recursive: true })
  const path = (name) => join(cwd, name)
  const read = (name) => readFileSync(path(name), 'utf8')
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), content)
  }
  return {
    cwd,
    path,
    read,
    write,
    edit(name, from, to) {
      if (read(name).replace(from, to) === read(name)) throw new Error(`${name} has no ${from}`)
      write(name, read(name).replace(from, to))
    },
    respool: (args, options = {}) => respool(args, { cwd, ...options }),
    async git(...args) {
      const { code, stdout, stderr } = await run(
        'git',
        ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args],
        { cwd },
      )
      if (code !== 0) throw new Error(stderr)
      return stdout
    },
  }
}
