// How vendors' SDKs find their server and their key, for standing between a program and its provider.

import type { VendorSettings, Wire } from './contract.ts'
import { withoutV1 } from './model/endpoints.ts'
import { WIRES, wireOf } from './registry.ts'

type Environment = NodeJS.ProcessEnv

/** A vendor with no `baseUrl` is proxied only when one of its `baseUrlVariables` is set. */
export interface Vendor extends VendorSettings {
  wires: Wire[]
  baseUrlVariables: string[]
  keyVariables: string[]
}

const withOwnWires = [...Map.groupBy(WIRES, ({ vendor }) => vendor.name).values()].map((wires): Vendor => {
  const { client, vendor } = wires[0] as Wire
  const keyVariables = [...client.keyVariables, ...(vendor.otherKeyVariables ?? [])]
  return { baseUrl: () => client.baseUrl, ...vendor, wires, baseUrlVariables: client.baseUrlVariables, keyVariables }
})

const isOpenai = (vendor: Vendor | undefined) => vendor?.name === 'openai'

const azure: Vendor = {
  name: 'azure',
  wires: [],
  baseUrlVariables: ['AZURE_OPENAI_ENDPOINT'],
  keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_OPENAI_AD_TOKEN', 'AZURE_API_KEY'],
}

/** The first to claim a request gets it. OpenAI comes after the others, since they share its paths. */
export const VENDORS: readonly Vendor[] = [
  ...withOwnWires.filter((vendor) => !isOpenai(vendor)),
  ...withOwnWires.filter(isOpenai),
  // These host other vendors' wires.
  azure,
  { name: 'vertex', wires: [], baseUrlVariables: ['GOOGLE_VERTEX_BASE_URL'], keyVariables: [] },
  { name: 'bedrock-openai', wires: [], baseUrlVariables: ['AWS_BEDROCK_BASE_URL'], keyVariables: [] },
]

/** Providers that speak one of the wires, and have a key of their own. */
const OTHER_KEYS = `AI_GATEWAY AZURE AZURE_OPENAI CEREBRAS CO COHERE DASHSCOPE DEEPINFRA DEEPSEEK FIREWORKS FIREWORKS_AI
  GROQ MINIMAX MISTRAL MOONSHOT NVIDIA OPENROUTER PERPLEXITY PERPLEXITYAI SAMBANOVA
  TOGETHER TOGETHERAI TOGETHER_AI VOYAGE XAI ZAI`
  .split(/\s+/)
  .map((provider) => `${provider}_API_KEY`)

/** The environment variables that model SDKs need a value in, if they are to start with no key given. */
export const KEY_VARIABLES = [...new Set([...WIRES.flatMap(({ client }) => client.keyVariables), ...OTHER_KEYS])]

/** What those variables get on replay. */
export const DUMMY_KEY = 'respool-dummy-key'

const isKeyVariable = (name: string) =>
  KEY_VARIABLES.includes(name) || VENDORS.some(({ keyVariables }) => keyVariables.includes(name))

/** The vendor that a request is for, going by the request alone. */
export function vendorOf(method: string, path: string, headers: Headers): Vendor | undefined {
  const wire = wireOf({ method, url: `http://localhost${path}` })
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

/** OpenAI's Azure client for Node prefers `OPENAI_BASE_URL` to its own variable. This is what it would have sent. */
export function divertedCall(vendor: Vendor, path: string, query: string): [Vendor, path: string] | undefined {
  return isOpenai(vendor) && /[?&]api-version=/.test(query) ? [azure, `/openai${withoutV1(path)}`] : undefined
}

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
  if (!headers.get('authorization')?.startsWith('AWS4-')) return undefined
  return "it is signed for the proxy's address, so AWS would reject it. Set AWS_BEARER_TOKEN_BEDROCK to a Bedrock API key."
}

/**
 * The variables that get a dummy key on replay: those that hold a key, and those that an SDK needs.
 * One that is set to nothing stays so, for programs that choose a provider by the keys that they find.
 */
export function keysToReplace(env: Environment, wiresUsed: ReadonlySet<Wire | undefined>): string[] {
  const general = [...wiresUsed].flatMap((wire) => (wire?.vendor.hasGeneralKeys ? wire.client.keyVariables : []))
  const needed = [...VENDORS.flatMap(({ neededKeys = [] }) => neededKeys), ...general]
  return [...new Set([...Object.keys(env).filter(isKeyVariable), ...needed])].filter((name) => env[name] !== '')
}
