// Node runs this first in a child process or a worker that was started inside a cassette. See src/transport/child/.
// Any version of Node may load it. One that respool does not run on is left with its base-URL variables.
const [major, minor] = process.versions.node.split('.').map(Number)
const isSupported = (major > 22 || (major === 22 && minor >= 18)) && process.features.require_module
const isRestricted = process.permission || process.versions.bun || process.versions.deno
// The bridge to an MCP server has a link of its own, and the server's traffic is not the cassette's.
const isBridge = /(?:[\\/]mcp[\\/]bridge-main\.js|[\\/]respool(?:\.js)?\0mcp)\0/.test(
  process.argv.slice(1, 4).join('\0'),
)

if (isSupported && !isRestricted && !isBridge && !require('node:worker_threads').isInternalThread) {
  require('../dist/transport/child/parent.js')
}
