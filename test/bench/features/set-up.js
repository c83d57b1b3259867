// What the measures of this folder share.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { withCassette } from '../../../dist/index.js'
import { fetchClient } from '../clients.js'
import { interleaved, timed, upstream } from '../measure.js'
import { conversation, eventsOf, requestsOf, WORKLOADS } from '../workloads.js'

export const ROOT = join(import.meta.dirname, '../../..')
export const CLI = join(ROOT, 'bin/respool.js')

export const medianOf = async (job, rounds = 7) => (await interleaved({ job: () => timed(job) }, rounds)).job

/** A loopback server that answers this conversation from memory. */
export function serve(talk) {
  const replies = talk.turns.map(eventsOf)
  return upstream(({ messages }) => replies[(messages.length - 2) / 2])
}

/** Records a conversation, and gives the origin of its server, which has been stopped. */
export async function recorded(path, talk, use = fetchClient(talk)) {
  const { origin, close } = await serve(talk)
  await withCassette(path, { mode: 'record' }, (cassette) => use(origin, undefined, cassette))
  close()
  return origin
}

/** The small workload, with this many turns. */
export const talkOf = (turns) => conversation({ ...WORKLOADS.small, turns }, 11)

/** Makes `dir` a project that has respool installed, and a conversation in `talk.json`. */
export function projectIn(dir, talk) {
  mkdirSync(join(dir, 'node_modules'))
  symlinkSync(ROOT, join(dir, 'node_modules/respool'))
  const calls = requestsOf(talk).map((body, i) => ({
    body: JSON.stringify(body),
    reply: eventsOf(talk.turns[i]).join(''),
  }))
  writeFileSync(join(dir, 'talk.json'), JSON.stringify(calls))
}

/** The source of a function that makes the calls of `talk.json`, and throws unless each gets its reply. */
export const CONVERSE = `async function converse(origin) {
  for (const { body, reply } of require('./talk.json')) {
    const response = await fetch(origin + '/v1/chat/completions', { method: 'POST', body })
    if ((await response.text()) !== reply) throw new Error('The reply is wrong.')
  }
}`

/** Runs a program to its end, and gives all that it printed. Throws if it fails. */
export async function run(command, args, { env, ...options } = {}) {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] })
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  assert.equal(code, 0, `${[command, ...args].join(' ')} failed:\n${stdout.slice(-2000)}${stderr}`)
  return { stdout, stderr }
}

export const node = (args, options) => run(process.execPath, args, options)
