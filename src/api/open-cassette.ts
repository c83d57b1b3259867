import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { readCassette } from '../cassette/file.ts'
import { isExchange, type Recording } from '../cassette/log.ts'
import { RespoolError } from '../core/errors.ts'
import { shownPath } from '../core/text/printable.ts'
import { checkOptions, checkValue, is, rule } from '../core/validate.ts'
import { type Advice, adviceFor } from '../engine/explain/advice.ts'
import { POLICIES } from '../engine/policy.ts'
import { Session } from '../engine/session.ts'
import { sessionOf } from '../engine/session-of.ts'
import type { SessionSettings } from '../engine/settings.ts'
import { noteReading, stagingJob } from '../engine/stage.ts'
import { intercept } from '../transport/intercept.ts'
import { checkRuntime } from '../transport/runtime.ts'
import { runAsUpstream } from '../transport/scope.ts'
import { watchMinting } from '../values/kinds/minted.ts'
import { isMcp } from '../wire/mcp/traffic.ts'
import type { Sent } from '../wire/model-traffic.ts'
import { type Cassette, cassetteOf } from './cassette.ts'
import { callerOf, claimOn } from './claims.ts'
import { CASSETTE_OPTIONS, type CassetteOptions, isCaptured, modeOf } from './options.ts'

/**
 * Runs `fn` with all the HTTP of its async context recorded or replayed, closes the cassette, and gives `fn`'s result.
 * If `fn` throws, nothing is saved. If a miss came first, the miss is what this rejects with.
 *
 * @example
 * const report = await withCassette('cassettes/agent.yaml', {}, async (cassette) => {
 *   await myAgent('Fix the failing test.')
 *   return cassette.report()
 * })
 */
export async function withCassette<T>(
  path: string | URL,
  options: CassetteOptions,
  fn: (cassette: Cassette) => T | Promise<T>,
): Promise<T> {
  checkValue('withCassette(path, options, fn)', 'fn', fn, is.function)
  checkRuntime()
  return runWith(await openFor({ caller: callerOf(withCassette) }, path, options), fn)
}

/**
 * Opens a cassette and intercepts nothing: give `cassette.fetch` to your client, and call `close()` at the end.
 *
 * @example
 * const cassette = await openCassette('cassettes/agent.yaml')
 * await myAgent(new OpenAI({ fetch: cassette.fetch }))
 * await cassette.close()
 */
export function openCassette(path: string | URL, options: CassetteOptions = {}): Promise<Cassette> {
  return open({ caller: callerOf(openCassette) }, path, options)
}

/** What a test runner or a command knows about the cassette that it opens. */
export interface Opener {
  /** The commands that failures suggest. */
  advice?: Advice
  /** The file, suites and title of the test that owns the cassette. */
  test?: string[]
  /** Where the user's code opened it. */
  caller?: () => string
  /** Reads the cassette for a replay. */
  read?: ((path: string) => Recording) | undefined
}

const PATH = rule("a path, such as 'cassettes/agent.yaml'", (value) => value instanceof URL || is.name.fits(value))

/** For a caller that is about to run the agent, and so should hear at once if the path may not be recorded to. */
export async function openFor(opener: Opener, path: string | URL, options: CassetteOptions): Promise<Cassette> {
  const cassette = await open(opener, path, options)
  const { failure } = sessionOf(cassette)
  if (failure) throw failure
  return cassette
}

async function open(opener: Opener, path: string | URL, options: CassetteOptions): Promise<Cassette> {
  watchMinting()
  const cassette = cassetteOf(await sessionFor(opener, path, options))
  declareValues(cassette, options)
  return cassette
}

/** Applies the options `masks` and `variables`. */
export function declareValues(cassette: Cassette, options: CassetteOptions): void {
  for (const [name, pattern] of Object.entries(options.masks ?? {})) cassette.mask(name, pattern)
  for (const [name, value] of Object.entries(options.variables ?? {})) cassette.variable(name, value as string)
}

async function sessionFor(opener: Opener, given: string | URL, options: CassetteOptions): Promise<Session> {
  checkValue('respool', 'the first argument', given, PATH)
  checkOptions('respool', options, CASSETTE_OPTIONS)
  const path = given instanceof URL ? fileURLToPath(given) : resolve(given)
  const { test, advice = adviceFor() } = opener
  const { ignore, sideTraffic, speed, headers, hosts, root = '.' } = options
  const settings = {
    path,
    advice,
    ignore,
    sideTraffic,
    speed,
    headers,
    hosts,
    root: resolve(root),
    capture: options.capture,
    captures: (url: URL, sent?: Sent) => isCaptured(url, options, sent),
  }
  const [mode, exists] = [modeOf(options), existsSync(path)]

  if (mode === 'live') {
    // The rules say what varies, so they make this run's Report comparable with the golden.
    const { rulesAt } = await import('../engine/record/save-guard.ts')
    const recording = { test, rules: rulesAt(path), entries: [], variables: {} }
    return new Session({ ...settings, policy: POLICIES.live, recording })
  }
  const claim = () => claimOn(path, test?.join(' > ') ?? opener.caller?.() ?? 'a command')
  if (mode === 'record' || (mode !== 'replay' && !exists)) {
    const taken = claim()
    taken.take()
    const { rulesAt, whyTargetIsRefused } = await import('../engine/record/save-guard.ts')
    const refusal = whyTargetIsRefused(path)
    const recording = { test, rules: rulesAt(path), entries: [], variables: {} }
    return new Session({ ...settings, policy: POLICIES.record, recording, claim: taken, refusal })
  }
  if (mode === 'update') {
    const { sourceAt } = await import('../engine/update/conflict.ts')
    // It may run git, which is no child of the test's.
    const source = runAsUpstream(() => sourceAt(path, advice))
    const update: SessionSettings = { ...settings, ...source, policy: POLICIES.update, test, claim: claim() }
    if (options.mode && (test || opener.caller)) {
      update.advice = { ...advice, record: `${advice.record}   # without the option mode: 'update'` }
    }
    // A test runner and a command have a summary of their own.
    if (opener.caller)
      update.onSaved = async () => console.error(await (await import('./tally.ts')).outcomeInWords(session))
    const session = new Session(update)
    return session
  }
  if (!exists) {
    throw new RespoolError(
      'missing-file',
      `${shownPath(path)}: there is no such cassette.\n  Record it:   ${advice.update}`,
    )
  }
  const policy = POLICIES[stagingJob() ?? 'replay']
  noteReading(path)
  const recording = (opener.read ?? readCassette)(path)
  // Format 1 has no times. When it was recorded, an MCP server on loopback passed through as the app's own.
  const lacksMcp = recording.entries.every((it) => it.at === undefined && !(isExchange(it) && isMcp(it.request)))
  const captures = (url: URL, sent?: Sent) => isCaptured(url, options, sent, { localMcp: !lacksMcp })
  return new Session({ ...settings, captures, policy, recording })
}

/** Runs `fn` inside an open cassette, and then closes or discards that. */
export async function runWith<T>(cassette: Cassette, fn: (cassette: Cassette) => T | Promise<T>): Promise<T> {
  const session = sessionOf(cassette)
  let result: T
  try {
    result = await intercept(session, () => fn(cassette))
  } catch (error) {
    await session.discard()
    // Whatever the app made of a miss, the miss is the cause. Its own error could quote a secret, so it is left out.
    throw session.failure ?? error
  }
  await session.close()
  return result
}
