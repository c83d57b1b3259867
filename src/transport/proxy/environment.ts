// What a program's environment needs to find a proxy. Nothing here waits, since it also runs inside `spawn`.

import { exchangesOf, type Recording } from '../../cassette/log.ts'
import { missingKeys } from '../../wire/missing-keys.ts'
import { DUMMY_KEY, keysToReplace, wiresUsedBy } from '../../wire/vendors.ts'
import type { HttpsProxy } from './https/https-proxy.ts'
import type { Routes } from './routes.ts'

/** The variables that send a program to the proxy at `url`. It also needs those of `TrustFiles`. */
export function proxyVariables(url: string, routes: Routes, https: HttpsProxy): Record<string, string> {
  return { RESPOOL_URL: url, ...routes.variables(url), ...https.variables(url) }
}

/** Node's own clients use `HTTPS_PROXY` only when told to. A program is taken to run on the same Node as we do. */
export function nodeVariables({ NODE_OPTIONS = '' }: NodeJS.ProcessEnv): Record<string, string> {
  // Node 22 warns that this is experimental. The flag is not given otherwise, since Node 18 would refuse to start.
  const quiet = process.versions.node.startsWith('22.') && `${NODE_OPTIONS} --disable-warning=UNDICI-EHPA`.trim()
  return { NODE_USE_ENV_PROXY: '1', ...(quiet && { NODE_OPTIONS: quiet }) }
}

/**
 * The keys for a program whose calls are replayed, so that it starts without real ones and cannot spend money.
 * One that may also go live keeps the keys that it has.
 */
export function dummyKeys(
  env: NodeJS.ProcessEnv,
  recording: Recording | undefined,
  goesLive = false,
): Record<string, string> {
  const names = keysToReplace(env, recording ? wiresOf(recording) : wiresUsedBy([]))
  return Object.fromEntries((goesLive ? missingKeys(names, env) : names).map((name) => [name, DUMMY_KEY]))
}

const usedWires = new WeakMap<Recording, ReturnType<typeof wiresUsedBy>>()

/** Kept, since an agent may start a child for each call. */
function wiresOf(recording: Recording) {
  const wires = usedWires.get(recording) ?? wiresUsedBy(exchangesOf(recording).map(({ request }) => request))
  usedWires.set(recording, wires)
  return wires
}
