import { writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { stubbed } from '../../support/stubbed.ts'
import { echo, passes, say } from '../say.ts'

const COMMIT = /(?<=\[main )[\da-f]{7}/

/** The model shows the commit that the tool made. */
const run =
  (made, pattern = undefined) =>
  async ({ cassette, provider }) => {
    if (pattern) cassette.variable('commit', pattern)
    const messages = [{ role: 'user', content: `HEAD is ${made}\n[main ${made}] Fix` }]
    const { text } = await provider().complete({ messages })
    await provider().complete({ messages: [...messages, { role: 'assistant', content: text }] })
    return [text, (await cassette.report()).turn_details[0].text]
  }
const SCRIPT = ['git show 8c3e868', 'Done.']

test('each match is a two-way variable, and the cassette keeps the pattern', async () => {
  const { record, replay, text } = stubbed()
  await record(SCRIPT, run('8c3e868', COMMIT))
  expect(text()).not.toContain('8c3e868')
  expect(await replay(run('e2c4ee6'))).toEqual(['git show e2c4ee6', 'git show {{commit.1}}'])
})

test('a pattern works on a cassette that was recorded without it, whose Report stays', async () => {
  const { record, replay, text } = stubbed()
  await record(SCRIPT, run('8c3e868'))
  const before = text()
  expect(await replay(run('e2c4ee6', COMMIT))).toEqual(['git show e2c4ee6', 'git show 8c3e868'])
  expect(text()).toBe(before)
})

test('matches map one to one', async () => {
  const { record, replay } = stubbed()
  const options = { variables: { job: /job-\d+/ } }
  await record(echo, say('job-1 job-2 job-1'), options)
  expect(await replay(say('job-8 job-5 job-8'))).toBe('job-8 job-5 job-8')
  for (const text of ['job-8 job-5 job-5', 'job-8 job-8 job-8', 'job-8 task-5 job-8']) {
    expect(await passes(replay(say(text))), text).toBe(false)
  }
})

test('the options give masks and values too, and a bad one is refused', async () => {
  const { record, replay } = stubbed()
  await record(echo, say('A-1001 in 12ms'), { masks: { took: /\d+ms/ }, variables: { order: 'A-1001' } })
  expect(await replay(say('B-2002 in 7ms'), { variables: { order: 'B-2002' } })).toBe('B-2002 in 12ms')
  await expect(replay(say(''), { masks: [/a/] })).rejects.toThrow('"masks" must be an object of patterns')
})

test('a constant that happens to equal a learnt id stays as it is when the id changes', async () => {
  const { record, replay, path, text } = stubbed()
  const agent =
    (pid, limit = 2000) =>
    async ({ post }) => {
      const body = { limit, system: `Read ${limit} lines.`, output: `Serving as process ${pid}` }
      await post(body)
      return (await post({ ...body, turn: 2 })).json()
    }
  const kill = () => Response.json({ pid: 2000, command: 'kill 2000' })
  await record(kill, agent(2000))
  const rule = 'rules: { learnt: { process: { pattern: "/process ([0-9]+)$/", id: true } } }'
  writeFileSync(path, text().replace(/^entries:/m, `${rule}\nentries:`))
  await record(kill, agent(2000))
  expect(await replay(agent(4711))).toEqual({ pid: 4711, command: 'kill 4711' })
  expect(await replay(agent(2000))).toEqual({ pid: 2000, command: 'kill 2000' })
  expect(await passes(replay(agent(4711, 3000)))).toBe(false)
})
