import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/stress/*.test.ts'], setupFiles: ['test/support/setup.ts'], testTimeout: 600_000 },
})
