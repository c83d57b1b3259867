import { describe, expect, test } from 'vitest'
import { runAgent } from '../../../src/index.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'

const REPLIES = [{ text: 'Reading.', toolCalls: [{ name: 'read_file', arguments: { path: 'a.js' } }] }, 'All good.']

const agent =
  ({
    rule = 'Never',
    type = 'string',
    output = 'let a = 1',
    model = 'm',
    prompt = 'Check it',
    name = 'read_file',
    options,
    maxTurns,
  } = {}) =>
  ({ provider }) =>
    runAgent({
      provider: provider({ model, options }),
      system: `You work in ${tempDir()}.\n${rule} delete files without asking.\nBe brief.`,
      prompt,
      maxTurns,
      tools: [
        {
          name,
          description: 'Reads a file.',
          parameters: { type: 'object', properties: { path: { type } } },
          execute: () => output,
        },
      ],
    })

async function missOf(change, wire, base = {}) {
  const cassette = stubbed(wire)
  await cassette.record(REPLIES, agent(base))
  const message = await failureOf(cassette.replay(agent({ ...base, ...change })))
  return { ...cassette, message, line: cassette.text().split('\n')[/\.yaml:(\d+)/.exec(message)[1] - 1] }
}

describe.for(WIRES.map(({ name }) => name))('on %s, a miss names', (wire) => {
  test('the system prompt, with its line', async () => {
    const { message, line, path } = await missOf({ rule: 'Always' }, wire)
    expect(message.replace(/:\d+\n/, '\n')).toBe(
      [
        `The system prompt changed (call 1 of 2)   ${path}`,
        '',
        '  - Never delete files without asking.',
        '  + Always delete files without asking.',
        '',
        'Model, tools and messages are the same. Nothing was sent to the network.',
        '  Ask the model again:      RESPOOL_MODE=update npx vitest run',
        '  Keep the old responses:   npx respool accept -- npx vitest run',
      ].join('\n'),
    )
    expect(line).toContain('Never delete')
  })

  test.for([
    [
      { type: 'number' },
      /^The schema of the tool read_file changed at properties.path.type \(call 1.*- type: "string"\n.*\+ type: "number"(?!.*accept)/s,
    ],
    [
      { output: 'let a = 2' },
      /^The result of read_file\(\{"path":"a.js"\}\) changed \(call 2.*- let a = 1\n.*\+ let a = 2(?!.*accept)/s,
    ],
    [{ model: 'big' }, /^The model changed \(call 1.*- m\n.*\+ big(?!.*accept)/s],
    [{ prompt: 'Fix it' }, /^The user prompt changed \(call 1(?!.*accept)/s],
    [{ name: 'view' }, /^The tool read_file was removed.*The tool view was added(?!.*accept)/s],
    [{ options: { seed: 3 } }, /^The option seed changed.*\+ 3/s],
    [{ maxTurns: 1 }, /^The agent stopped early: 1 of 2.*the result of read_file.*said "All good\."/s],
  ])('%o', async ([change, expected]) => expect((await missOf(change, wire)).message).toMatch(expected))
})

test.for([
  ['a UUID', (n) => `id ${n}c9e6679-7425-40de-944b-e07fc1f90ae${n}`],
  ['a timestamp', (n) => `at ${new Date(2001, 1, 1, 0, 0, n).toISOString()}`],
  ['a time of day', (n) => `Start at 13:04:0${n}`],
  ['a port', (n) => `http://localhost:4${n}123/`],
  ['a duration', (n) => `ok in ${n}1.5ms`],
  ['a duration', (n) => `duration_ms: ${n}.25`],
])('for %s, the mask that it prints fixes the test', async ([what, text]) => {
  const { message, replay } = await missOf({ output: text(2) }, undefined, { output: text(1) })
  expect(message).toContain(`This looks like ${what}`)
  const declare = new Function('cassette', /cassette\.mask\(.*/.exec(message)[0])
  const report = await replay((parts) => declare(parts.cassette) ?? agent({ output: text(3) })(parts))
  expect(report.status).toBe('completed')
})

test('a request that was used up, or is nowhere, says so', async () => {
  const { record, replay } = stubbed()
  await record(ok, ({ post }) => post({ a: 1 }))
  expect(await failureOf(replay(({ post }) => post({ a: 1 }).then(() => post({ a: 1 }))))).toMatch(
    /once more than it was recorded.*used up/s,
  )
  expect(await failureOf(replay(({ fetch }) => fetch('https://other.example/x')))).toMatch(
    /^GET other.example\/x is not in the cassette/,
  )
})

test('the nearest recording is found among parallel conversations', async () => {
  const { record, replay } = stubbed()
  const run =
    (word) =>
    ({ provider }) =>
      Promise.all(
        ['Search the docs', 'Review the tests', `Review the ${word} code`]
          .toReversed()
          .map((prompt) => runAgent({ provider: provider(), system: 'Help.', prompt })),
      )
  await record('Fine.', (parts) =>
    runAgent({ provider: parts.provider(), prompt: 'Plan' }).then(() => run('new')(parts)),
  )
  const message = await failureOf(replay((parts) => run('old')(parts)))
  expect(message).toMatch(/- Review the new code\n.*\+ Review the old code.*another conversation/s)
})

test('a miss answers at once with a short 400, and only the first is reported', async () => {
  const { record, replay } = stubbed()
  await record(ok, ({ post }) => post({ text: 'one' }))
  const message = await failureOf(
    replay(async ({ post }) => {
      const reply = await post({ text: `two\x1b[2J${'!'.repeat(5000)}` })
      expect([reply.status, await reply.json()]).toEqual([
        400,
        {
          type: 'error',
          error: { type: 'invalid_request_error', message: expect.stringMatching(/^respool: .{20,120}$/) },
        },
      ])
      await post({ text: 'three' })
    }),
  )
  expect(message).toContain('+ two')
  expect(message).not.toMatch(/three|\x1b|!{200}/)
})

test('an extra call is not taken for a changed one', async () => {
  const { record, replay } = stubbed()
  await record(REPLIES, agent())
  const thank = (parts) => agent()(parts).then(() => runAgent({ provider: parts.provider(), prompt: 'Thanks' }))
  expect(await failureOf(replay(thank))).toMatch(/^The agent made a call that was not recorded.*user message "Thanks"/s)
})

test("a changed schema points at its tool's line", async () => {
  expect((await missOf({ type: 'number' })).line).toContain('"name":"read_file"')
})

test('the nearest recording is found in a large batch, in any order', async () => {
  const { record, replay } = stubbed()
  const ask = ({ provider }, n, word) => runAgent({ provider: provider(), prompt: `Ticket ${n}: is it ${word}?` })
  await record('Yes.', (parts) => Promise.all(Array.from({ length: 40 }, (_, n) => ask(parts, n, 'urgent'))))
  expect(await failureOf(replay((parts) => ask(parts, 37, 'spam')))).toContain('- Ticket 37: is it urgent?')
})
