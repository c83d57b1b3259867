import type { Exchange } from '../cassette/exchange.ts'
import { decoded } from '../scrub/credentials.ts'
import { wireOf } from '../wire/registry.ts'
import { withoutV1 } from '../wire/vendors.ts'

const pathOf = (url: string) => decoded(url.replace(/^\w+:\/\/[^/?#]*|[?#].*$/g, ''))

/** A replayed program knows only the proxy. The gateway prefix that it was recorded behind comes from the cassette. */
export class RecordedUrls {
  readonly #requests: { exchange: Exchange; path: string; wire: unknown }[]
  readonly #used: () => Exchange[]

  constructor(exchanges: Exchange[], used: () => Exchange[]) {
    this.#requests = exchanges.map((exchange) => ({
      exchange,
      path: pathOf(exchange.request.url),
      wire: wireOf(exchange.request),
    }))
    this.#used = used
  }

  has(url: URL): boolean {
    const wanted = decoded(url.pathname)
    return this.#requests.some(({ path }) => path === wanted)
  }

  /** `endpoint` under the prefix that the cassette has for it. */
  pathFor(method: string, endpoint: string): string {
    const wire = wireOf({ method, url: `http://localhost${endpoint}` })
    const rest = withoutV1(endpoint)
    const tail = decoded(rest)
    // Where the endpoint holds a variable, or a model that has changed, its first segment is all there is to go by.
    const head = /^\/[^/]+\//.exec(tail)?.[0]
    const similar = this.#requests.filter((one) => one.wire === wire && one.exchange.request.method === method)
    let found = similar.flatMap((one) =>
      one.path.endsWith(tail) ? [{ ...one, at: one.path.length - tail.length }] : [],
    )
    if (found.length === 0 && head) {
      found = similar.map((one) => ({ ...one, at: one.path.lastIndexOf(head) })).filter(({ at }) => at >= 0)
    }
    // Behind several gateways, the calls are taken to come in their recorded order.
    const used = new Set(found.some(({ path }) => path !== found[0]?.path) ? this.#used() : [])
    const next = found.find(({ exchange }) => !used.has(exchange)) ?? found[0]
    return next ? next.path.slice(0, next.at) + rest : endpoint
  }
}
