import { defineConfig } from 'vitest/config'
import { SUITE } from '../support/suite.ts'

export default defineConfig({
  test: { ...SUITE, include: ['test/corpus/**/*.test.ts'], testTimeout: 120_000 },
})
