import { type Scope, shared } from './scope.ts'

export type { Scope }

/** Runs `fn` with the HTTP of its async context going to `scope`. The innermost scope wins. */
export async function intercept<T>(scope: Scope, fn: () => T | Promise<T>): Promise<T> {
  await installInterception()
  const run = { scope }
  shared.running.add(run)
  try {
    return await shared.sender.run(scope, fn)
  } finally {
    shared.running.delete(run)
  }
}

/** Patches the process, once and for good. Until a scope captures them, requests pass through. */
export function installInterception(): Promise<void> {
  shared.installing ??= import('./install.ts').then(({ install }) => install())
  return shared.installing
}

/** Sets the scope for requests that are made outside any `intercept`. With none, they pass through. */
export function setFallbackScope(scope: Scope | undefined): void {
  shared.fallback = scope
}
