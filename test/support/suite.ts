import { join } from 'node:path'

/** What the Vitest configs have in common. */
export const SUITE = {
  globalSetup: [join(import.meta.dirname, 'compile-cache.ts')],
  setupFiles: [join(import.meta.dirname, 'setup.ts')],
  // Vitest would leave one core idle, which is half of a small CI machine.
  maxWorkers: '100%',
}
