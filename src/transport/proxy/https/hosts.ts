// Which HTTPS hosts the proxy intercepts. A pattern is a host name, in which `*` stands for any part of one label,
// and perhaps a port: `api.openai.com`, `bedrock-runtime.*.amazonaws.com` or `localhost:8443`.
import { isLoopback } from '../../../engine/match/route.ts'
import { addressOf } from '../../http/message.ts'

interface Pattern {
  /** From the right: `com`, `openai`, `api`. */
  labels: RegExp[]
  port: number | undefined
}

export class Hosts {
  readonly #patterns: Pattern[]

  constructor(patterns: readonly string[]) {
    this.#patterns = [...new Set(patterns)].map((text) => {
      const { labels, port } = parse(text)
      const source = (label: string) => label.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.+')
      return { labels: labels.map((label) => new RegExp(`^${source(label)}$`)), port }
    })
  }

  has(url: URL): boolean {
    const { labels } = parse(url.hostname)
    return this.#patterns.some(
      (pattern) =>
        pattern.labels.length === labels.length &&
        endsWith(pattern, labels) &&
        (pattern.port === undefined || pattern.port === addressOf(url).port),
    )
  }

  /** Whether an entry of `NO_PROXY`, such as `.amazonaws.com` or `*`, covers one of these hosts. */
  anyUnder(entry: string): boolean {
    const { labels } = parse(entry.replace(/^\*?\.?/, ''))
    return this.#patterns.some((pattern) => endsWith(pattern, labels))
  }
}

/** The patterns for the hosts of those URLs that are HTTPS. On loopback, another port is another program. */
export function hostsOf(urls: readonly string[]): string[] {
  const secure = urls.flatMap((url) => (url.startsWith('https:') && URL.parse(url)) || [])
  const patternOf = (url: URL) => (isLoopback(url.hostname) ? `${url.hostname}:${addressOf(url).port}` : url.hostname)
  return [...new Set(secure.map(patternOf))]
}

function parse(text: string): { labels: string[]; port: number | undefined } {
  const [, name = '', port] = /^(.*?)(?::(\d+))?$/.exec(text.toLowerCase()) ?? []
  return { labels: name.split('.').filter(Boolean).reverse(), port: port === undefined ? undefined : Number(port) }
}

const endsWith = (pattern: Pattern, labels: string[]) => labels.every((label, i) => pattern.labels[i]?.test(label))
