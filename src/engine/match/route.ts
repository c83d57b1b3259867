import { SECRET } from '../../values/placeholders.ts'
import { decoded, isCredentialParameter } from '../../values/secrets/credentials.ts'

export function isLoopback(hostname: string): boolean {
  return /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/i.test(
    hostname,
  )
}

/** What is compared of a URL. */
export type Route = {
  /** `undefined` on loopback, where the port changes from run to run and a proxy stands for any host. */
  host: string | undefined
  /** The path and the sorted query, decoded, without credentials. */
  target: string
  /** The parameters that hold credentials, which a run may do without. */
  credentials: Record<string, string>
}

const WHOLLY_SECRET = new RegExp(`^\\{\\{${SECRET}[^{}]*\\}\\}$`)

/**
 * `ignored` names parameters to leave out, and `credentials` some that hold one whatever they look like.
 * A stored URL may hold placeholders, which `URL` would encode, so this takes it apart itself.
 */
export function routeOf(url: string, ignored: readonly string[] = [], credentials: readonly string[] = []): Route {
  const [, host = '', path = '', query] = /^(?:\w+:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/.exec(url) ?? []
  const all = [...new URLSearchParams(query)].filter(([name]) => !ignored.includes(name))
  const isCredential = ([name, value]: [string, string]) =>
    credentials.includes(name) || WHOLLY_SECRET.test(value) || isCredentialParameter(name, value, path)
  const parameters = all
    .filter((pair) => !isCredential(pair))
    .sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
    .map((pair) => pair.map((part) => part.replaceAll('&', '%26')).join('='))
  return {
    host: isLoopback(host.replace(/:\d+$/, '')) ? undefined : host.toLowerCase().replace(/:(?:80|443)$/, ''),
    target: (decoded(path) || '/') + (parameters.length > 0 ? `?${parameters.join('&')}` : ''),
    credentials: Object.fromEntries(all.filter(isCredential)),
  }
}
