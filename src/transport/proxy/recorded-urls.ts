import type { Exchange } from '../../cassette/log.ts'
import { decoded } from '../../values/secrets/credentials.ts'
import { withoutV1 } from '../../wire/model/endpoints.ts'
import { wireOf } from '../../wire/registry.ts'
import { isVendorHost } from '../../wire/vendors.ts'

/**
 * Finds the path under which a request was recorded. A program that was recorded behind the gateway
 * `https://example.com/llm/v1` asks a replaying proxy for `/v1/responses`, while the cassette has `/llm/v1/responses`.
 * The gateway's URL may not be set during a replay, so its prefix is read from the cassette.
 */
export class RecordedUrls {
  readonly #exchanges: Exchange[]
  readonly #used: () => Exchange[]
  /** For each endpoint asked for so far, the exchanges that it may mean, with their prefixes. */
  readonly #candidates = new Map<string, { exchange: Exchange; prefix: string }[]>()

  constructor(exchanges: Exchange[], used: () => Exchange[]) {
    this.#exchanges = exchanges
    this.#used = used
  }

  /** The one base URL that all the exchanges were recorded under, as far as the requests so far have shown it. */
  get base(): string | undefined {
    const origins = new Set(this.#exchanges.map(({ request }) => URL.parse(request.url)?.origin))
    const [origin] = origins
    const [first] = [...this.#candidates.values()].flat()
    return origin && origins.size === 1 ? origin + (first?.prefix ?? '') : undefined
  }

  has({ origin, pathname }: URL): boolean {
    return this.#exchanges.some(
      ({ request }) => decoded(request.url.replace(/\?.*/, '')) === decoded(origin + pathname),
    )
  }

  /**
   * Whether a request for `asked` was recorded through a base URL, and so is in the cassette under a gateway's host.
   * One vendor's host never stands for another's.
   */
  isBehindGateway(method: string, asked: URL): boolean {
    const urls = this.#find(method, asked.pathname).map(({ exchange }) => URL.parse(exchange.request.url))
    return !urls.some((url) => url?.host === asked.host) && urls.some((url) => !url || !isVendorHost(url))
  }

  /** `endpoint` under the prefix that the cassette has for it. */
  pathFor(method: string, endpoint: string): string {
    const key = `${method} ${endpoint}`
    const found = this.#candidates.get(key) ?? this.#find(method, endpoint)
    this.#candidates.set(key, found)
    // Behind several gateways, the calls are taken to come in their recorded order.
    const used = new Set(found.some(({ prefix }) => prefix !== found[0]?.prefix) ? this.#used() : [])
    const next = found.find(({ exchange }) => !used.has(exchange)) ?? found[0]
    return next ? next.prefix + withoutV1(endpoint) : endpoint
  }

  #find(method: string, endpoint: string) {
    const wire = wireOf({ method, url: `http://localhost${endpoint}` })
    const similar = this.#exchanges.filter(
      ({ request }) => request.method === method && wireOf({ method, url: request.url }) === wire,
    )
    const before = (offsetIn: (path: string) => number) =>
      similar.flatMap((exchange) => {
        const path = decoded(exchange.request.url.replace(/^\w+:\/\/[^/?#]*|[?#].*$/g, ''))
        const at = offsetIn(path)
        return at < 0 ? [] : [{ exchange, prefix: path.slice(0, at) }]
      })
    const tail = decoded(withoutV1(endpoint))
    const whole = before((path) => (path.endsWith(tail) ? path.length - tail.length : -1))
    // Where the endpoint holds a variable, or a model that has changed, its first segment is all there is to go by.
    const head = /^\/[^/]+\//.exec(tail)?.[0]
    return whole.length > 0 || !head ? whole : before((path) => path.lastIndexOf(head))
  }
}
