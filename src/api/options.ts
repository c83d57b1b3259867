import { types } from 'node:util'
import { testEnvironment } from '../core/realm.ts'
import { checkValue, is, type Rule, rule } from '../core/validate.ts'
import { isLoopback } from '../engine/match/route.ts'
import { isSideTrafficPattern } from '../engine/side-traffic.ts'
import { stagingJob } from '../engine/stage.ts'
import { isSentToMcpServer } from '../wire/mcp/traffic.ts'
import { isModelTraffic, type Sent } from '../wire/model-traffic.ts'

const MODES = ['replay', 'record', 'missing', 'update', 'live'] as const

/**
 * `replay` never reaches the network, and `record` always does. `missing` records only where there is no cassette yet.
 * `update` replays what still matches, goes live for the rest, and saves what has changed. `live` sends every call, and writes nothing.
 */
export type Mode = (typeof MODES)[number]

/** How a cassette records and replays. */
export interface CassetteOptions {
  /** Default: `RESPOOL_MODE`, else `replay`. */
  mode?: Mode
  /** Replays at the recorded pace, this many times faster. By default nothing waits. */
  speed?: number
  /** Body paths to leave out of matching, such as `seed` or `**.elapsed`. `?ts` is a query parameter, and `header:x` a header. */
  ignore?: string[]
  /**
   * Your own telemetry and other side traffic, each a host, a path or both: `logs.example.com`, `/v1/heartbeat`.
   * Such a request is never compared, and may go unused. Its body is not stored.
   */
  sideTraffic?: string[]
  /** As if `cassette.mask` were called with each name and pattern. */
  masks?: Record<string, RegExp | string>
  /** As if `cassette.variable` were called with each name and value, or pattern. */
  variables?: Record<string, RegExp | string | number>
  /** Widens or narrows what is intercepted: `true` captures a request, `false` lets it pass, `undefined` leaves the default. */
  capture?: (url: URL) => boolean | undefined
  /** More HTTPS hosts to intercept in child processes, beside the vendors': `llm.example.com`, `*.example.com:8443`. */
  hosts?: string[]
  /** Response headers to store beside the usual ones. */
  headers?: string[]
  /** The folder that `{{root}}` stands for. Default: the working directory. */
  root?: string
}

const HOST_OR_PATH = rule('a host or a path', (value) => is.name.fits(value) && isSideTrafficPattern(value as string))

const byName = (what: string, otherTypes: string[]) =>
  rule(`an object of ${what}, by their names`, (value) => {
    const fits = (member: unknown) => types.isRegExp(member) || otherTypes.includes(typeof member)
    return Object.prototype.toString.call(value) === '[object Object]' && Object.values(value as object).every(fits)
  })

export const CASSETTE_OPTIONS: Record<keyof CassetteOptions, Rule> = {
  mode: is.oneOf(MODES),
  speed: rule('a number above 0, where 1 is the recorded pace', is.positive.fits),
  ignore: is.listOf('paths', is.name),
  sideTraffic: is.listOf("hosts or paths, such as 'logs.example.com/v1/events'", HOST_OR_PATH),
  masks: byName('patterns', ['string']),
  variables: byName('values or patterns', ['string', 'number']),
  capture: rule('a function of a URL', is.function.fits),
  hosts: is.listOf('host names, such as llm.example.com', is.host),
  headers: is.listOf('header names', is.name),
  root: rule('a path', is.string.fits),
}

export function modeOf(options: Pick<CassetteOptions, 'mode'> = {}): Mode {
  const mode = options.mode ?? (testEnvironment().RESPOOL_MODE || 'replay')
  checkValue(`Unknown mode ${JSON.stringify(mode)}`, 'RESPOOL_MODE', mode, CASSETTE_OPTIONS.mode)
  // `respool accept`, `learn` and `relink` promise to stay offline, whatever a test asks for.
  return stagingJob() ? 'replay' : (mode as Mode)
}

/** By default: everything that leaves the machine, and model APIs and MCP servers on loopback. The app's own server passes through. */
export function isCaptured(
  url: URL,
  { capture }: Pick<CassetteOptions, 'capture'> = {},
  sent?: Sent,
  { localMcp = true } = {},
): boolean {
  return (
    capture?.(url) ??
    (!isLoopback(url.hostname) || isModelTraffic(url, sent) || (localMcp && isSentToMcpServer(url, sent)))
  )
}
