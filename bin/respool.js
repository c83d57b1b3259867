#!/usr/bin/env node
import { nodeIsCurrent, OLDEST_NODE } from './node-version.js'

if (nodeIsCurrent) {
  process.getBuiltinModule('node:module').enableCompileCache()
  await import('../dist/cli/main.js')
} else {
  console.error(`respool needs Node ${OLDEST_NODE} or newer, and this is Node ${process.versions.node}.`)
  process.exitCode = 2
}
