// Puts a session on a loopback port, and says what a program's environment needs to find it there.
import { learnFromRequest } from '../../cassette/credentials.ts'
import { exchangesOf } from '../../cassette/log.ts'
import type { Session } from '../../engine/session.ts'
import { dummyKeys, proxyVariables } from './environment.ts'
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

export interface CassetteProxy {
  url: string
  /** What to add to a program's environment. It holds no real key. */
  env: Record<string, string>
  /** On replay, the `--upstream` that recording again would need, if it needs one. */
  recordedUpstream(): string | undefined
  close(): Promise<void>
}

/** Puts an open cassette on a loopback port. */
export async function proxyFor(scope: Session, options: ProxyOptions = {}): Promise<CassetteProxy> {
  const { env = process.env, upstream, port, warn } = options
  const replayed = scope.goesLive ? undefined : exchangesOf(scope.recording)
  const routes = new Routes(env, upstream)
  const recorded = replayed && new RecordedUrls(replayed, () => scope.exchanges)
  const sendsUnrecorded = ({ href }: URL) => learnFromRequest(scope.secrets, { method: 'GET', url: href }, [])
  const { url, close } = await startProxy({ sendsUnrecorded, scope, routes, recorded, env, port, warn })
  return {
    url,
    close,
    recordedUpstream: () => (recorded?.base && !routes.reaches(recorded.base) ? recorded.base : undefined),
    env: { ...proxyVariables(url, routes, env), ...(replayed && dummyKeys(env, scope.recording)) },
  }
}
