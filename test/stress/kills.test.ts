// Whichever process is killed, and whenever: each file is the old one or the new one, and nothing hangs or stays behind.
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { agent, around, CASSETTE, newProject, respool } from './project.ts'

const SIGNALS = ['SIGTERM', 'SIGKILL']
const [RECORD, UPDATE] = [{ RESPOOL_MODE: 'record' }, { RESPOOL_MODE: 'update' }]

/** Starts a run whose call gets no reply, and waits until that call is under way. */
async function stalledRun(project, way, args, env = {}) {
  const stalled = project.stalled()
  const run = project.start(args, { ...env, TASK: 'stall' })
  await (way === 'mcp' ? run.sees(/stalled/) : stalled)
  return run
}

describe('in the middle of a live call', () => {
  test.for(['socket', 'child', 'mcp'])("an update's own process is killed: %s", async (way) => {
    const project = await newProject()
    await project.succeeds(agent(way, CASSETTE), RECORD)
    const before = project.files()
    const run = await stalledRun(project, way, agent(way, CASSETTE), UPDATE)
    run.child.kill('SIGKILL')
    await run.done
    await project.expectNothingLeft()
    expect(project.files()).toEqual(before)
  })

  test.for(['child', 'mcp'])('all that an update has started is killed: %s', async (way) => {
    const project = await newProject()
    await project.succeeds(agent(way, CASSETTE), RECORD)
    const before = project.files()
    const run = await stalledRun(project, way, agent(way, CASSETTE), UPDATE)
    project.kill(project.processes().filter((pid) => pid !== run.child.pid))
    expect((await run.done).code).toBe(1)
    await project.expectNothingLeft()
    expect(project.files()).toEqual(before)
  })

  test.for(['https', 'socket'])('the proxy is stopped or killed: %s', async (way) => {
    const project = await newProject()
    const proxy = (mode) => project.proxy(mode, way)
    await project.succeeds(proxy('record'))
    const before = project.files()
    for (const signal of SIGNALS) {
      const run = await stalledRun(project, way, proxy('update'))
      run.child.kill(signal)
      expect((await run.done).code).not.toBe(0)
      const temporary = await project.expectNothingLeft()
      if (signal === 'SIGTERM') expect(temporary.filter((name) => !name.startsWith('respool-unsaved-'))).toEqual([])
      expect(project.files()).toEqual(before)
    }
  })

  test.for(SIGNALS)('respool mcp gets %s, with a server that ignores SIGTERM', async (signal) => {
    const project = await newProject()
    const client = await project.mcp('--record')
    await client.call('linger')
    const waiting = expect(client.call('never')).rejects.toThrow('exited')
    await client.call('echo', { text: 'one' })
    client.child.kill(signal)
    await waiting
    await project.expectNothingLeft()
    // A client ends every server with SIGTERM, so that is no failure.
    expect(Object.keys(project.files())).toHaveLength(signal === 'SIGTERM' ? 2 : 0)
    if (signal === 'SIGTERM') await project.succeeds(respool('verify', 'cassettes'))
  })
})

test.for(SIGNALS)('learn gets %s while it proves its rules', async (signal) => {
  const project = await newProject()
  await project.succeeds(agent('fetch', CASSETTE), RECORD)
  const before = project.files()
  const run = project.start(around(['learn', '--runs', '2'], agent('fetch', CASSETTE)), { NOISY: '1', PAUSE: 'never' })
  await run.sees(/paused/)
  run.child.kill(signal)
  await project.expectNothingLeft()
  if (signal === 'SIGTERM') expect(project.files()).toEqual(before)
  else await project.succeeds(agent('fetch', CASSETTE), { NOISY: '1' })
})

describe('between the files of one change', () => {
  /** Runs a command with a signal before its `at`th rename, from the files that there were at first. */
  function killing(project, args, env = {}) {
    cpSync(project.path('cassettes'), project.path('before'), { recursive: true })
    return async (signal, at) => {
      rmSync(project.path('cassettes'), { recursive: true })
      cpSync(project.path('before'), project.path('cassettes'), { recursive: true })
      const flags = ['--import', join(import.meta.dirname, 'kill-at-rename.js')]
      const run = project.start([...flags, ...args], { ...env, KILL_AT: `${signal} ${at}` })
      await run.done
      if (signal === 'SIGKILL') expect(run.child.signalCode).toBe(signal)
      await project.expectNothingLeft()
      return project.files()
    }
  }

  test('an update finishes its golden on SIGTERM, and after SIGKILL verify repairs that', async () => {
    const project = await newProject()
    const proxy = (mode) => project.proxy(mode, 'fetch')
    await project.succeeds(proxy('record'))
    const before = project.files()
    const kill = killing(project, proxy('update'), { TASK: 'two' })

    expect(await kill('SIGKILL', 1)).toEqual(before)
    expect((await kill('SIGKILL', 2))['run.report.json']).toBe(before['run.report.json'])
    expect((await project.succeeds(respool('verify', '--update', 'cassettes'))).stdout).toContain('two')
    expect((await kill('SIGTERM', 2))['run.report.json']).toContain('fetch two')
  })

  test('accept takes an edit into all its cassettes on SIGTERM', async () => {
    const project = await newProject()
    const both = ['a', 'b'].map((name) => `"$0" '${agent('fetch', `cassettes/${name}.yaml`).join("' '")}'`).join(' && ')
    const accept = respool('accept', '--', 'sh', '-c', both, process.execPath)
    await project.succeeds(agent('fetch', 'cassettes/a.yaml'), RECORD)
    project.write('cassettes/b.yaml', project.read('cassettes/a.yaml'))
    const files = await killing(project, accept, { SYSTEM: 'Be kind.' })('SIGTERM', 2)
    expect(files).toEqual({ 'a.yaml': expect.stringContaining('Be kind.'), 'b.yaml': files['a.yaml'] })
  })

  test('learn takes its rules back on SIGTERM', async () => {
    const project = await newProject()
    await project.succeeds(agent('fetch', CASSETTE), RECORD)
    await project.succeeds(respool('verify', '--update', 'cassettes'))
    const before = project.files()
    const learn = around(['learn', '--runs', '2'], agent('fetch', CASSETTE))
    expect(await killing(project, learn, { NOISY: '1', PAUSE: 'never' })('SIGTERM', 2)).toEqual(before)
  })

  test('relink loses no file of two tests that swap their names', async () => {
    const project = await newProject()
    mkdirSync(project.path('node_modules'))
    symlinkSync(join(import.meta.dirname, '../..'), project.path('node_modules/respool'))
    const tests = (first, second) => `
      import { test } from 'respool/node-test'
      import { agent } from ${JSON.stringify(join(import.meta.dirname, 'agent.js'))}
      test('${first}', (t) => agent(['fetch'], t.cassette))
      test('${second}', (t) => agent(['tool', 'fetch'], t.cassette))`
    project.write('a.test.mjs', tests('one', 'two'))
    await project.succeeds(['a.test.mjs'], RECORD)
    const contents = (files) =>
      Object.values(files)
        .map((text) => text.replace(/^- (one|two)$/m, ''))
        .sort()
    const before = contents(project.files())
    expect(before).toHaveLength(4)

    project.write('a.test.mjs', tests('two', 'one'))
    const kill = killing(project, around(['relink'], ['a.test.mjs']))
    for (const at of [2, 3, 8]) expect(contents(await kill('SIGKILL', at))).toEqual(before)
    expect(contents(await kill('SIGTERM', 2))).toEqual(before)
    await project.succeeds(['a.test.mjs'])
    await project.succeeds(respool('verify', 'cassettes'))
  })
})
