import { CASSETTE_OPTIONS, type CassetteOptions } from '../../api/options.ts'
import { RespoolError } from '../../core/errors.ts'
import { checkOptions } from '../../core/validate.ts'
import { PROVIDERS, providerOrQuirk, QUIRK_NAMES } from '../../wire/variations/registry.ts'

type Names = string | readonly string[]

export interface HarnessOptions<Result = unknown> extends Pick<CassetteOptions, 'ignore' | 'capture' | 'root'> {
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

export interface Selection {
  framing: boolean
  faults: boolean
  /** Providers and single quirks. */
  quirks: Set<string>
}

const usage = (problem: string) => new RespoolError('usage', problem)
const isFunction = (value: unknown) => typeof value === 'function'
const isInteger = (value: unknown): value is number => Number.isSafeInteger(value)

const RULES: Record<string, [expected: string, fits: (value: unknown) => boolean]> = {
  variations: ['', () => true],
  quirks: ['', () => true],
  seed: ['a whole number', isInteger],
  runs: ['a whole number from 1', (value) => isInteger(value) && value >= 1],
  timeout: ['a number of milliseconds above 0', (value) => typeof value === 'number' && value > 0],
  isFailure: ['a function of the result', isFunction],
  rules: ['true or false', (value) => typeof value === 'boolean'],
  saveTo: ['a path', (value) => typeof value === 'string' || value instanceof URL],
  onProgress: ['a function', isFunction],
}

export function checkHarnessOptions(options: object): void {
  if (typeof options !== 'object' || options === null) throw usage('The options must be an object, such as {}.')
  // Options are often shared with `withCassette`, so a mode is let through. It has no effect.
  const { ignore, capture, root, mode, ...own } = options as CassetteOptions
  checkOptions<CassetteOptions>('checkHarness', { ignore, capture, root, mode }, CASSETTE_OPTIONS)
  for (const [name, value] of Object.entries(own)) {
    const [expected, fits] = (Object.hasOwn(RULES, name) && RULES[name]) || []
    if (!fits)
      throw usage(`Unknown option "${name}". The options are: ${Object.keys(RULES).join(', ')}, ignore, capture, root.`)
    if (value !== undefined && !fits(value)) throw usage(`The option "${name}" must be ${expected}.`)
  }
}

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
  const selection = { framing: asks('framing'), faults: asks('fault'), quirks: new Set(chosen.flatMap(known)) }
  if (selection.framing || selection.faults || selection.quirks.size > 0) return selection
  throw usage('No variation is chosen. Name at least one of: framing, faults, quirks.')
}

function namesIn(value: unknown): string[] {
  if (typeof value === 'string')
    return value
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean)
  if (Array.isArray(value) || value instanceof Set) return [...value].flatMap(namesIn)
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

function known(name: string): string[] {
  if (name === 'all' || name === '*') return [...PROVIDERS, ...QUIRK_NAMES]
  const found = providerOrQuirk(name)
  if (found) return [found]
  throw usage(
    `Unknown variation or provider ${JSON.stringify(name)}. The variations are: framing, faults, quirks, all. ` +
      `Quirks are known for: ${PROVIDERS.join(', ')}.`,
  )
}
