import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/corpus/**/*.test.ts'], setupFiles: ['test/support/setup.ts'], testTimeout: 120_000 },
})
