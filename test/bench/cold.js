// One replay in a new process. It prints the time from the start of the process, and the peak memory, then checks.
import { readFileSync } from 'node:fs'
import { check, fetchClient } from './clients.js'

const [name, talkFile, dir, origin] = process.argv.slice(2)
const contestant = await import(`./contestants/${name}.js`)
const talk = JSON.parse(readFileSync(talkFile, 'utf8'))
const replies = await contestant.replay({ dir, origin, talk }, fetchClient(talk))
console.log(JSON.stringify({ ms: performance.now(), megabytes: process.resourceUsage().maxRSS / 1024 }))
check(talk, replies, contestant.exact)
process.exit()
