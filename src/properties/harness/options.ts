import { types } from 'node:util'
import { CASSETTE_OPTIONS, type CassetteOptions } from '../../api/options.ts'
import { RespoolError } from '../../core/errors.ts'
import { checkOptions, is, rule } from '../../core/validate.ts'
import { PROVIDERS, providerOrQuirk, QUIRK_NAMES } from '../../wire/variations/registry.ts'

type Names = string | readonly string[]

/** The options of a cassette that bear on how a replay matches. */
const REPLAY_OPTIONS = ['ignore', 'sideTraffic', 'capture', 'hosts', 'masks', 'variables', 'root'] as const

type ReplayOption = (typeof REPLAY_OPTIONS)[number]

/** Picks the members that each replay gets, from a user's options or from the table that checks them. */
export const replayOptionsIn = <T extends Partial<Record<ReplayOption, unknown>>>(all: T) =>
  Object.fromEntries(REPLAY_OPTIONS.map((name) => [name, all[name]])) as Pick<T, ReplayOption>

/** The options of `checkHarness`. */
export interface HarnessOptions<Result = unknown> extends Pick<CassetteOptions, ReplayOption> {
  /** `framing`, `faults`, `quirks` or `all`, and providers, as `mistral` or `quirks:mistral`. Default: framing and faults. */
  variations?: Names | { framing?: boolean; faults?: boolean; quirks?: boolean | Names }
  /** Adds the quirks of these providers, or `all`. A single quirk can be named too. */
  quirks?: boolean | Names
  /** Default: a new one each time. A failure prints it. */
  seed?: number
  /** Default: 100, or as many as it takes to try every aimed variation. */
  runs?: number
  /** Milliseconds after which a run has hung. Default: ten times the baseline's time, and at least 1000. */
  timeout?: number
  /** Whether a result is the harness's way to report a failure. An `Error` and a failed Report are known as such. */
  isFailure?: (result: Result) => boolean
  /** `false` leaves out the rules on requests. */
  rules?: boolean
  /** Where to save a failure, as a cassette. */
  saveTo?: string | URL
  /** Called after each run. */
  onProgress?: (done: number, total: number) => void
}

/** What `checkHarness` resolves to when nothing broke the harness. */
export interface HarnessSummary {
  /** Pass it as the option `seed` to try the same variations again. */
  seed: number
  /** The runs under variations. The baseline's are not among them. */
  runs: number
  /** Of those, the ones that ended at a legal request that the cassette has no reply for. */
  inconclusive: number
  /** Those runs by their cause, the most frequent first. It is left out when there are none. */
  causes?: InconclusiveCause[]
}

/** One reason for which runs could not be judged. */
export interface InconclusiveCause {
  /** What was new in the first request that missed, as "The model changed". */
  miss: string
  /** For each run that ended so, what was varied, as "call 2: the reply is an HTTP 429". */
  variations: string[]
}

/** The variations that the options ask for. */
export interface Selection {
  framing: boolean
  faults: boolean
  /** Providers and single quirks. */
  quirks: Set<string>
}

const usage = (problem: string) => new RespoolError('usage', problem)

export const PATH = rule('a path', (value) => typeof value === 'string' || value instanceof URL)
/** `selectionOf` checks each name as it reads it. */
const NAMES = rule('names', () => true)

export function checkHarnessOptions(caller: string, options: object): void {
  checkOptions(caller, options, {
    variations: NAMES,
    quirks: NAMES,
    seed: rule('a whole number', Number.isSafeInteger),
    runs: is.wholeNumber(1),
    timeout: rule('a number of milliseconds above 0', is.positive.fits),
    isFailure: is.function,
    rules: is.boolean,
    saveTo: PATH,
    onProgress: is.function,
    ...replayOptionsIn(CASSETTE_OPTIONS),
    // Options are often shared with `withCassette`, so a mode is let through. It has no effect.
    mode: CASSETTE_OPTIONS.mode,
  })
}

/** Reads the many ways to name variations, such as `'framing, faults'`, `['quirks:mistral']` and `{ faults: true }`. */
export function selectionOf({
  variations = ['framing', 'faults'],
  quirks,
}: Pick<HarnessOptions, 'variations' | 'quirks'>): Selection {
  const names = [...namesIn(variations), ...quirkNames(quirks)].map((name) => name.toLowerCase())
  const isGroup = (name: string) => /^(framings?|faults?|quirks?|all)$/.test(name)
  const asks = (group: string) => names.some((name) => name === 'all' || name === group || name === `${group}s`)
  const named = names.filter((name) => !isGroup(name)).map((name) => name.replace(/^quirks?\s*[:=/.]\s*/, ''))
  // Beside a provider's name, "quirks" means that provider's.
  const chosen = named.length === 0 && asks('quirk') && quirks !== false ? ['all'] : named
  const selection = { framing: asks('framing'), faults: asks('fault'), quirks: new Set(chosen.flatMap(quirksNamed)) }
  if (selection.framing || selection.faults || selection.quirks.size > 0) return selection
  throw usage('No variation is chosen. Name at least one of: framing, faults, quirks.')
}

function namesIn(value: unknown): string[] {
  if (typeof value === 'string')
    return value
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean)
  if (Array.isArray(value) || types.isSet(value)) return [...value].flatMap(namesIn)
  if (typeof value !== 'object' || value === null) {
    throw usage(`Variations and quirks are given by name, as in ['framing', 'mistral'], and one is ${String(value)}.`)
  }
  return Object.entries(value).flatMap(([name, wanted]) =>
    name === 'quirks' ? quirkNames(wanted) : wanted ? [name] : [],
  )
}

function quirkNames(value: unknown): string[] {
  if (value === undefined || value === false) return []
  return namesIn(value === true ? 'all' : value).map((name) => `quirks:${name}`)
}

/** The providers and quirks that a name stands for. */
function quirksNamed(name: string): string[] {
  if (name === 'all' || name === '*') return [...PROVIDERS, ...QUIRK_NAMES]
  const found = providerOrQuirk(name)
  if (found) return [found]
  throw usage(
    `Unknown variation or provider ${JSON.stringify(name)}. The variations are: framing, faults, quirks, all. ` +
      `Quirks are known for: ${PROVIDERS.join(', ')}.`,
  )
}
