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
