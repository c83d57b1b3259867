// build-types.js [folder]
// Bundles the type declarations of the entry points in package.json, so that only what they reach is shipped.
import { readFileSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { build } from 'rolldown'
import { dts } from 'rolldown-plugin-dts'

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))
const paths = Object.values(exports).map((target) => target.default ?? target)
// `respool/jest` runs as CommonJS, whose declarations point at these.
const entries = ['adapters/jest/index', ...paths.flatMap((path) => /^\.\/dist\/(.*)\.js$/.exec(path)?.[1] ?? [])]

await build({
  input: Object.fromEntries(entries.map((name) => [name, `./src/${name}.ts`])),
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
  checks: { bundlerTimings: false },
  // Its progress notes would end up in the output of `npm pack --json`.
  plugins: [dts({ dtsOnly: true, logger: { info() {}, warn() {}, error: console.error } })],
  output: { dir: process.argv[2] ?? 'dist', chunkFileNames: 'chunks/[name].js', minifyInternalExports: false },
})
