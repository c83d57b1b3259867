// node --import ./kill-at-rename.js: with KILL_AT="SIGTERM 2", the process gets that signal just before its second
// rename in a folder of cassettes. Every change to a cassette or a golden is a rename, so these are all the moments.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

const [signal, at] = process.env.KILL_AT.split(' ')
const { renameSync } = fs
let count = 0
fs.renameSync = (from, to) => {
  if (to.includes('/cassettes/') && ++count === Number(at)) process.kill(process.pid, signal)
  renameSync(from, to)
}
syncBuiltinESMExports()
