// What a program's environment needs to find a proxy. Nothing here waits, since it also runs inside `spawn`.
import { exchangesOf, type Recording } from '../../cassette/log.ts'
import { wireOf } from '../../wire/registry.ts'
import { DUMMY_KEY, keysToReplace } from '../../wire/vendors.ts'
import type { Routes } from './routes.ts'

/** The variables that send a program, which would have had `env`, to the proxy at `url`. */
export function proxyVariables(url: string, routes: Routes, env: NodeJS.ProcessEnv): Record<string, string> {
  return { RESPOOL_URL: url, ...routes.variables(url), ...noProxy(env) }
}

/** The keys for a program whose calls are replayed, so that it starts without real ones and cannot spend money. */
export function dummyKeys(env: NodeJS.ProcessEnv, recording: Recording | undefined): Record<string, string> {
  const wires = new Set(recording && exchangesOf(recording).map(({ request }) => wireOf(request)))
  return Object.fromEntries(keysToReplace(env, wires).map((name) => [name, DUMMY_KEY]))
}

/** Many clients, Python's and curl among them, would send even a loopback request to `HTTP_PROXY`. */
function noProxy(env: NodeJS.ProcessEnv): Record<string, string> {
  const exempt = env.no_proxy || env.NO_PROXY
  if (exempt === '*' || !Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name))) return {}
  const list = exempt ? `${exempt},127.0.0.1` : '127.0.0.1'
  return { NO_PROXY: list, no_proxy: list }
}
