// `npm test` runs the project `main`, and `npm run test:e2e` the other.
import { globSync } from 'node:fs'
import { defineConfig } from 'vitest/config'

const ROOT = import.meta.dirname
/** These have a config of their own. */
const OTHER_SUITES = 'test/{agents,bench,browser,clients,corpus,packed,runners,stress}/**'
const files = globSync('test/**/*.test.ts', { cwd: ROOT, exclude: ['**/node_modules', '**/fixtures', OTHER_SUITES] })

const projectOf = (file) => (file.endsWith('.e2e.test.ts') ? 'e2e' : 'main')

export default defineConfig({
  test: {
    globalSetup: ['test/support/compile-cache.ts'],
    maxWorkers: '100%',
    projects: Object.entries(Object.groupBy(files, projectOf)).map(([name, include]) => ({
      test: {
        name,
        include,
        setupFiles: ['test/support/setup.ts'],
        testTimeout: 180_000,
        hookTimeout: 60_000,
      },
    })),
  },
})
