// How vendors' SDKs find their server and their key, for standing between a program and its provider.

import type { Wire } from './contract.ts'
import { anthropic } from './providers/anthropic/wire.ts'
import { bedrockConverse } from './providers/bedrock-converse/wire.ts'
import { gemini } from './providers/gemini/wire.ts'
import { ollama } from './providers/ollama/wire.ts'
import { openaiChat } from './providers/openai-chat/wire.ts'
import { openaiResponses } from './providers/openai-responses/wire.ts'
import { WIRES, wireOf } from './registry.ts'

type Environment = NodeJS.ProcessEnv

export interface Vendor {
  name: string
  wires: Wire[]
  /** Where its SDKs go by default. A vendor with no such place is proxied only when its variable is set. */
  baseUrl?(env: Environment): string
  baseUrlVariables: string[]
  keyVariables: string[]
  /** The keys without which one of its SDKs will not start. */
  neededKeys?: string[]
  keyPrefix?: RegExp
  /** Endpoints that live under `/v1`, which a base URL may or may not include. */
  versioned?: RegExp
  /** Its API has no `/v1`, so one at the end of a base URL is meant for another vendor. */
  unversioned?: boolean
  /** Whether a request that is on no wire is meant for this vendor. */
  claims?(path: string, headers: Headers): boolean
}

const settingsOf = (wire: Wire) => ({ ...wire.client, wires: [wire], baseUrl: () => wire.client.baseUrl })

const OPENAI_ENDPOINTS =
  /^\/(?:chat|responses|completions|embeddings|models|moderations|files|uploads|batches|audio|images|conversations|vector_stores)(?:\/|$)/

const openai: Vendor = {
  ...settingsOf(openaiChat),
  name: 'openai',
  wires: [openaiChat, openaiResponses],
  keyVariables: ['OPENAI_API_KEY', 'OPENAI_ADMIN_KEY'],
  neededKeys: ['OPENAI_API_KEY'],
  keyPrefix: /^sk-(?:proj|svcacct|admin)-/,
  versioned: OPENAI_ENDPOINTS,
  claims: (path) => OPENAI_ENDPOINTS.test(withoutV1(path)),
}

const azure: Vendor = {
  name: 'azure',
  wires: [],
  baseUrlVariables: ['AZURE_OPENAI_ENDPOINT'],
  keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_OPENAI_AD_TOKEN', 'AZURE_API_KEY'],
}

const bedrock: Vendor = {
  ...settingsOf(bedrockConverse),
  name: 'bedrock',
  baseUrl(env) {
    const region = /^[a-z\d-]+$/.exec(env.AWS_REGION || env.AWS_DEFAULT_REGION || '')?.[0]
    return region ? `https://bedrock-runtime.${region}.amazonaws.com` : bedrockConverse.client.baseUrl
  },
  keyVariables: [...bedrockConverse.client.keyVariables, 'AWS_SESSION_TOKEN'],
  keyPrefix: /^(?:ABSK|bedrock-api-key-)/,
  unversioned: true,
  claims: (path) => /^\/(?:model|guardrail)\//.test(path),
}

/** The first to claim a request gets it. OpenAI is last, since others share its paths. */
export const VENDORS: readonly Vendor[] = [
  {
    ...settingsOf(anthropic),
    name: 'anthropic',
    neededKeys: ['ANTHROPIC_API_KEY'],
    keyPrefix: /^sk-ant-/,
    versioned: /^\/(?:messages|models|complete|files|skills)(?:\/|$)/,
    claims: (path, headers) => headers.has('anthropic-version') || /^\/messages(?:\/|$)/.test(withoutV1(path)),
  },
  {
    ...settingsOf(gemini),
    name: 'gemini',
    keyVariables: [...gemini.client.keyVariables, 'GOOGLE_GENAI_API_KEY'],
    neededKeys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    keyPrefix: /^(?:AIza|ya29\.)/,
    claims: (path, headers) => headers.has('x-goog-api-key') || /^(?:\/upload)?\/v1(?:alpha|beta)\//.test(path),
  },
  bedrock,
  { ...settingsOf(ollama), name: 'ollama', unversioned: true, claims: (path) => path.startsWith('/api/') },
  openai,
  azure,
  { name: 'vertex', wires: [], baseUrlVariables: ['GOOGLE_VERTEX_BASE_URL'], keyVariables: [] },
  { name: 'bedrock-openai', wires: [], baseUrlVariables: ['AWS_BEDROCK_BASE_URL'], keyVariables: [] },
]

/** Providers that speak one of the wires, and have a key of their own. */
const OTHER_KEYS =
  `AI_GATEWAY CEREBRAS CO COHERE DASHSCOPE DEEPINFRA DEEPSEEK FIREWORKS FIREWORKS_AI GROQ MINIMAX MISTRAL
  MOONSHOT NVIDIA OPENROUTER PERPLEXITY PERPLEXITYAI SAMBANOVA TOGETHER TOGETHERAI TOGETHER_AI VOYAGE XAI ZAI`
    .split(/\s+/)
    .map((provider) => `${provider}_API_KEY`)

/** The environment variables that model SDKs need a value in, if they are to start with no key given. */
export const KEY_VARIABLES = [
  ...new Set([...WIRES.flatMap(({ client }) => client.keyVariables), 'AZURE_API_KEY', ...OTHER_KEYS]),
]

/** What those variables get on replay. */
export const DUMMY_KEY = 'respool-dummy-key'

const isKeyVariable = (name: string) =>
  KEY_VARIABLES.includes(name) || VENDORS.some(({ keyVariables }) => keyVariables.includes(name))

export const withoutV1 = (path: string): string => path.replace(/^(?:\/v1)+(?=\/|$)/, '')

/** The vendor that a request is for, going by the request alone. */
export function vendorOf(method: string, path: string, headers: Headers): Vendor | undefined {
  const wire = wireOf({ method, url: `http://localhost${path}` })
  return VENDORS.find((vendor) => (wire ? vendor.wires.includes(wire) : vendor.claims?.(path, headers)))
}

/** A variable's value as a URL. `OLLAMA_HOST` is often a bare host. */
export function baseUrlIn(value: string, vendor: Vendor): URL | null {
  if (value.includes('://') || !vendor.wires.includes(ollama)) return URL.parse(value)
  const url = URL.parse(`http://${value.replace(/^:/, '127.0.0.1:')}`)
  if (url && !/:\d+(?:\/|$)/.test(value)) url.port = new URL(ollama.client.baseUrl).port
  return url
}

/** The path under a base URL's `prefix`, with `/v1` once where the vendor wants it, whichever of them brought it. */
export function joinPath(prefix: string, path: string, vendor: Vendor | undefined): string {
  const root = prefix.replace(/(?:\/v1)+$/, '')
  const rest = withoutV1(path)
  // Such as /api/paas/v4, or /v1beta/openai: the whole of what an OpenAI SDK puts before its endpoints.
  const isWhole = root === prefix && vendor === openai && /\/v\d\w*(?:\/|$)/.test(root)
  if (isWhole) return root + rest
  const ownVersion = vendor?.unversioned || /^\/v\d\w*\//.test(rest)
  const hasV1 = rest !== path || (root !== prefix && !ownVersion) || vendor?.versioned?.test(rest)
  return `${root}${hasV1 ? '/v1' : ''}${rest}`
}

/** OpenAI's Azure client for Node prefers `OPENAI_BASE_URL` to its own variable. This is what it would have sent. */
export function divertedCall(vendor: Vendor, path: string, query: string): [Vendor, path: string] | undefined {
  return vendor === openai && /[?&]api-version=/.test(query) ? [azure, `/openai${withoutV1(path)}`] : undefined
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
  // AWS credentials serve more than models, so they are made up only when needed.
  const aws = wiresUsed.has(bedrockConverse) ? bedrockConverse.client.keyVariables : []
  const needed = [...VENDORS.flatMap(({ neededKeys = [] }) => neededKeys), ...aws]
  return [...new Set([...Object.keys(env).filter(isKeyVariable), ...needed])].filter((name) => env[name] !== '')
}
