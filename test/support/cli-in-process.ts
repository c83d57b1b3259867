// Runs the CLI's own entry point in the test's process, at a twentieth of the cost of starting Node and loading it.
// For as long as the command runs, it has the process's arguments, folder, environment and standard streams.
import { Console } from 'node:console'
import { PassThrough, Readable } from 'node:stream'
import { text } from 'node:stream/consumers'

const ENTRY = new URL('../../src/cli/main.ts', import.meta.url).pathname
let runs = 0
let last = Promise.resolve()

/** Commands that are started together take turns. */
export function cliInProcess(args, options) {
  const result = last.then(() => runAlone(args, options))
  last = result.catch(() => {})
  return result
}

async function runAlone(args, { cwd = process.cwd(), env, input = '' }) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()]
  const written = Promise.all([text(stdout), text(stderr)])
  const home = process.cwd()
  process.chdir(cwd)
  const restorers = [
    () => process.chdir(home),
    replace(globalThis, { console: new Console({ stdout, stderr }) }),
    replace(process, {
      argv: [process.execPath, ENTRY, ...args],
      env,
      stdin: Readable.from([Buffer.from(input)]),
      stdout,
      stderr,
    }),
  ]
  let code: number
  try {
    // A new query makes a new instance of this one module. What it imports stays loaded.
    await import(`${ENTRY}?run=${++runs}`)
    code = process.exitCode ?? 0
  } finally {
    process.exitCode = undefined
    for (const restore of restorers) restore()
    stdout.end()
    stderr.end()
  }
  const [out, err] = await written
  return { code, stdout: out, stderr: err }
}

/** Sets properties, those with only a getter too. Gives the way to put the old ones back. */
function replace(owner, values) {
  const old = Object.keys(values).map((name) => [name, Object.getOwnPropertyDescriptor(owner, name)])
  Object.defineProperties(owner, Object.getOwnPropertyDescriptors(values))
  return () => Object.defineProperties(owner, Object.fromEntries(old))
}
