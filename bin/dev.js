// dev.js [--in <package folder>] [command…]
// Runs a command in this checkout, after getting what it needs: a current Node, the packages and a build.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, statSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { nodeIsCurrent, OLDEST_NODE } from './node-version.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const path = [join(root, 'node_modules/.bin'), process.env.PATH]

/** Ends this process if the command fails. Set-up writes to stderr, so stdout holds only the last command's output. */
function run(command, args, { cwd = root, stdout = 2, ifAbsent = `${command} was not found.` } = {}) {
  const env = { ...process.env, PATH: path.join(delimiter) }
  const shell = process.platform === 'win32'
  const { status, error } = spawnSync(command, args, { cwd, env, shell, stdio: [0, stdout, 2] })
  if (error) console.error(error.code === 'ENOENT' ? ifAbsent : error.message)
  if (status !== 0) process.exit(status ?? 2)
}

if (!nodeIsCurrent) {
  const prefix = join(root, '.node/24')
  if (!existsSync(join(prefix, 'bin/node'))) {
    const need = `respool needs Node ${OLDEST_NODE} or newer, and this is Node ${process.versions.node}.`
    run('micromamba', ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'nodejs=24'], {
      ifAbsent: `${need}\nInstall Node 24, or install micromamba and this command will fetch Node 24 into .node/.`,
    })
  }
  path.unshift(join(prefix, 'bin'))
}

const changed = (...path) => statSync(join(...path), { throwIfNoEntry: false })?.mtimeMs ?? 0

function install(cwd) {
  if (changed(cwd, 'node_modules/.package-lock.json') < changed(cwd, 'package-lock.json'))
    run('npm', ['ci', '--ignore-scripts'], { cwd })
}

const words = process.argv.slice(2)
const cwd = words[0] === '--in' ? join(root, words.splice(0, 2)[1]) : root
for (const folder of new Set([root, cwd])) install(folder)
const sources = ['src', 'bin'].flatMap((folder) => [
  folder,
  ...readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
])
const built = changed(root, 'dist/index.d.ts')
if (sources.some((file) => changed(root, file) > built)) run('npm', ['run', '--silent', 'prepare'])
if (words.length > 0) run(words[0], words.slice(1), { cwd, stdout: 1 })
