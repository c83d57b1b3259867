import { RespoolError } from '../core/errors.ts'
import { isObject } from '../core/json/values.ts'
import type { Advice } from '../engine/explain/advice.ts'
import { isLoopback } from '../engine/match/route.ts'
import type { ReplayHooks } from '../engine/replay/replay.ts'
import { isModelPath } from '../wire/registry.ts'

const MODES = ['replay', 'record', 'missing'] as const

export type Mode = (typeof MODES)[number]

export interface CassetteOptions {
  /** `missing` records only where there is no cassette yet. Default: `RESPOOL_MODE`, else `replay`. */
  mode?: Mode
  /** Replays at the recorded pace, this many times faster. By default nothing waits. */
  speed?: number
  /** Body paths to leave out of matching, such as `metadata.user_id` or `**.elapsed`, and query parameters, as `?ts`. */
  ignore?: string[]
  /** Widens or narrows what is intercepted: `true` captures a request, `false` lets it pass, `undefined` leaves the default. */
  capture?: (url: URL) => boolean | undefined
  /** Response headers to store beside the usual ones. */
  headers?: string[]
  /** The folder that `{{root}}` stands for. Default: the working directory. */
  root?: string
  /** @internal The commands that failures suggest. */
  advice?: Advice
  /** @internal */
  hooks?: ReplayHooks
  /** @internal The test that owns the cassette. */
  test?: string[]
}

/** Set by `respool accept` for its test command: the folder where edited cassettes wait for that command's success. */
export const ACCEPT_VARIABLE = 'RESPOOL_ACCEPT_DIR'

export function modeOf(options: Pick<CassetteOptions, 'mode'> = {}): Mode {
  const mode = options.mode ?? (process.env.RESPOOL_MODE || 'replay')
  if (!(MODES as readonly string[]).includes(mode)) {
    const source = options.mode === undefined ? 'RESPOOL_MODE' : 'the mode option'
    throw new RespoolError(
      'usage',
      `Unknown mode ${JSON.stringify(mode)} in ${source}. Use one of: ${MODES.join(', ')}.`,
    )
  }
  // `respool accept` promises to stay offline, whatever a test asks for.
  return process.env[ACCEPT_VARIABLE] ? 'replay' : (mode as Mode)
}

const isTextList = (value: unknown) =>
  Array.isArray(value) && value.every((item) => typeof item === 'string' && item !== '')

const RULES: Record<keyof CassetteOptions, [expected: string, fits: (value: unknown) => boolean]> = {
  mode: ['a mode', () => true],
  speed: ['a number above 0, where 1 is the recorded pace', (value) => typeof value === 'number' && value > 0],
  ignore: ['a list of paths', isTextList],
  capture: ['a function of a URL', (value) => typeof value === 'function'],
  headers: ['a list of header names', isTextList],
  root: ['a path', (value) => typeof value === 'string'],
  advice: ['', () => true],
  hooks: ['', () => true],
  test: ['', () => true],
}

export function checkOptions(options: CassetteOptions): void {
  if (!isObject(options)) throw new RespoolError('usage', 'The options must be an object, such as {}.')
  for (const [name, value] of Object.entries(options)) {
    const [expected, fits] = Object.hasOwn(RULES, name) ? RULES[name as keyof CassetteOptions] : []
    if (!fits) {
      const known = Object.entries(RULES).flatMap(([option, [shown]]) => (shown ? [option] : []))
      throw new RespoolError('usage', `Unknown option "${name}". The options are: ${known.join(', ')}.`)
    }
    if (value !== undefined && !fits(value))
      throw new RespoolError('usage', `The option "${name}" must be ${expected}.`)
  }
}

/** By default: everything that leaves the machine, and model APIs on loopback. The app's own server passes through. */
export function isCaptured(url: URL, { capture }: Pick<CassetteOptions, 'capture'> = {}): boolean {
  return capture?.(url) ?? (!isLoopback(url.hostname) || isModelPath(url.pathname))
}
