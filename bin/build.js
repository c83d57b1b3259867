// Node takes longer to load a few hundred small modules than respool takes to replay, so the build bundles them.
import { isAbsolute } from 'node:path'
import { build } from 'rolldown'

const ENTRIES = [
  'index',
  'recorder/msw',
  'properties/index',
  'vitest/index',
  'vitest/plugin',
  'vitest/setup',
  'cli/main',
]

await build({
  input: Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}.ts`])),
  platform: 'node',
  external: (id, importer) => importer !== undefined && !id.startsWith('.') && !isAbsolute(id),
  output: {
    dir: 'dist',
    chunkFileNames: 'chunks/[name].js',
    minifyInternalExports: false,
    codeSplitting: {
      groups: [
        { name: 'core', test: /src[\\/]core[\\/]/, priority: 3 },
        { name: 'wires', test: /src[\\/]wire[\\/](?:registry|read-reply)\.ts/, priority: 2 },
        { name: 'replay', test: /src[\\/]recorder[\\/]with-cassette\.ts/, priority: 1 },
      ],
    },
  },
})
