import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: [
      '**/node_modules/**',
      '**/fixtures/**',
      'test/{agents,bench,browser,clients,corpus,packed,runners,stress}/**',
    ],
    globalSetup: ['test/support/compile-cache.ts'],
    setupFiles: ['test/support/setup.ts'],
    maxWorkers: '100%',
    testTimeout: 180_000,
    hookTimeout: 60_000,
  },
})
