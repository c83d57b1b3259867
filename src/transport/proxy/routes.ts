// Where the proxy sends a request. Each base-URL variable is mounted at a path of its own on the proxy, so that any
// request shows which vendor it is for. With OPENAI_BASE_URL=http://127.0.0.1:4000/_openai/v1, a request for
// /_openai/v1/models goes to https://api.openai.com/v1/models, or to the base URL that the variable held before.
// For a request to the bare origin, such as /v1/messages, the vendor is guessed from its path and headers.
// A request that was intercepted on its way to an HTTPS host needs none of this, and goes to that host.

import { RespoolError } from '../../core/errors.ts'
import { isLoopback } from '../../engine/match/route.ts'
import { credentialsInHeaders, credentialsInUrl } from '../../values/secrets/credentials.ts'
import { isModelPath } from '../../wire/registry.ts'
import {
  AZURE,
  BREAKS_AZURE,
  baseUrlIn,
  foreignKey,
  hasAzureSettings,
  isVendorHost,
  joinPath,
  VENDOR_HOSTS,
  VENDORS,
  type Vendor,
  vendorOf,
  whyUnforwardable,
} from '../../wire/vendors.ts'
import { Hosts, hostsOf } from './https/hosts.ts'

/** A request as it reached the proxy. `query` is empty or starts with `?`. */
export interface ProxyRequest {
  method: string
  path: string
  query: string
  headers: Headers
}

/** One base-URL variable, and its place on the proxy. */
interface Mount {
  /** Its path on the proxy. */
  at: string
  variable: string
  vendor: Vendor
  base: string
  /** The base is the user's, not the vendor's default. */
  chosen: boolean
}

/** The mount that a request belongs to. */
interface Placement {
  mount: Mount | undefined
  /** The request's path, below the mount if it came through one. */
  path: string
  /** The request came through no mount, so this one was picked by its path and headers. */
  guessed: boolean
}

/** What else decides where a program's requests go. */
export interface RouteSettings {
  /** HTTPS hosts to intercept, beside the vendors'. */
  hosts?: readonly string[]
  /** Nothing will be forwarded, so it does no harm if a client signs for the proxy's address. */
  replays?: boolean
  /** The cassette holds calls from a client for Azure OpenAI. */
  replaysAzure?: boolean
}

export class Routes {
  /** The HTTPS hosts that are intercepted. */
  readonly hosts: Hosts
  readonly #env: NodeJS.ProcessEnv
  readonly #upstream: URL | undefined
  readonly #mounts: Mount[]
  /** The mounts whose variables the program is not given, since it is better served as its HTTPS proxy. */
  readonly #leftAlone: Mount[]

  constructor(env: NodeJS.ProcessEnv, upstream?: string, { hosts = [], replays, replaysAzure }: RouteSettings = {}) {
    this.#env = env
    this.#upstream = upstream === undefined ? undefined : checked(URL.parse(upstream), '--upstream')
    const choices = upstream === undefined ? env : {}
    // Azure's client needs an endpoint to start, and a replay needs no real one.
    const defaults = (vendor: Vendor) =>
      replaysAzure && vendor === AZURE ? { [`${AZURE.baseUrlVariables[0]}`]: 'http://127.0.0.1', ...env } : env
    this.#mounts = VENDORS.flatMap((vendor) => mountsOf(vendor, choices, defaults(vendor)))

    // Without the variable, OpenAI's own client has to be caught at its host, which an older Node does not allow.
    const sparesAzure = (replaysAzure || hasAzureSettings(env)) && !env[BREAKS_AZURE] && nodeTakesProxy()
    const isSignedFor = ({ vendor: { signsUnless }, base }: Mount) =>
      !replays && !upstream && signsUnless !== undefined && !env[signsUnless] && base.startsWith('https:')
    const signed = this.#mounts.filter(isSignedFor)
    this.#leftAlone = [...signed, ...this.#mounts.filter(({ variable }) => sparesAzure && variable === BREAKS_AZURE)]

    this.hosts = new Hosts([...VENDOR_HOSTS, ...hosts, ...hostsOf(signed.map(({ base }) => base))])
  }

  /** The base-URL variables for a program. Each ends in `/v1` if the URL that it replaces does. */
  variables(origin: string): Record<string, string> {
    const given = this.#mounts.filter((mount) => !this.#leftAlone.includes(mount))
    return Object.fromEntries(
      given.map(({ variable, at, base }) => [variable, origin + at + (/\/v1\/*$/.test(base) ? '/v1' : '')]),
    )
  }

  /** Whether a variable or a default already leads to this URL's server. */
  reaches(url: string): boolean {
    return this.#mounts.some(({ base, vendor }) => baseUrlIn(base, vendor)?.origin === new URL(url).origin)
  }

  /** The path that the request has below any base URL, with `/v1` if its vendor wants one. */
  endpoint(request: ProxyRequest): string {
    const { mount, path } = this.#place(request)
    return joinPath('', path, mount?.vendor)
  }

  /** The URL that the program would have asked for without the proxy. Throws if the request must not go there. */
  destination(request: ProxyRequest): URL {
    const { mount, path, guessed } = this.#place(request)
    const base = this.#upstream ?? (mount && checked(baseUrlIn(mount.base, mount.vendor), mount.variable))
    if (!base) throw refusal(request, 'no vendor has that path. Say where it goes with --upstream <url>.')

    const url = new URL(base)
    const prefix = base.pathname.replace(/\/+$/, '')
    const owner = VENDORS.find((vendor) => !isLoopback(url.hostname) && this.#homeOf(vendor)?.host === url.host)
    const asSent = (prefix.replace(/\/v1$/, '') + path).replace(/(?:\/v1){2,}(?=\/|$)/, '/v1')
    const isExact = mount?.chosen && !guessed && !owner && this.#needsNoVersion(mount, prefix, asSent)
    url.pathname = isExact ? asSent : joinPath(prefix, path, mount?.vendor)
    url.search = [base.search, request.query].flatMap((query) => query.slice(1) || []).join('&')

    // Where the user chose the destination for this very request, any key may be the right one.
    const recipient = owner ?? (!this.#upstream && (guessed || !mount?.chosen) ? mount?.vendor : undefined)
    const problem =
      (recipient && this.#wrongKey(request, url, recipient)) ?? (owner && whyUnforwardable(request.headers))
    if (problem) throw refusal(request, problem)
    return url
  }

  /**
   * Where a request goes that was intercepted on its way to `asked`: there, or under `--upstream`.
   * An upstream that is a vendor's own API stands in for no other host, whose key it must not see.
   */
  destinationOfIntercepted(request: ProxyRequest, asked: URL): URL {
    const upstream = this.#upstream
    return !upstream || upstream.origin === asked.origin || isVendorHost(upstream) ? asked : this.destination(request)
  }

  #place({ method, path: whole, headers }: ProxyRequest): Placement {
    const mount = this.#mounts.find(({ at }) => whole === at || whole.startsWith(`${at}/`))
    if (!mount) return { mount: this.#mountOf(vendorOf(method, whole, headers)), path: whole, guessed: true }
    return { mount, path: whole.slice(mount.at.length).replace(/^(\/v1(?=\/))?\/*/, '$1/'), guessed: false }
  }

  /** A user's base URL with no `/v1` is used as it is, unless the vendor's own SDK would have added one. */
  #needsNoVersion({ vendor }: Mount, prefix: string, asSent: string): boolean {
    return !prefix.endsWith('/v1') && (isModelPath(asSent) || this.#homeOf(vendor)?.pathname !== '/')
  }

  #wrongKey({ headers }: ProxyRequest, url: URL, vendor: Vendor): string | undefined {
    const credentials = [...credentialsInHeaders(headers), ...credentialsInUrl(url)]
    const key = credentials.map((credential) => foreignKey(credential, vendor, this.#env)).find(Boolean)
    const remedy = `Say where it goes with --upstream <url>, or set ${vendor.baseUrlVariables[0]}.`
    return key && `it carries ${key}, and would go to ${url.host} as a request for ${vendor.name}. ${remedy}`
  }

  #mountOf(vendor: Vendor | undefined): Mount | undefined {
    return this.#mounts.find((mount) => mount.vendor === vendor)
  }

  #homeOf(vendor: Vendor): URL | null {
    return URL.parse(vendor.baseUrl?.(this.#env) ?? '')
  }
}

/** `choices` holds the base URLs that the user has set. It is empty under `--upstream`, which overrides them all. */
function mountsOf(vendor: Vendor, choices: NodeJS.ProcessEnv, env: NodeJS.ProcessEnv): Mount[] {
  const values = vendor.baseUrlVariables.map((variable) => choices[variable]?.trim())
  return vendor.baseUrlVariables.flatMap((variable, i) => {
    const choice = values[i] || values.find(Boolean)
    const base = choice ?? vendor.baseUrl?.(env) ?? env[variable]
    const at = `/_${vendor.name}${i === 0 ? '' : i + 1}`
    return base ? [{ at, variable, vendor, base, chosen: choice !== undefined }] : []
  })
}

/** Whether Node's `fetch` can be told to use `HTTPS_PROXY`, as it can from 22.21 and 24.5. */
const nodeTakesProxy = () => process.allowedNodeEnvironmentFlags.has('--use-env-proxy')

/** The value is not shown, since a URL may hold a password. */
function checked(url: URL | null, source: string): URL {
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new RespoolError('usage', `${source} must be a URL that starts with http:// or https://.`)
}

function refusal({ method, path }: ProxyRequest, reason: string): RespoolError {
  return new RespoolError('refused', `${method} ${path} was not forwarded: ${reason}`)
}
