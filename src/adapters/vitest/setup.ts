// The plugin's set-up file, which runs before every test file.
import { enableCompileCache, flushCompileCache } from 'node:module'
import { afterAll, inject } from 'vitest'

// Each file has a new worker, which would otherwise spend longer compiling respool than replaying.
if (inject('respool')?.cachesCode) {
  enableCompileCache()
  // A worker is killed, so Node's own saving at exit never happens.
  afterAll(() => flushCompileCache())
}

const { guardModuleScope, prepareFile } = await import('./worker.ts')
prepareFile()
await guardModuleScope()
