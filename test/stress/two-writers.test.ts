// Two processes change one cassette at once. The file is always one whole run, and no edit undoes a newer recording.
import { expect, test } from 'vitest'
import { agent, around, CASSETTE, newProject } from './project.ts'

const RECORD = { RESPOOL_MODE: 'record' }
const WAYS = 'fetch,socket'
const tasksIn = (text) => [...new Set(text.match(/(?<=(?:fetch|socket|mcp) )(?:one|left|right)/g))]

test.for(['withCassette', 'the proxy'])('two updates through %s that end together leave one of them', async (way) => {
  const project = await newProject()
  const command = (mode) => (way === 'the proxy' ? project.proxy(mode, WAYS) : agent(WAYS, CASSETTE))
  const env = (mode) => (way === 'the proxy' ? {} : { RESPOOL_MODE: mode })
  await project.succeeds(command('record'), env('record'))

  const runs = ['left', 'right'].map((TASK) =>
    project.start(command('update'), { ...env('update'), TASK, PAUSE: 'go' }),
  )
  for (const run of runs) await run.sees(/paused/)
  project.write('go')
  for (const run of runs) expect(await run.done).toMatchObject({ code: 0 })

  const [TASK, ...others] = tasksIn(project.read())
  expect([TASK, ...others]).toEqual([expect.stringMatching(/left|right/)])
  await project.succeeds(command('replay'), { ...env('replay'), TASK })
})

test('two of respool mcp that end together leave one of them', async () => {
  const project = await newProject()
  const clients = await Promise.all([project.mcp('--record'), project.mcp('--record')])
  await Promise.all(['left', 'right'].map((task, i) => clients[i].call('echo', { text: `mcp ${task}` })))
  expect(await Promise.all(clients.map((client) => client.close()))).toMatchObject([{ code: 0 }, { code: 0 }])

  const [task, ...others] = tasksIn(project.read())
  expect(others).toEqual([])
  const client = await project.mcp()
  expect(await client.call('echo', { text: `mcp ${task}` })).toBe(`echo: mcp ${task}`)
  expect(await client.close()).toMatchObject({ code: 0 })
})

test.for([
  ['accept has the cassette open', ['accept'], { SYSTEM: 'Be kind.' }, /changed while the command ran/],
  ['learn proves its rules, and is then stopped', ['learn', '--runs', '2'], { NOISY: '1' }, undefined],
])('a recording that is made while %s is kept', async ([, args, env, refusal]) => {
  const project = await newProject()
  await project.succeeds(agent('fetch', CASSETTE), RECORD)
  const run = project.start(around(args, agent('fetch', CASSETTE)), { ...env, PAUSE: 'go' })
  await run.sees(/paused/)
  await project.succeeds(agent('fetch', CASSETTE), { ...RECORD, TASK: 'right' })
  const recorded = project.read()
  if (refusal) project.write('go')
  else run.child.kill('SIGTERM')

  const { code, stdout, stderr } = await run.done
  expect(project.read()).toBe(recorded)
  expect(code).not.toBe(0)
  if (refusal) expect(stdout + stderr).toMatch(refusal)
})
