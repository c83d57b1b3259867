import { expect, test } from 'vitest'
import { reportOf } from '../../../src/agent/report-of.ts'
import { agent, answered, asks, exchange, user } from '../../agent/exchanges.ts'

test.each([
  ['as it is', (task) => task],
  ['among other words', (task) => `Your task: ${task} Be brief.`],
])('each of 70 sub-agents of one turn is tied to its call, when it gets its task %s', async (_, promptFor) => {
  const tasks = Array.from({ length: 70 }, (_, i) => `Check module ${i}.`)
  const fanOut = { toolCalls: tasks.map((task, i) => ({ id: `task_${i}`, name: 'task', arguments: { task } })) }
  const answers = tasks.map((_, i) => `Module ${i} is sound.`)
  const report = await reportOf([
    exchange([user('Check all')], fanOut),
    ...tasks.flatMap((task, i) => agent(promptFor(task), asks(`call_${i}`), 'ok', answers[i])),
    exchange([user('Check all'), ...answered(fanOut, ...answers)], 'Done.'),
  ])
  const starts = report.conversations.map((it) => [it.final_message, it.started_by?.tool_call])
  expect(new Map(starts)).toEqual(new Map(answers.map((answer, i) => [answer, i])))
})
