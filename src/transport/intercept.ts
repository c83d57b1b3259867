import { checkRuntime } from './runtime.ts'
import { interception, type Scope } from './scope.ts'

export type { Scope }

/** Runs `fn` with the HTTP of its async context going to `scope`. The innermost scope wins. */
export async function intercept<T>(scope: Scope, fn: () => T | Promise<T>): Promise<T> {
  await installInterception()
  interception.beforeScope?.()
  const run = { scope }
  interception.running.add(run)
  try {
    return await interception.owner.run(scope, fn)
  } finally {
    interception.running.delete(run)
  }
}

/** Patches the process, once and for good. Until a scope captures them, requests pass through. */
export function installInterception(): Promise<void> {
  checkRuntime()
  interception.installing ??= import('./install.ts').then(({ install }) => install())
  return interception.installing
}

/** Sets the scope for requests that are made outside any `intercept`. With none, they pass through. */
export function setFallbackScope(scope: Scope | undefined): void {
  interception.fallback = scope
}
