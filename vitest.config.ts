// `npm test` runs the projects `shared` and `isolated`, and `npm run test:e2e` the third.
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineConfig } from 'vitest/config'
import { SUITE } from './test/support/suite.ts'

const ROOT = import.meta.dirname
/** These have a config of their own. */
const OTHER_SUITES = 'test/{agents,bench,browser,clients,corpus,packed,runners,stress}/**'
const files = globSync('test/**/*.test.ts', { cwd: ROOT, exclude: ['**/node_modules', '**/fixtures', OTHER_SUITES] })

/** respool patches a process once and for good, and these tests are about the patching itself. */
const PATCHING = /^test.(?:transport.(?:private-api|intercept|fetch.global-fetch)|api.msw)/
const replacesModules = (file) => /\bvi\.(?:mock|doMock|resetModules)\(/.test(readFileSync(join(ROOT, file), 'utf8'))

/** A new process for each file costs more than most files' tests, so files share one unless they cannot. */
function projectOf(file) {
  if (file.endsWith('.e2e.test.ts')) return 'e2e'
  return PATCHING.test(file) || replacesModules(file) ? 'isolated' : 'shared'
}

export default defineConfig({
  test: {
    ...SUITE,
    setupFiles: [...SUITE.setupFiles, 'test/support/unstub.ts'],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    projects: Object.entries(Object.groupBy(files, projectOf)).map(([name, include]) => ({
      test: { name, include, isolate: name !== 'shared' },
    })),
  },
})
