// Puts child processes and workers into the scope in whose async context they start.
//
//   Any program:    base-URL variable or HTTPS_PROXY → the scope's proxy port → scope
//   Node, a worker: the same patches as here → parent.ts → the scope's relay port → scope
//   Synchronous:    either way, but the ports are those of a thread that refuses (blocked.ts)
//   process.execve: the program that replaces a Node child gets that child's own link

import { syncBuiltinESMExports } from 'node:module'
import type { Worker, WorkerOptions } from 'node:worker_threads'
import { exchangesOf, type Recording } from '../../cassette/log.ts'
import { testEnvironment } from '../../core/realm.ts'
import type { Session } from '../../engine/session.ts'
import { wireOf } from '../../wire/registry.ts'
import { protocolOf } from '../../wire/sockets/protocols.ts'
import { beforeSpawn, flagsRefusedBy, type Launch } from '../private-api/node-children.ts'
import { dummyKeys, nodeVariables } from '../proxy/environment.ts'
import { hostsOf } from '../proxy/https/hosts.ts'
import { TrustFiles } from '../proxy/https/trust.ts'
import type { RouteSettings } from '../proxy/routes.ts'
import { currentOwner, interception, type Scope, scopeBehind, scopeOf, sessionBehind } from '../scope.ts'
import { refusingLink } from './blocked.ts'
import { bridgePath, type Environment, LINK, type Link, preloadPath, takeLink, withLink } from './link.ts'
import { type ProxyLink, proxyLink, relayLink } from './ports.ts'

const threads = process.getBuiltinModule('node:worker_threads')

export function followChildren(): void {
  beforeSpawn((launch) => {
    const scope = scopeHere()
    return scope && childEnvironment(scope, launch)
  })
  if (interception.parent) followExecve(interception.parent.scope)
  Reflect.set(threads, 'Worker', new Proxy(threads.Worker, { construct: startWorker }))
  syncBuiltinESMExports()
}

/** A launcher such as Codex's replaces Node by a native program, which needs the variables that the preload took away. */
function followExecve(parent: Scope): void {
  const { execve } = process
  if (!execve) return
  process.execve = (file, args = [], env = process.env) => {
    const launch: Launch = { args, env: () => ({ ...env }), way: 'execve' }
    return execve(file, args, childEnvironment(parent, launch) ?? env)
  }
}

/** What `cassette.env()` gives. It has no preload, since the launcher may run the program where our files are not. */
export function launcherVariables(scope: Scope): Record<string, string> {
  const env = { ...testEnvironment() }
  // With no preload, only a base URL keeps the AWS SDK for JavaScript inside a replay.
  const settings = { ...routeSettingsOf(scope), replays: replays(scope) }
  const { proxy, variables } = withTrust(scope, env, proxyLink(scope, env, settings))
  interception.launched.set(proxy, new WeakRef(scope))
  declareVariables(scope, { proxy, https_proxy: variables.HTTPS_PROXY })
  return { ...variables, ...nodeVariables(env), ...keysFor(scope, env) }
}

/** A child of a wrapped tool has no scope, and neither has one of a test without a cassette or a guard. */
function scopeHere(): Scope | undefined {
  const scope = scopeOf(currentOwner())
  return scope && scopeBehind(scope) && scope
}

function childEnvironment(here: Scope, { args, env: givenEnv, way }: Launch): Environment | undefined {
  // A bridge has a link of its own.
  if (args[1] === bridgePath()) return undefined
  const env = givenEnv()
  takeLink(env)
  const launcher = interception.launched.get(env.RESPOOL_URL ?? '')?.deref()
  // A program that was pointed at `respool serve` has a cassette already.
  if (env.RESPOOL_URL && env.RESPOOL_URL !== process.env.RESPOOL_URL && !launcher) return undefined

  const scope = launcher ?? here
  const keys = keysFor(scope, env)
  const link = { ...linkFor(scope, { ...env, ...keys }, way, launcher !== undefined), replays: replays(scope) }
  // Under its permission model, Node would refuse to read the preload, and exit.
  const isRestricted =
    process.permission || /--(?:experimental-)?permission(?![\w-])/.test(`${args} ${env.NODE_OPTIONS}`)
  const result = isRestricted
    ? { ...env, ...keys, ...link.variables, ...nodeVariables(env) }
    : withLink({ ...env, ...keys }, link)
  declareVariables(scope, {
    proxy: link.proxy,
    https_proxy: link.variables.HTTPS_PROXY,
    parent: result[LINK],
    preload: preloadPath(),
  })
  return result
}

function linkFor(scope: Scope, env: Environment, way: Launch['way'], leadsToProxy: boolean): Link {
  // A grandchild goes straight to the first parent, since the process in between may wait for it, or end before it.
  const inherited = scope === interception.parent?.scope ? interception.parent.link : undefined
  const isUnchanged = (name: string) => env[name] === inherited?.replaced[name]
  if (inherited?.proxy && Object.keys(inherited.variables).every(isUnchanged)) return inherited
  if (inherited && way === 'execve') {
    // A port opened here would close with this process, so a recording cannot follow a base URL that was changed here.
    const canFollow = (name: string) => inherited.replays || env[name] === undefined || isUnchanged(name)
    const variables = Object.entries(inherited.variables).filter(([name]) => canFollow(name))
    return { ...inherited, variables: Object.fromEntries(variables) }
  }
  const settings = routeSettingsOf(scope)
  if (way === 'sync') return withTrust(scope, env, refusingLink(scope, env, settings))
  if (leadsToProxy) return { ...relayLink(scope, env, settings), proxy: env.RESPOOL_URL }
  return { ...relayLink(scope, env, settings), ...withTrust(scope, env, proxyLink(scope, env, settings)) }
}

/** An agent may start a child for each call, and this is not worked out again for each. */
const modelHosts = new WeakMap<Recording, string[]>()

/**
 * Of the hosts in a cassette, only those of model calls are intercepted for a child. The others may be the test's own
 * traffic, and the child's requests to them passed through when it was recorded.
 */
function routeSettingsOf(scope: Scope): RouteSettings {
  const session = sessionBehind(scope)
  if (!session) return { hosts: interception.parent?.link.hosts ?? [] }
  const { recording } = session
  if (!modelHosts.has(recording)) {
    const calls = exchangesOf(recording).filter(({ request }) => wireOf(request) ?? protocolOf(request))
    modelHosts.set(recording, hostsOf(calls.map(({ request }) => request.url)))
  }
  return { hosts: [...session.hosts, ...(modelHosts.get(recording) ?? [])] }
}

const trustFiles = new WeakMap<Session, TrustFiles>()

/** Has the program trust the link's certificate. */
function withTrust<T extends ProxyLink>(scope: Scope, env: Environment, { certificate, ...link }: T) {
  const files = trustFilesOf(sessionBehind(scope))
  declareVariables(scope, { trust: files.folder })
  return { ...link, variables: { ...link.variables, ...files.variables(env, certificate) } }
}

/** A cassette's files go when it closes. */
function trustFilesOf(session: Session | undefined): TrustFiles {
  interception.trustFiles ??= new TrustFiles()
  if (!session || session.closed.aborted) return interception.trustFiles
  const known = trustFiles.get(session)
  if (known) return known
  const files = new TrustFiles()
  trustFiles.set(session, files)
  session.closed.addEventListener('abort', () => files.remove())
  return files
}

function replays(scope: Scope): boolean {
  const { parent } = interception
  return scope === parent?.scope ? parent.link.replays === true : sessionBehind(scope) !== undefined && !scope.goesLive
}

function keysFor(scope: Scope, env: Environment): Record<string, string> {
  const session = sessionBehind(scope)
  return replays(scope) || session?.replays ? dummyKeys(env, session?.recording, scope.goesLive) : {}
}

/** These differ between runs, and a tool that prints its environment shows them to the model. */
function declareVariables(scope: Scope, values: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(values)) {
    if (value) sessionBehind(scope)?.values.declared.declare(`respool.${name}`, value)
  }
}

function startWorker(RealWorker: typeof Worker, [file, options = {}]: [string, WorkerOptions?], target: typeof Worker) {
  const start = (changes: WorkerOptions): Worker =>
    Reflect.construct(RealWorker, [file, { ...options, ...changes }], target)
  const scope = scopeHere()
  if (!scope) return start({})

  const given = typeof options.env === 'object' ? { ...options.env } : { ...process.env }
  const keys = options.env === threads.SHARE_ENV ? {} : keysFor(scope, given)
  const env = Object.keys(keys).length > 0 ? { ...given, ...keys } : options.env
  const startWith = (flags: string[]) => start({ env, execArgv: ['--require', preloadPath(), ...flags] })
  const proxy = interception.launched.has(given.RESPOOL_URL ?? '') ? given.RESPOOL_URL : undefined
  const link: Link = { ...relayLink(scope, given, routeSettingsOf(scope)), proxy, replays: replays(scope) }
  threads.setEnvironmentData(LINK, link)
  try {
    return startWith(options.execArgv ?? process.execArgv)
  } catch (error) {
    // A worker inherits the flags of its process, but may not be given those that apply to all of it.
    const refused = options.execArgv ? [] : flagsRefusedBy(error)
    if (refused.length === 0) throw error
    return startWith(process.execArgv.filter((flag) => !refused.includes(flag)))
  } finally {
    threads.setEnvironmentData(LINK, undefined as never)
  }
}
