// What a Node child is told about its parent, and how that travels in its environment.
//
// Nobody knows whether a command will run Node, so every child gets both the proxy's variables and a preload:
//
//   OPENAI_BASE_URL=http://127.0.0.1:4000/_openai/v1     was https://gateway.example/v1
//   NODE_OPTIONS=--require "…/bin/preload.cjs"           was unset
//   RESPOOL_PARENT=…                                     the link, which remembers what they were
//
// In Node the preload puts all three back and intercepts instead. So the program sees the environment that it was given.

import { createRequire } from 'node:module'
import { RespoolError } from '../../core/errors.ts'

export type Environment = NodeJS.ProcessEnv

/** How a child reaches the scope that it was started in. */
export interface Link {
  /** The origin to which a Node child hands the requests that it has intercepted. */
  relay: string
  /** The origin that the base-URL variables lead to. A worker has none. */
  proxy?: string | undefined
  /** The variables that lead there. */
  variables: Record<string, string>
  /** The HTTPS hosts that are intercepted beside the vendors'. */
  hosts: readonly string[]
  /** The child's own children get dummy keys. */
  replays?: boolean
  /** The cassette has a `capture` option, so any request may be one that it wants. */
  offersAll: boolean
}

/** A link as a child finds it, with the values that its variables replaced. */
export interface ReceivedLink extends Link {
  replaced: Environment
}

/** The name of the environment variable that holds a process's link, and of the environment data that holds a worker's. */
export const LINK = 'RESPOOL_PARENT'

/** The header in which a relayed request names its real URL. */
export const URL_HEADER = 'respool-url'
/** Marks a relayed request that is for a model or its vendor. */
export const MODEL_HEADER = 'respool-for-model'
/** Marks the reply to a relayed request that the scope does not want. The child then sends it by itself. */
export const DECLINED_HEADER = 'respool-declined'
/** Where a child reports a request that it had to refuse. */
export const REFUSED_PATH = '/refused'

const require = createRequire(import.meta.url)

/** Resolving takes time, and most tests start no child. */
function lazily(resolve: () => string): () => string {
  let path: string | undefined
  return () => (path ??= resolve())
}

export const preloadPath = lazily(() => require.resolve('#preload'))
/** The program that stands in for an MCP server. */
export const bridgePath = lazily(() => require.resolve('#mcp-bridge'))
export const blockedThreadPath = lazily(() => require.resolve('#blocked-thread'))

const preloadFlag = () => `--require ${JSON.stringify(preloadPath())}`

/** The environment for a child that would have had `env`. */
export function withLink(env: Environment, link: Link): Environment {
  const replaced = Object.fromEntries(Object.keys(link.variables).map((name) => [name, env[name]]))
  return {
    ...env,
    ...link.variables,
    NODE_OPTIONS: env.NODE_OPTIONS ? `${env.NODE_OPTIONS} ${preloadFlag()}` : preloadFlag(),
    // This encoding hides nothing from the search for secrets, should a tool print the variable.
    [LINK]: encodeURIComponent(JSON.stringify({ ...link, replaced })),
  }
}

/** Undoes `withLink` in place, and gives the link. A variable that has been changed since, as by a shell, stays so. */
export function takeLink(env: Environment): ReceivedLink | undefined {
  const options = env.NODE_OPTIONS?.replace(` ${preloadFlag()}`, '').replace(preloadFlag(), '')
  if (options !== env.NODE_OPTIONS) put(env, 'NODE_OPTIONS', options || undefined)
  const text = env[LINK]
  if (!text) return undefined
  delete env[LINK]
  try {
    const link: ReceivedLink = JSON.parse(decodeURIComponent(text))
    for (const [name, value] of Object.entries(link.variables)) {
      if (env[name] === value) put(env, name, link.replaced[name])
    }
    return link
  } catch (cause) {
    const problem = `${LINK} has been changed, so this process cannot reach its cassette. Pass it on as it is.`
    throw new RespoolError('usage', problem, { cause })
  }
}

function put(env: Environment, name: string, value: string | undefined): void {
  if (value === undefined) delete env[name]
  else env[name] = value
}
