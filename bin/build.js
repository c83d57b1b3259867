// Node takes longer to load a few hundred small modules than respool takes to replay, so the build bundles them.
import { isAbsolute, resolve } from 'node:path'
import { build } from 'rolldown'
import { onDemand } from './build-on-demand.js'
import { buildSandbox } from './build-sandbox.js'
import { licences } from './licences.js'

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

/** Every replay or command needs these packages, and loading their 90 files took as long as loading all of respool. */
const BUNDLED = ['yaml', 'diff', 'eventsource-parser', 'commander']

/**
 * Each file also costs time, so code that is loaded together shares one. A chunk holds the modules that it names and
 * all that they import, apart from what is in an earlier chunk. The bundler splits the rest by itself.
 */
const CHUNKS = {
  // What `respool --help` needs.
  core: ['core/clock', 'core/text/escape-regexp', 'core/validate', 'report/diff/fail-kinds', 'report/render/format'],
  // All that the bridge to an MCP server and the thread for synchronous children need. A test waits for each to start.
  links: ['transport/child/link', 'transport/child/lazy-port'],
  // What a child process needs to send its calls to its parent, and a test file to refuse calls that have no cassette.
  calls: [
    'api/claims',
    'api/options',
    'engine/explain/advice',
    'engine/match/live-request',
    'engine/replay/miss-reply',
    'transport/fetch/fetch',
    'transport/intercept',
    'values/kinds/minted',
    'wire/missing-keys',
    'wire/scripted/ports',
  ],
  // What a proxy and the patches of interception share.
  routes: [
    'transport/proxy/routes',
    'transport/proxy/environment',
    'transport/proxy/https/https-proxy',
    'transport/proxy/https/trust',
  ],
  install: ['transport/install'],
  engine: ['api/open-cassette'],
  report: ['report/diff/diff-reports', 'report/schema/parse-report', 'report/golden', 'report/calls/model-calls'],
  library: [
    'agent/run-agent',
    'agent/providers/http-provider',
    'agent/providers/replay-provider',
    'wire/scripted/server',
  ],
  tests: ['runner/adapter/test-file', 'runner/adapter/place', 'runner/assertions/matchers', 'runner/claims'],
  goldens: ['runner/golden', 'api/tally'],
}

/** An `import` of one of Node's own modules runs all its lazy getters. Those of `node:http` alone load all of undici. */
const plainBuiltins = {
  name: 'plain-builtins',
  renderChunk: (code) =>
    code.replace(/^import (?:\* as )?([\w$]+)?,? ?(\{.*\})? from ("node:[\w/]+");$/gm, (_, whole, members, name) =>
      [whole, members?.replaceAll(' as ', ': ')]
        .filter(Boolean)
        .map((pattern) => `const ${pattern} = process.getBuiltinModule(${name});`)
        .join(' '),
    ),
}

const { output } = await build({
  input: Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}.ts`])),
  platform: 'node',
  plugins: [plainBuiltins, await onDemand('src/transport/proxy/https/certificates.ts')],
  external: (id, importer) =>
    importer !== undefined && !id.startsWith('.') && !isAbsolute(id) && !BUNDLED.includes(id.split('/')[0]),
  // The same code as ES modules, of which only the used parts are kept.
  resolve: { alias: { yaml: resolve('node_modules/yaml/browser/index.js') } },
  output: {
    dir: 'dist',
    chunkFileNames: 'chunks/[name].js',
    minifyInternalExports: false,
    comments: false,
    postFooter: licences,
    codeSplitting: {
      groups: Object.entries(CHUNKS).map(([name, modules]) => {
        const files = modules.map((it) => resolve(`src/${it}.ts`))
        return { name, test: (id) => files.includes(id) }
      }),
    },
  },
})
await buildSandbox(output)
