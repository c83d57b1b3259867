import { networkInterfaces } from 'node:os'
import { defineConfig } from 'vitest/config'

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('These tests run shipped agents, so their network must have only loopback. Use: npm run test:agents')

export default defineConfig({ test: { include: ['*.test.ts'], testTimeout: 1_200_000 } })
