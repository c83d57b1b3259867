// A folder in which the agent and the commands run as real processes, against a model that a test can stall.
import { spawn, spawnSync } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import * as fs from 'node:fs'
import { join, relative } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { startScriptedServer } from '../../src/index.ts'
import { MCP_SERVER, overStdio } from '../support/mcp-client.js'
import { watch } from '../support/processes.ts'
import { MAIN } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'

export const KEY = 'Zq8xLm3Vt7Rk2Yp9Wd4Hs6Bn1Cf5Gj0A'
export const CASSETTE = 'cassettes/run.yaml'

/** Command lines, as arguments of Node. */
export const agent = (ways, ...cassette) => [join(import.meta.dirname, 'run-agent.js'), ways, ...cassette]
export const respool = (...args) => [MAIN, ...args]
export const around = (args, command) => respool(...args, '--', process.execPath, ...command)

/** The text of each file under a folder. */
function filesIn(folder) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = entries.map((entry) => join(entry.parentPath, entry.name))
  return Object.fromEntries(paths.map((path) => [relative(folder, path), fs.readFileSync(path, 'utf8')]))
}

/** The processes that work in a folder. All that a test starts do, wherever they end up in the tree of processes. */
function processesIn(folder) {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      return /^\d+$/.test(pid) && fs.readlinkSync(`/proc/${pid}/cwd`) === folder ? Number(pid) : []
    } catch {
      return []
    }
  })
}

/** One may end by itself as another is killed, which the program `kill` takes in its stride. */
const kill = (pids) => void spawnSync('kill', ['-KILL', ...pids.map(String)])

export async function newProject() {
  const [cwd, TMPDIR] = [fs.realpathSync(tempDir()), tempDir()]
  fs.mkdirSync(join(cwd, 'cassettes'))
  const model = new EventEmitter()
  const server = await startScriptedServer(({ messages }) => {
    const [prompt, ...rest] = messages.at(-1).content.split('\n')
    return prompt.endsWith('stall')
      ? new Promise(() => model.emit('stalled'))
      : `Done with ${prompt}: ${rest.join(' ')}`
  })
  onTestFinished(() => {
    kill(processesIn(cwd))
    return server.close()
  })
  const base = { ...process.env, TMPDIR, OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${server.url}/v1` }
  const start = (args, env = {}) => watch(spawn(process.execPath, args, { cwd, env: { ...base, ...env } }))

  return {
    upstream: server.url,
    /** The agent behind `respool record`, `update` or `replay`. */
    proxy: (mode, ways) =>
      around([mode, CASSETTE, ...(mode === 'replay' ? [] : ['--upstream', server.url])], agent(ways)),
    path: (file) => join(cwd, file),
    read: (file = CASSETTE) => fs.readFileSync(join(cwd, file), 'utf8'),
    write: (file, text = '') => fs.writeFileSync(join(cwd, file), text),
    /** The cassettes and goldens, without the drafts that a later save removes. */
    files: () =>
      Object.fromEntries(Object.entries(filesIn(join(cwd, 'cassettes'))).filter(([it]) => !it.endsWith('.tmp'))),
    processes: () => processesIn(cwd),
    kill,
    /** A client of `respool mcp`, with a cassette of its own. */
    mcp(...flags) {
      const args = respool('mcp', CASSETTE, ...flags, '--', 'node', MCP_SERVER)
      return overStdio({ command: 'env', args: ['-C', cwd, process.execPath, ...args], env: { TMPDIR } })
    },
    stalled: () => once(model, 'stalled'),
    start,
    async succeeds(args, env = {}) {
      const result = await start(args, env).done
      expect(result.code, result.stderr + result.stdout).toBe(0)
      return result
    },
    /** No process is left, and no file holds the key. Gives the names of respool's temporary files. */
    async expectNothingLeft() {
      await expect.poll(() => processesIn(cwd), { timeout: 30_000 }).toEqual([])
      expect(JSON.stringify([filesIn(join(cwd, 'cassettes')), filesIn(TMPDIR)])).not.toContain(KEY)
      return fs.readdirSync(TMPDIR).filter((name) => name.startsWith('respool-'))
    },
  }
}
