import { decoded, isCredentialParameter } from '../../values/secrets/credentials.ts'

export function isLoopback(hostname: string): boolean {
  return /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/i.test(
    hostname,
  )
}

export interface Route {
  /** `undefined` on loopback, where the port changes from run to run and a proxy stands for any host. */
  host: string | undefined
  /** The path and the sorted query, decoded, without credentials. */
  target: string
}

/** A stored URL may hold placeholders, which `URL` would encode, so this takes it apart itself. */
export function routeOf(url: string, ignoredParameters: string[] = []): Route {
  const [, host = '', path = '', query] = /^(?:\w+:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/.exec(url) ?? []
  const parameters = [...new URLSearchParams(query)]
    .filter(([name]) => !isCredentialParameter(name) && !ignoredParameters.includes(name))
    .sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
    .map((pair) => pair.map((part) => part.replaceAll('&', '%26')).join('='))
  return {
    host: isLoopback(host.replace(/:\d+$/, '')) ? undefined : host.toLowerCase().replace(/:(?:80|443)$/, ''),
    target: (decoded(path) || '/') + (parameters.length > 0 ? `?${parameters.join('&')}` : ''),
  }
}
