// Node runs this first in a child process or a worker that was started inside a cassette. See src/transport/child/.
// Any version of Node may load it. One that respool does not run on is left with its base-URL variables.
const [major, minor] = process.versions.node.split('.').map(Number)
const isSupported = (major > 22 || (major === 22 && minor >= 18)) && process.features.require_module
const isRestricted = process.permission || process.versions.bun || process.versions.deno

if (isSupported && !isRestricted && !require('node:worker_threads').isInternalThread) {
  require('../dist/transport/child/parent.js')
}
