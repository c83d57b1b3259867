// Node takes longer to load a few hundred small modules than respool takes to replay, so the build bundles them.
import { isAbsolute } from 'node:path'
import { build } from 'rolldown'
import { onDemand } from './build-on-demand.js'
import { buildSandbox } from './build-sandbox.js'

const ENTRIES = [
  'index',
  'api/msw',
  'properties/index',
  'adapters/vitest/index',
  'adapters/vitest/plugin',
  'adapters/vitest/setup',
  'adapters/jest/environment',
  'adapters/node-test/index',
  'cli/main',
  'transport/child/parent',
  'transport/child/blocked-thread',
  'transport/channel/mcp/bridge-main',
]

const { output } = await build({
  input: Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}.ts`])),
  platform: 'node',
  plugins: await Promise.all(['src/wire/codecs.ts', 'src/transport/proxy/https/certificates.ts'].map(onDemand)),
  external: (id, importer) => importer !== undefined && !id.startsWith('.') && !isAbsolute(id),
  output: {
    dir: 'dist',
    chunkFileNames: 'chunks/[name].js',
    minifyInternalExports: false,
    codeSplitting: {
      groups: [
        { name: 'core', test: /src[\\/]core[\\/].*(?:clock|errors|limits|validate|values|printable)\.ts/, priority: 4 },
        { name: 'wires', test: /src[\\/]wire[\\/](?:registry|reply[\\/]read-reply)\.ts/, priority: 3 },
        // What a child process shares with the engine. It must start without the rest.
        { name: 'calls', test: /[\\/](?:scope|fetch|route|miss-reply|cassette[\\/]log)\.ts/, priority: 2 },
        { name: 'replay', test: /src[\\/]api[\\/]open-cassette\.ts/, priority: 1 },
      ],
    },
  },
})
await buildSandbox(output)
