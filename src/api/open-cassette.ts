import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { readCassette } from '../cassette/file.ts'
import { RespoolError } from '../core/errors.ts'
import { shownPath } from '../core/text/printable.ts'
import { adviceFor } from '../engine/explain/advice.ts'
import { Matcher } from '../engine/match/matcher.ts'
import { Bindings } from '../values/bindings.ts'
import { RunValues } from '../values/run-values.ts'
import { Secrets } from '../values/secrets/secrets.ts'
import { Cassette } from './cassette.ts'
import { type CassetteOptions, checkOptions, modeOf } from './options.ts'
import { ReplaySession } from './replay-session.ts'

/** Opens a cassette and patches nothing: give `cassette.fetch` to your client, and call `close()` at the end. */
export async function openCassette(path: string | URL, options: CassetteOptions = {}): Promise<Cassette> {
  if (!(path instanceof URL) && (typeof path !== 'string' || path === ''))
    throw new RespoolError('usage', "Give the cassette's path first, such as 'cassettes/agent.yaml'.")
  checkOptions(options)
  const file = path instanceof URL ? fileURLToPath(path) : resolve(path)
  const mode = modeOf(options)
  const run = RunValues.here(resolve(options.root ?? '.'))
  const secrets = new Secrets()
  const exists = existsSync(file)

  if (mode === 'record' || (mode === 'missing' && !exists)) {
    const { RecordSession } = await import('./record-session.ts')
    return new Cassette(file, new RecordSession(file, run, secrets, options), run, secrets, options)
  }

  const advice = options.advice ?? adviceFor()
  if (!exists)
    throw new RespoolError(
      'missing-file',
      `${shownPath(file)}: there is no such cassette.\n  Record it:   ${advice.record}`,
    )
  const recording = readCassette(file)
  const matcher = new Matcher(new Bindings(run, secrets, recording.variables), options.ignore)
  return new Cassette(file, new ReplaySession(file, recording, matcher, options, advice), run, secrets, options)
}
