import { defineConfig } from 'vitest/config'
import { SUITE } from '../support/suite.ts'

export default defineConfig({
  test: {
    ...SUITE,
    include: ['test/runners/*.test.ts'],
    globalSetup: [...SUITE.globalSetup, 'test/runners/pack.ts'],
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
})
