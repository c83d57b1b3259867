// Made `cassettes/` and `expected/`, once, with respool 0.1.0.
import assert from 'node:assert'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { mock } from 'node:test'
import { respool, run } from '../../support/respool.ts'
import { cassettePath, envOf, expectedPath, makeFolders, marked, play, scenarios } from './scenarios.ts'
import { serve } from './server.ts'

const here = import.meta.dirname
const dir = mkdtempSync(join(tmpdir(), 'respool-release-'))
process.on('exit', () => rmSync(dir, { recursive: true }))

const world = {
  live: true,
  noise: 12,
  values: {
    ...makeFolders(dir),
    today: '2025-03-14',
    worded: 'Friday, March 14th, 2025',
    slashed: '14/03/2025',
    today2: '2025-03-16',
    order: 'A-1001',
    customer: 48213,
  },
  secrets: { header: 'h7Kq2Zp9Xw4Lm8Rt5Vb1', env: 'e3Jd8Ns6Yc1Gf7Ua2Tk9', declared: 'd5Pw0Bx4Mh9Qe6Sz3Lr8' },
  setDay: (day) => mock.timers.setTime(new Date(`${day}T12:00`).getTime()),
}
Object.assign(process.env, envOf(world))
mock.timers.enable({ apis: ['Date'] })

async function succeed(command) {
  const { code, stdout, stderr } = await command
  assert.strictEqual(code, 0, stdout + stderr)
}

async function recordWithVitest(origin) {
  const config = join(dir, 'vitest.config.mjs')
  writeFileSync(config, `export default ${JSON.stringify({ cacheDir: dir, test: { include: ['agent.spec.ts'] } })}`)
  const env = { RESPOOL_MODE: 'record', WORLD: JSON.stringify({ origin, values: world.values }) }
  await succeed(run('vitest', ['run', '--config', config], { cwd: here, env }))
}

/** Gives what the app got from the live server. */
async function record(name, { origin, entries }) {
  if (name === 'imported') {
    const got = await scenarios.imported.run({ origin })
    writeFileSync(join(dir, 'browser.har'), JSON.stringify({ log: { version: '1.2', entries } }))
    await succeed(respool(['import', join(dir, 'browser.har'), '-o', cassettePath(name)]))
    return got
  }
  const { got } = await play(name, 'record', { ...world, origin, system: 'Be brief.' })
  if (name === 'accepted') await succeed(respool(['accept', '--', process.execPath, import.meta.filename, origin]))
  return got
}

async function recordAll() {
  assert(!existsSync(join(here, 'cassettes')), 'These cassettes must never be recorded again.')
  mkdirSync(join(here, 'expected'))
  // A replay has only the placeholder to give, where the live server sent a secret.
  const secrets = new RegExp([...Object.values(world.secrets), 'c9Vd41xQz7Lm20Rt'].join('|'), 'g')
  for (const [name, scenario] of Object.entries(scenarios)) {
    const server = await serve(scenario)
    if (name === 'agent/own-report') await recordWithVitest(server.origin)
    else {
      const got = JSON.stringify(marked(await record(name, server), world.values), null, 2)
      writeFileSync(expectedPath(name), `${got.replace(secrets, '{{secret}}')}\n`)
      await succeed(respool(['verify', '--update', cassettePath(name)]))
    }
    await server.close()
  }
}

// With an origin, this is the command that `respool accept` runs.
const [origin] = process.argv.slice(2)
await (origin ? play('accepted', 'replay', { ...world, origin }) : recordAll())
