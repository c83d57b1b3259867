// The flags that every command with a proxy takes: what they do to a cassette, and how messages repeat them.

import type { Cassette } from '../../../api/cassette.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { shellWord } from '../../../core/text/printable.ts'
import type { Advice } from '../../../engine/explain/advice.ts'
import type { Routing } from '../../../transport/proxy/proxy.ts'
import { credentialsInHeaders } from '../../../values/secrets/credentials.ts'
import { Secrets } from '../../../values/secrets/secrets.ts'
import { pairIn } from '../../arguments.ts'

export interface ProxyFlags {
  /** Each is `name=value`. */
  variable?: string[]
  /** Each is `name=regex`. */
  mask?: string[]
  /** Each is `name=regex`. */
  pattern?: string[]
  root?: string
  ignore?: string[]
  sideTraffic?: string[]
  host?: string[]
  /** Names of environment variables. */
  secret?: string[]
  speed?: number
  /** `serve --json` is started by a test's fixture, so its user runs the tests, and not the command. */
  json?: boolean
}

/** Declares the variables, masks and secrets. The other flags are options, given when the cassette is opened. */
export function applyFlags(cassette: Cassette, flags: ProxyFlags): void {
  const { variable = [], pattern = [], mask = [], secret = [] } = flags
  for (const text of variable) cassette.variable(...pairIn(text, '--variable', 'value'))
  for (const text of pattern) cassette.variable(...patternIn(text, '--pattern'))
  for (const text of mask) cassette.mask(...patternIn(text, '--mask'))
  for (const name of secret) cassette.secret(secretIn(name))
}

/** Without a `command`, this names `respool serve`. `routing` is asked late, since a replay learns it from requests. */
export function proxyAdvice(
  path: string,
  command: string[] | undefined,
  flags: ProxyFlags,
  routing = (): Routing => ({}),
): Advice {
  const given = (['host', 'variable', 'pattern', 'mask', 'ignore', 'sideTraffic', 'secret', 'root'] as const).flatMap(
    (flag) =>
      [flags[flag] ?? []].flat().flatMap((value) => [`--${flag.replace(/[A-Z]/g, '-$&').toLowerCase()}`, value]),
  )
  let secrets: Secrets | undefined
  const hidden = () => (secrets ??= secretsIn(command ?? [], flags))
  const line = (...words: string[]) => `npx respool ${words.map((word) => shellWord(hidden().scrub(word))).join(' ')}`
  const replay = () => (command ? line('replay', path, ...given, '--', ...command) : '<your test command>')
  const goingLive = (mode: 'record' | 'update') => {
    if (flags.json) return `RESPOOL_MODE=${mode} <your test command>`
    const { upstream, hosts = [] } = routing()
    const more = hosts.filter((host) => !flags.host?.includes(host)).flatMap((host) => ['--host', host])
    const all = [...(upstream ? ['--upstream', hidden().scrubUrl(upstream)] : []), ...more, ...given]
    return command ? line(mode, path, ...all, '--', ...command) : line('serve', path, `--${mode}`, ...all)
  }
  return {
    get update() {
      return goingLive('update')
    },
    get record() {
      const staysUpdate = process.env.RESPOOL_MODE === 'update' && !flags.json
      return (staysUpdate ? 'RESPOOL_MODE=record ' : '') + goingLive('record')
    },
    withoutDummyKeys: 'set that variable to nothing',
    leaveOut: 'have the program send that call directly, and not through the proxy',
    get accept() {
      return `npx respool accept -- ${replay()}`
    },
    get learn() {
      return `npx respool learn -- ${replay()}`
    },
    mask: (name, pattern) => `--mask ${asFlagValue(name, pattern)}`,
    variable: (name, pattern) => `--pattern ${asFlagValue(name, pattern)}`,
    sideTraffic: (pattern) => `--side-traffic ${shellWord(pattern)}`,
    declare: (kind, name) => `Add --${kind} ${name}=<${kind === 'mask' ? 'regex' : 'value'}>`,
    ignore: (bodyPath) => `--ignore ${shellWord(bodyPath)}`,
  }
}

/** A command may have a key among its arguments. */
function secretsIn(command: string[], flags: ProxyFlags): Secrets {
  const secrets = new Secrets()
  secrets.learnEnvironment()
  secrets.learn(credentialsInHeaders(command.map(asHeader)))
  for (const name of flags.secret ?? []) secrets.declare(secretIn(name)?.trim() ?? '')
  return secrets
}

function asHeader(word: string): [string, string] {
  const [, name = '', value = ''] = /^([\w-]+): *(.*)$/.exec(word) ?? []
  return [name, value]
}

const asFlagValue = (name: string, { source, ignoreCase }: RegExp) =>
  shellWord(`${name}=${ignoreCase ? '(?i)' : ''}${source}`)

function patternIn(text: string, flag: string): [name: string, pattern: RegExp] {
  const [name, source] = pairIn(text, flag, 'regex')
  const [lead = '', flags] = /^\(\?([imsu]+)\)/.exec(source) ?? []
  try {
    return [name, new RegExp(source.slice(lead.length), flags)]
  } catch (cause) {
    throw new RespoolError('usage', `${flag} ${name}: ${messageOf(cause)}. Use JavaScript's syntax.`, { cause })
  }
}

/** It may be unset, as keys are in CI. */
function secretIn(name: string): string | undefined {
  if (/^[A-Za-z_]\w*$/.test(name)) return process.env[name]
  throw new RespoolError(
    'usage',
    '--secret takes the name of an environment variable, such as DB_PASSWORD, not its value.',
  )
}
