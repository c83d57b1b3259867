// Where the patches of interception would not hold, and a replay could go live or a recording be broken.
import { AsyncLocalStorage } from 'node:async_hooks'
import { RespoolError } from '../core/errors.ts'

const OWN_FETCH = 'Or use openCassette, and give cassette.fetch to your client.'

/** Throws unless this is Node's own realm. */
export function checkRuntime(): void {
  const other = process.versions.bun ? 'Bun' : process.versions.deno && 'Deno'
  if (other) {
    throw new RespoolError(
      'unsupported',
      `respool cannot intercept requests under ${other}, which does not use Node's networking. Nothing was run.
Take withCassette out, and run the program behind the proxy:
  npx respool record cassettes/agent.yaml -- ${other.toLowerCase()} run agent.ts
  npx respool replay cassettes/agent.yaml -- ${other.toLowerCase()} run agent.ts
${OWN_FETCH}`,
    )
  }
  // Each of Jest's sandboxes has its own globals, `Function` among them, while all share the process's sockets.
  if (process.env.JEST_WORKER_ID && !(AsyncLocalStorage instanceof Function)) {
    throw new RespoolError(
      'unsupported',
      `respool cannot intercept requests from inside Jest's sandbox. Nothing was run.
Add this to your Jest config:   testEnvironment: 'respool/jest-environment'
${OWN_FETCH}`,
    )
  }
}
