import { testEnvironment } from '../core/realm.ts'
import { checkOptions, checkValue, is } from '../core/validate.ts'
import { attachSession } from '../engine/session-of.ts'
import { intercept } from '../transport/intercept.ts'
import { watchMinting } from '../values/kinds/minted.ts'
import { type Script, ScriptPlayer } from '../wire/scripted/script.ts'
import { DUMMY_KEY, FIRST_KEY_VARIABLES } from '../wire/vendors.ts'
import { type Cassette, cassetteOf } from './cassette.ts'
import { CASSETTE_OPTIONS, type CassetteOptions } from './options.ts'

/** What `withScript` gives its function. The matchers take it as they take a cassette, also once the run has ended. */
export type ScriptedRun = Pick<Cassette, 'calls' | 'report' | 'secret' | 'env'>

/** Which requests a script answers. */
export interface ScriptOptions extends Pick<CassetteOptions, 'hosts'> {
  /** `false` lets a request pass that only looks like a model call, such as one to your own app's `/api/chat`. */
  capture?: CassetteOptions['capture']
}

/**
 * Runs `fn` with its model calls answered from a script, whatever their host and wire, and gives `fn`'s result.
 * It needs no key and writes no file. It rejects if the script has a reply too many or too few.
 *
 * @example
 * await withScript([{ error: { status: 529, message: 'Overloaded' } }, 'Done.'], async (run) => {
 *   await myAgent('Fix the failing test.')
 *   expect(await run.calls()).toHaveLength(2)
 * })
 */
export async function withScript<T>(
  script: Script,
  fn: (run: ScriptedRun) => T | Promise<T>,
  options: ScriptOptions = {},
): Promise<T> {
  const player = new ScriptPlayer('withScript', script, { ids: 'deterministic' })
  checkValue('withScript(script, fn)', 'fn', fn, is.function)
  checkOptions('withScript', options, { capture: CASSETTE_OPTIONS.capture, hosts: CASSETTE_OPTIONS.hosts })
  watchMinting()
  const { ScriptScope } = await import('./script-scope.ts')
  const scope = new ScriptScope(player, options)
  const { session } = scope
  const { calls, report, secret } = cassetteOf(session)
  const env = async () => (await import('../transport/child/children.ts')).launcherVariables(scope)
  const run = attachSession({ calls, report, secret, env }, session)
  try {
    const result = await withDummyKeys(() => intercept(scope, () => fn(run)))
    await session.close()
    scope.checkUnused()
    return result
  } catch (error) {
    await session.discard()
    // Whatever the app made of a call that got no reply, that is the cause.
    throw session.failure ?? error
  }
}

/** The variables that scripts have given a dummy key, with what they held. Scripts may overlap, so the last one tidies up. */
const lent = { scripts: 0, before: new Map<string, string | undefined>() }

/** SDK constructors insist on a key. An empty one counts as unset. */
async function withDummyKeys<T>(fn: () => Promise<T>): Promise<T> {
  lent.scripts++
  for (const name of FIRST_KEY_VARIABLES.filter((it) => !testEnvironment()[it])) {
    lent.before.set(name, testEnvironment()[name])
    testEnvironment()[name] = DUMMY_KEY
  }
  try {
    return await fn()
  } finally {
    if (--lent.scripts === 0) takeBackKeys()
  }
}

function takeBackKeys(): void {
  for (const [name, value] of lent.before) {
    if (testEnvironment()[name] !== DUMMY_KEY) continue
    if (value === undefined) delete testEnvironment()[name]
    else testEnvironment()[name] = value
  }
  lent.before.clear()
}
