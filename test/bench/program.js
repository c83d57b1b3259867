// A Python program behind a proxy, timed from the proxy's start to its end. The floor's server is up already.
import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { serverFromMemory } from './contestants/floor.js'
import { timed } from './measure.js'
import { eventsOf, requestsOf } from './workloads.js'

const here = (path) => join(import.meta.dirname, path)
const run = promisify(execFile)

/** A job for each contestant that has a command. `dirs` hold their recordings of `talk`. */
export async function programJobs(talk, dirs, scratch) {
  const bodies = join(scratch, 'bodies.jsonl')
  const lines = requestsOf(talk).map((body) => JSON.stringify(body))
  writeFileSync(bodies, lines.join('\n'))
  // A version manager's shim would take longer than the program.
  const python = String(execFileSync('python3', ['-c', 'import sys; print(sys.executable)'])).trim()
  const args = [here('agent.py'), bodies, String(talk.turns.flatMap(eventsOf).length)]
  const against = (origin) => run(python, args, { env: { ...process.env, OPENAI_BASE_URL: `${origin}/v1` } })

  async function aimock() {
    const command = here('node_modules/@copilotkit/aimock/dist/cli.js')
    const flags = ['--port', '0', '--chunk-size', '5', '--journal-max', '1', '--fixtures', dirs.aimock]
    const server = spawn(process.execPath, [command, ...flags], { stdio: ['ignore', 'pipe', 'inherit'] })
    const origin = await new Promise((listening) =>
      server.stdout.on('data', (text) => /http:\S+/.test(text) && listening(/http:\S+/.exec(text)[0])),
    )
    await against(origin).finally(() => server.kill('SIGKILL'))
    await once(server, 'exit')
  }
  const replay = [here('../../bin/respool.js'), 'replay', join(dirs.respool, 'run.yaml'), '--', python, ...args]
  const floor = await serverFromMemory(talk)
  return {
    respool: () => timed(() => run(process.execPath, replay)),
    aimock: () => timed(aimock),
    floor: () => timed(() => against(floor)),
  }
}
