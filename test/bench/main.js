// node main.js [peers] [features] [growth]
import { mkdtempSync, rmSync } from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import '../support/setup.ts'

const PARTS = {
  peers: async (scratch) => (await import('./peers.js')).comparePeers(scratch),
  features: async (scratch) => (await import('./features/index.js')).timeFeatures(scratch),
  growth: async (scratch) => (await import('./features/growth.js')).timeGrowth(scratch),
}

const scratch = mkdtempSync(join(tmpdir(), 'respool-bench-'))
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}. Medians.`)
try {
  for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[part](scratch)
} finally {
  rmSync(scratch, { recursive: true })
}
