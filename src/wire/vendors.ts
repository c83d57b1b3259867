// How vendors' SDKs find their server and their key, for standing between a program and its provider.

import type { VendorSettings, Wire } from './contract.ts'
import { withoutV1 } from './model/endpoints.ts'
import { WIRES, wireOf } from './registry.ts'
import { isSocketMethod } from './sockets/messages.ts'
import { PROTOCOLS, protocolOf } from './sockets/protocols.ts'

type Environment = NodeJS.ProcessEnv

/** A vendor with no `baseUrl` is proxied only when one of its `baseUrlVariables` is set. */
export interface Vendor extends VendorSettings {
  wires: Wire[]
  baseUrlVariables: string[]
  keyVariables: string[]
}

const withOwnWires = [...Map.groupBy(WIRES, ({ vendor }) => vendor).values()].map((wires): Vendor => {
  const { client, vendor } = wires[0] as Wire
  const keyVariables = [...client.keyVariables, ...(vendor.otherKeyVariables ?? [])]
  const home = vendor.caughtAtHost ? {} : { baseUrl: () => client.baseUrl }
  return { ...home, ...vendor, wires, baseUrlVariables: client.baseUrlVariables, keyVariables }
})

const isOpenai = (vendor: Vendor | undefined) => vendor?.name === 'openai'

/** A cloud that hosts another vendor's wire. Its URL depends on a region or a resource, so it has no default. */
const hosting = (name: string, variable: string, settings: Partial<Vendor> = {}): Vendor => ({
  name,
  wires: [],
  baseUrlVariables: [variable],
  keyVariables: [],
  ...settings,
})

const signsUnless = 'AWS_BEARER_TOKEN_BEDROCK'

export const AZURE = hosting('azure', 'AZURE_OPENAI_ENDPOINT', {
  keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_OPENAI_AD_TOKEN', 'AZURE_API_KEY'],
  hosts: ['*.openai.azure.com', '*.openai.azure.us', '*.cognitiveservices.azure.com', '*.api.cognitive.microsoft.com'],
})

/** The first to claim a request gets it. OpenAI comes after the others, since they share its paths. */
export const VENDORS: readonly Vendor[] = [
  ...withOwnWires.filter((vendor) => !isOpenai(vendor)),
  ...withOwnWires.filter(isOpenai),
  AZURE,
  hosting('vertex', 'GOOGLE_VERTEX_BASE_URL', {
    hosts: ['aiplatform.googleapis.com', '*-aiplatform.googleapis.com', 'aiplatform.*.rep.googleapis.com'],
  }),
  hosting('bedrock-openai', 'AWS_BEDROCK_BASE_URL', { signsUnless }),
  hosting('anthropic-bedrock', 'ANTHROPIC_BEDROCK_BASE_URL', { signsUnless }),
  hosting('anthropic-mantle', 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL', { signsUnless }),
  hosting('anthropic-vertex', 'ANTHROPIC_VERTEX_BASE_URL'),
  hosting('anthropic-foundry', 'ANTHROPIC_FOUNDRY_BASE_URL', {
    keyVariables: ['ANTHROPIC_FOUNDRY_API_KEY'],
    hosts: ['*.services.ai.azure.com'],
  }),
]

/** The hosts of providers that speak one of the wires, and have no base-URL variable that SDKs agree on. */
const OTHER_HOSTS = `api.cerebras.ai api.deepinfra.com api.deepseek.com
  api.fireworks.ai api.githubcopilot.com api.*.githubcopilot.com api.groq.com api.kimi.com api.minimax.io api.minimaxi.com
  api.mistral.ai api.moonshot.ai api.moonshot.cn api.perplexity.ai api.sambanova.ai api.together.ai api.together.xyz
  api.voyageai.com api.x.ai api.z.ai chatgpt.com codestral.mistral.ai dashscope.aliyuncs.com dashscope-intl.aliyuncs.com
  gateway.ai.cloudflare.com integrate.api.nvidia.com models.github.ai *.api.openai.com openrouter.ai
  router.huggingface.co`.split(/\s+/)

/** The HTTPS hosts that are intercepted without being named. `*` stands for any part of one label. */
export const VENDOR_HOSTS: readonly string[] = [
  ...WIRES.flatMap(({ client }) => /^https:\/\/([^/]+)/.exec(client.baseUrl)?.[1] ?? []),
  ...VENDORS.flatMap(({ hosts = [] }) => hosts),
  ...OTHER_HOSTS,
]

let vendorHost: RegExp | undefined

/** Whether this is the host of a known model vendor, as opposed to a gateway or a server of the user's. */
export function isVendorHost({ hostname }: URL): boolean {
  vendorHost ??= new RegExp(`^(?:${VENDOR_HOSTS.join('|').replaceAll('.', '\\.').replaceAll('*', '[^.]+')})\\.?$`)
  return vendorHost.test(hostname)
}

/** Providers that speak one of the wires, and have a key of their own. */
const OTHER_KEYS = `AZURE AZURE_OPENAI CEREBRAS DASHSCOPE DEEPINFRA DEEPSEEK FIREWORKS FIREWORKS_AI
  GROQ MINIMAX MISTRAL MOONSHOT NVIDIA OPENROUTER PERPLEXITY PERPLEXITYAI SAMBANOVA
  TOGETHER TOGETHERAI TOGETHER_AI VOYAGE XAI ZAI`
  .split(/\s+/)
  .map((provider) => `${provider}_API_KEY`)

/** The environment variables that model SDKs need a value in, if they are to start with no key given. */
export const KEY_VARIABLES = [...new Set([...WIRES.flatMap(({ client }) => client.keyVariables), ...OTHER_KEYS])]

/** The same without `ANTHROPIC_AUTH_TOKEN` and its like, since Anthropic's SDK warns when it finds both a key and a token. */
export const FIRST_KEY_VARIABLES = KEY_VARIABLES.filter((name) => !name.endsWith('_AUTH_TOKEN'))

/** The value that key variables get on replay. */
export const DUMMY_KEY = 'respool-dummy-key'

const isKeyVariable = (name: string) =>
  KEY_VARIABLES.includes(name) || VENDORS.some(({ keyVariables }) => keyVariables.includes(name))

/** The vendor that a request is for, going by the request alone. */
export function vendorOf(method: string, path: string, headers: Headers): Vendor | undefined {
  const wire = isSocketMethod(method)
    ? PROTOCOLS.find((protocol) => protocol.recognises(path))?.wire
    : wireOf({ method, url: `http://localhost${path}` })
  return VENDORS.find((vendor) => (wire ? vendor.wires.includes(wire) : vendor.claims?.(path, headers)))
}

/** The value of a base URL variable as a URL. */
export function baseUrlIn(value: string, { parseBareHost }: Vendor): URL | null {
  return parseBareHost && !value.includes('://') ? parseBareHost(value) : URL.parse(value)
}

/**
 * Joins a base URL's path and a request's, with `/v1` once if either has it or the vendor needs it.
 * For OpenAI, `/gateway/v1` and `/v1/models` give `/gateway/v1/models`, and so do `/gateway` and `/models`.
 */
export function joinPath(prefix: string, path: string, vendor: Vendor | undefined): string {
  const root = prefix.replace(/(?:\/v1)+$/, '')
  const rest = withoutV1(path)
  // A prefix with another version, such as /api/paas/v4 or /v1beta/openai, takes the place of /v1.
  const isWhole = root === prefix && isOpenai(vendor) && /\/v\d\w*(?:\/|$)/.test(root)
  if (isWhole) return root + rest
  const ownVersion = vendor?.unversioned || /^\/v\d\w*\//.test(rest)
  const hasV1 = rest !== path || (root !== prefix && !ownVersion) || vendor?.versioned?.test(rest)
  return `${root}${hasV1 ? '/v1' : ''}${rest}`
}

/** OpenAI's Azure client for Node prefers this variable to its own, and throws if it is also given an `endpoint`. */
export const BREAKS_AZURE = 'OPENAI_BASE_URL'

/** Whether an environment has settings for Azure OpenAI. */
export const hasAzureSettings = (env: Environment): boolean =>
  Object.keys(env).some((name) => env[name] && /^(?:AZURE_OPENAI_\w+|AZURE_API_KEY|OPENAI_API_VERSION)$/.test(name))

/** Whether a request came from a client for Azure OpenAI. */
export const isAzureCall = (url: string): boolean => /\/openai\/.*[?&]api-version=/.test(url)

/** Whether a request's signature covers its host and path, as one by AWS's SigV4 does. */
export const isSigned = (headers: Headers): boolean => headers.get('authorization')?.startsWith('AWS4-') === true

/** What a credential is called, if it is known to be another provider's and not `vendor`'s. */
export function foreignKey(credential: string, vendor: Vendor, env: Environment): string | undefined {
  if (!credential || vendor.keyVariables.some((name) => env[name] === credential)) return undefined
  const issuer = VENDORS.find((other) => other !== vendor && other.keyPrefix?.test(credential))
  return (
    Object.keys(env).find((name) => env[name] === credential && isKeyVariable(name)) ??
    (issuer && `a key for ${issuer.name}`)
  )
}

/** Why the vendor's own server would reject a request that was made for another host. */
export function whyUnforwardable(headers: Headers): string | undefined {
  if (!isSigned(headers)) return undefined
  const remedy = `Record with no --upstream and no ${signsUnless}, so that the program signs for AWS's own host, or use that key.`
  return `it is signed for the proxy's address, so AWS would reject it. ${remedy}`
}

/** The wires whose vendors' keys these requests needed. Bedrock's count also for a call in a model's own format. */
export function wiresUsedBy(requests: readonly { method: string; url: string }[]): Set<Wire | undefined> {
  const isForBedrock = (url: string) => /\/\/bedrock-|\/model\/.+\/invoke/.test(url)
  const bedrock = WIRES.find(({ vendor }) => vendor.name === 'bedrock')
  return new Set(
    requests.map((request) => (isForBedrock(request.url) ? bedrock : (protocolOf(request)?.wire ?? wireOf(request)))),
  )
}

/**
 * The variables that get a dummy key on replay: those that hold a key, and those that an SDK needs.
 * One that is set to nothing stays so, for programs that choose a provider by the keys that they find.
 */
export function keysToReplace(env: Environment, wiresUsed: ReadonlySet<Wire | undefined>): string[] {
  const called = [...wiresUsed].flatMap((wire) => (wire?.vendor.keysOnlyWhenCalled ? wire.client.keyVariables : []))
  const needed = [...VENDORS.flatMap(({ neededKeys = [] }) => neededKeys), ...called]
  return [...new Set([...Object.keys(env).filter(isKeyVariable), ...needed])].filter((name) => env[name] !== '')
}
