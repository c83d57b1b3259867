import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/runners/*.test.ts'],
    globalSetup: ['test/runners/pack.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
})
