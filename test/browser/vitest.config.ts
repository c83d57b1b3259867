import { defineConfig } from 'vitest/config'
import { SUITE } from '../support/suite.ts'

export default defineConfig({
  test: {
    ...SUITE,
    include: ['test/browser/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
})
