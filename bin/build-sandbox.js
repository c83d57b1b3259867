// Writes the CommonJS files that stand for respool's entry points inside Jest's sandbox. See src/adapters/jest/bridge.ts.
import { writeFileSync } from 'node:fs'
import { build } from 'rolldown'

/** The entry points that only forward, by the name of their file in dist/sandbox. */
const FORWARDED = { index: 'index', properties: 'properties/index' }

/** `chunks` are those of the main build, which say what each entry point exports. */
export async function buildSandbox(chunks) {
  await build({
    input: { jest: 'src/adapters/jest/index.ts', bridge: 'src/adapters/jest/bridge.ts' },
    platform: 'node',
    external: ['@jest/globals'],
    output: { dir: 'dist/sandbox', format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name].cjs' },
  })
  for (const [name, entry] of Object.entries(FORWARDED)) {
    const { exports } = chunks.find(({ fileName }) => fileName === `${entry}.js`)
    const lines = [
      // A bundler may pick this file too, for its `require` condition.
      `const real = process.env.JEST_WORKER_ID || globalThis[require('./bridge.cjs').BRIDGE]`,
      `  ? require('./bridge.cjs').bridge().load('${entry}')`,
      `  : require('../${entry}.js')`,
      // One by one, which is how an ES module finds the names in CommonJS.
      ...exports.map((it) => `exports.${it} = real.${it}`),
    ]
    writeFileSync(`dist/sandbox/${name}.cjs`, `${lines.join('\n')}\n`)
  }
  for (const [name, entry] of Object.entries({ ...FORWARDED, jest: 'adapters/jest/index' }))
    writeFileSync(`dist/sandbox/${name}.d.cts`, `export * from '../${entry}.js'\n`)
}
