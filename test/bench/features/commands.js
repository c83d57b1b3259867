// What keeps cassettes up to date: `update`, `respool learn` and `respool verify`.
import assert from 'node:assert/strict'
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { mock } from 'node:test'
import { withCassette } from '../../../dist/index.js'
import { check, fetchClient } from '../clients.js'
import { upstream } from '../measure.js'
import { eventsOf } from '../workloads.js'
import { CLI, node, projectIn, recorded, serve, talkOf } from './set-up.js'

/** A tool's result changes after this share of the turns. The floor makes every call to the server. */
const updating = (share) => async (turns, dir) => {
  const [old, path] = [join(dir, 'old.yaml'), join(dir, 'run.yaml')]
  const before = talkOf(turns)
  await recorded(old, before)
  const changed = Math.floor(turns * share)
  const talk = { ...before, turns: before.turns.with(changed, { ...before.turns[changed], result: 'Changed.' }) }
  const replies = talk.turns.map(eventsOf)
  let sent = 0
  const { origin, close } = await upstream(({ messages }) => {
    sent++
    return replies[(messages.length - 2) / 2]
  })
  const client = fetchClient(talk)
  const floor = async () => check(talk, await client(origin))
  async function respool() {
    copyFileSync(old, path)
    sent = 0
    // An update says what it has changed, which would break the table up.
    const printing = mock.method(console, 'error', () => {})
    await withCassette(path, { mode: 'update' }, floor).finally(() => printing.mock.restore())
    assert.equal(sent, Math.max(0, turns - changed - 1))
  }
  return { respool, floor, close }
}

/** Each tool's result has a new hash and a new duration in each run. The floor runs the agent as often as `learn` does. */
async function learning(turns, cwd) {
  const talk = talkOf(turns)
  projectIn(cwd, talk)
  const source = `const { randomBytes, randomInt } = require('node:crypto')
const [origin, mode] = process.argv.slice(2)
async function agent() {
  const noise = []
  for (const call of require('./talk.json')) {
    const body = JSON.parse(call.body)
    for (const [i, result] of body.messages.filter(({ role }) => role === 'tool').entries()) {
      noise[i] ??= '[main ' + randomBytes(6).toString('hex') + '] took ' + randomInt(1e6) + 'ms\\n'
      result.content = noise[i] + result.content
    }
    const response = await fetch(origin + '/v1/chat/completions', { method: 'POST', body: JSON.stringify(body) })
    if ((await response.text()) !== call.reply) throw new Error('The reply is wrong.')
  }
}
mode ? require('respool').withCassette('run.yaml', { mode }, agent) : agent()`
  writeFileSync(join(cwd, 'agent.cjs'), source)
  const { origin, close } = await serve(talk)
  await node(['agent.cjs', origin, 'record'], { cwd })
  copyFileSync(join(cwd, 'run.yaml'), join(cwd, 'old.yaml'))
  async function respool() {
    copyFileSync(join(cwd, 'old.yaml'), join(cwd, 'run.yaml'))
    const { stderr } = await node([CLI, 'learn', '--', process.execPath, 'agent.cjs', origin, 'replay'], { cwd })
    assert.match(stderr, /Learnt 2 rules for 1 cassette/)
  }
  async function floor() {
    for (let run = 0; run < 4; run++) await node(['agent.cjs', origin], { cwd })
  }
  return { respool, floor, close }
}

/** The floor reads each file, and parses the goldens. */
async function verifying(count, cwd) {
  const dir = join(cwd, 'cassettes')
  mkdirSync(dir)
  await recorded(join(dir, '0.yaml'), talkOf(3))
  await node([CLI, 'verify', dir, '--update'])
  for (let i = 1; i < count; i++)
    for (const kind of ['yaml', 'report.json']) copyFileSync(join(dir, `0.${kind}`), join(dir, `${i}.${kind}`))
  const read = `for (const name of fs.readdirSync('.')) (name.endsWith('json') ? JSON.parse : String)(fs.readFileSync(name))`
  async function respool() {
    const { stdout } = await node([CLI, 'verify', dir])
    assert.equal(stdout.replace(/,/g, ''), `${count} runs: ${count} unchanged\n`)
  }
  return { respool, floor: () => node(['-e', read], { cwd: dir }) }
}

export const MEASURES = [
  { label: (n) => `An update of ${n} turns, in which nothing changes`, sizes: [10, 100], prepare: updating(0.999) },
  {
    label: (n) => `An update of ${n} turns, of which half go live`,
    sizes: [10, 100],
    prepare: updating(0.5),
  },
  { label: (n) => `\`respool learn\` on ${n} turns`, sizes: [10, 100], rounds: 1, prepare: learning },
  {
    label: (n) => `\`respool verify\` on ${n.toLocaleString('en')} small cassettes`,
    sizes: [500, 5000],
    rounds: 1,
    prepare: verifying,
  },
]
