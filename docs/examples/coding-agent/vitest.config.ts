import { respool } from 'respool/vitest/plugin'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  plugins: [respool()],
  test: { globalSetup: './scripted.setup.ts' },
})
