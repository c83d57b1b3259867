// Puts a session on a loopback port, and says what a program's environment needs to find it there.

import { learnFromRequest } from '../../cassette/credentials.ts'
import { exchangesOf } from '../../cassette/log.ts'
import type { Call } from '../../engine/call.ts'
import type { Session } from '../../engine/session.ts'
import { isStdio } from '../../wire/mcp/stdio.ts'
import { isAzureCall, isVendorHost } from '../../wire/vendors.ts'
import { dummyKeys, nodeVariables, proxyVariables } from './environment.ts'
import { hostsOf } from './https/hosts.ts'
import { HttpsProxy } from './https/https-proxy.ts'
import { TrustFiles } from './https/trust.ts'
import { RecordedUrls } from './recorded-urls.ts'
import { Routes } from './routes.ts'
import { startProxy } from './server.ts'

export interface ProxyOptions {
  /** Where a recording sends everything. By default each request goes where its base-URL variable pointed. */
  upstream?: string | undefined
  /** The environment that the program would have had without the proxy. Ours by default. */
  env?: NodeJS.ProcessEnv | undefined
  port?: number | undefined
  warn?: ((message: string) => void) | undefined
}

/** The values of `--upstream` and `--host`. */
export interface Routing {
  upstream?: string | undefined
  hosts?: string[]
}

export interface CassetteProxy {
  url: string
  /** What to add to a program's environment. It holds no real key. */
  env: Record<string, string>
  /** On replay, what recording again would need in order to reach the servers that the cassette came from. */
  recordedRouting(): Routing
  close(): Promise<void>
}

/** Puts an open cassette on a loopback port. */
export async function proxyFor(scope: Session, options: ProxyOptions = {}): Promise<CassetteProxy> {
  const { env = process.env, upstream, port, warn } = options
  const replayed = scope.replays
    ? exchangesOf(scope.recording).filter(({ request }) => !isStdio(request.url))
    : undefined
  const urls = replayed?.map(({ request }) => request.url) ?? []
  const routes = new Routes(env, upstream, {
    hosts: [...scope.hosts, ...hostsOf(urls)],
    replays: !scope.goesLive,
    replaysAzure: urls.some(isAzureCall),
  })
  const https = new HttpsProxy(routes.hosts, env)
  const recorded = replayed && new RecordedUrls(replayed, () => scope.exchanges)
  const sendsUnrecorded = ({ href }: URL) => learnFromRequest(scope.secrets, { method: 'GET', url: href }, [])
  const isReplayed = (call: Call) => !scope.goesLive || scope.wouldReplay(call)
  const settings = {
    scope,
    session: () => scope,
    routes,
    https,
    recorded,
    isReplayed,
    sendsUnrecorded,
    env,
    port,
    warn,
  }
  const { url, close } = await startProxy(settings)
  const trust = new TrustFiles()
  return {
    url,
    close: () => close().finally(() => trust.remove()),
    recordedRouting() {
      const base = recorded?.base
      const needsUpstream = base && !routes.reaches(base) && !https.intercepted.some((it) => base.startsWith(it))
      const hosts = hostsOf(https.intercepted.filter((origin) => !isVendorHost(new URL(origin))))
      return { upstream: needsUpstream ? base : undefined, hosts }
    },
    env: {
      ...proxyVariables(url, routes, https),
      ...nodeVariables(env),
      ...trust.variables(env, https.certificate),
      ...(replayed && dummyKeys(env, scope.recording, scope.goesLive)),
    },
  }
}
