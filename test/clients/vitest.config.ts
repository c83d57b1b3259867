import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['*.test.ts'],
    setupFiles: ['../support/setup.ts', './setup.ts'],
    testTimeout: 60_000,
  },
})
