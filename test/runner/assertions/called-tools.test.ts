import { expect, test } from 'vitest'
import { failureOf } from '../../support/stubbed.ts'
import { agent, calling, scripted } from './agent.ts'

const REFUND = { order: { id: 7, items: ['pen', 'ink'] }, amount: 400, note: 'Broken nib' }
const refunding = () =>
  scripted([calling('find_order', { id: 7 }), calling('think'), calling('refund', REFUND), 'Done.'])

test('tools fit in order, with others between, and arguments in part', async () => {
  const run = await refunding()
  await expect(run).toHaveCalledTools(['find_order', 'refund'])
  for (const args of [
    { order: { id: 7 } },
    { amount: expect.any(Number), note: /nib/, missing: undefined },
    { order: { items: ['pen', expect.stringContaining('in')] } },
    { order: { items: expect.arrayContaining(['ink']) } },
    expect.objectContaining({ amount: 400 }),
    { amount: 400n },
  ])
    await expect(run).toHaveCalledTools([{ name: 'refund', args }])
  for (const args of [
    { amount: '400' },
    { amount: undefined },
    { amount: {} },
    { order: new Date() },
    { order: { items: ['pen'] } },
    { note: expect.not.stringContaining('nib') },
    { constructor: expect.anything() },
  ])
    await expect(run).not.toHaveCalledTools([{ name: 'refund', args }])
  await expect(run).not.toHaveCalledTools(['refund', 'refund'])
})

test('a failure shows what the agent did', async () => {
  const run = await refunding()
  const expected = ['find_order', { name: 'refund', args: { amount: 40, note: expect.any(String) } }, 'email']
  expect(await failureOf(expect(run).toHaveCalledTools(expected))).toMatchInlineSnapshot(`
    "The agent was expected to call these tools in this order:
      ✓ find_order
      ✗ refund {"amount":40,"note":Any(String)}
        email

    refund was called with other arguments. Number 3 differs at args.amount:
      expected  {"amount":40}
      received  {"amount":400}

    It made 3 tool calls:
      ✓ 1. find_order {"id":7}
        2. think {}
        3. refund {"order":{"id":7,"items":["pen","ink"]},"amount":400,"note":"Broken nib"}"
  `)
  expect(await failureOf(expect(run).toHaveCalledTools(['refund', 'find_order']))).toContain(
    'find_order was called as number 1, but not after number 3.',
  )
  expect(await failureOf(expect(run).toHaveCalledTools(['email']))).toContain('email was never called.')
  expect(await failureOf(expect(run).not.toHaveCalledTools(['think']))).toMatch(/expected not to:.*✓ 2\. think/s)
})

test("a sub-agent's calls count, where they happened", async () => {
  const run = await scripted(
    [calling('delegate'), calling('find_order'), 'Found.', calling('refund'), 'Done.'],
    (url) => agent(url, { edit: (_, turn) => turn === 2 && agent(url, { prompt: 'Find it.' }) }),
  )
  expect((await run.report()).conversations).toHaveLength(1)
  await expect(run).toHaveCalledTools(['delegate', 'find_order', 'refund'])
})

test('no secret is shown, not even the start of one that is cut', async () => {
  const secret = 'hunter2 "Zq8x"\nLm3Vt7Kp'
  const args = { pad: 'x'.repeat(165), password: secret, key: `sk-ant-api03-${'Ab3dE6gH9k'.repeat(9)}` }
  const run = await scripted([calling('log_in', args), 'Done.'], (url, run) => run.secret(secret) && agent(url))
  await expect(run).toHaveCalledTools([{ name: 'log_in', args }])
  for (const wrong of [
    { password: 'other' },
    { key: 'other' },
    { pad: secret },
    { pad: expect.stringContaining(secret) },
    { pad: /hunter3/ },
  ]) {
    expect(await failureOf(expect(run).toHaveCalledTools([{ name: 'log_in', args: wrong }]))).not.toMatch(
      /hunter2|Ab3d/,
    )
  }
})

test('bad input fails, under .not too', async () => {
  const run = await refunding()
  expect(await failureOf(expect(await run.report()).not.toHaveCalledTools(['a']))).toContain('takes a cassette')
  expect(await failureOf(expect(null).not.toHaveCalledTools(['a']))).toContain('takes a cassette')
  expect(await failureOf(expect(run).not.toHaveCalledTools('a'))).toContain('must be a list')
  expect(await failureOf(expect(run).toHaveCalledTools([]))).toContain('every run fits an empty list')
  expect(await failureOf(expect(run).toHaveCalledTools([{ name: 'refund', arguments: {} }]))).toContain('"arguments"')
})
