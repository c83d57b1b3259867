import { defineConfig } from 'vitest/config'
import { SUITE } from '../support/suite.ts'

export default defineConfig({
  test: {
    ...SUITE,
    include: ['*.test.ts'],
    setupFiles: [...SUITE.setupFiles, './setup.ts'],
    testTimeout: 60_000,
  },
})
