import { afterEach, expect, test, vi } from 'vitest'
import { openCassette } from '../../src/index.ts'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

const send = ({ post }) => post({})

test('tool calls alone do not replace a cassette with replies', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {})
  const { record } = stubbed()
  vi.stubEnv('TMPDIR', tempDir())
  await record(ok, send)
  const toolOnly = ({ cassette }) => cassette.tool('a', () => 1)()
  expect(await failureOf(record([], toolOnly))).toMatch(/no request was recorded.*unchanged/)
})

test.for([
  ['a header that is newly asked for', { headers: ['x-cost'] }, 'x-cost'],
  ['the new name of its test', { test: ['a.test.ts', 'New title'] }, 'New title'],
])('recording the same run again stores %s', async ([, options, expected]) => {
  const { record, text } = stubbed()
  const reply = () => Response.json({}, { headers: { 'x-cost': '3' } })
  await record(reply, send)
  await record(reply, send, options)
  expect(text()).toContain(expected)
})

test.for([
  ['no path', () => openCassette()],
  ['an empty path', () => openCassette('', { mode: 'record' })],
  ['null options', () => openCassette('a.yaml', null)],
  ['a mask without a pattern', (cassette) => cassette.mask('a')],
  ['a mask without a name', (cassette) => cassette.mask(/a/)],
  ['a variable without a name', (cassette) => cassette.variable(undefined, 'a')],
  ['a tool without a name', (cassette) => cassette.tool(() => {})],
  ['a secret that is no text', (cassette) => cassette.secret({})],
])('%s is a usage error', async ([, misuse]) => {
  const cassette = await openCassette(stubbed().path, { mode: 'record' })
  await expect((async () => misuse(cassette))()).rejects.toMatchObject({ code: 'usage' })
})

test('a secret that is null, as an unset one may be, hides nothing', async () => {
  const { record, text } = stubbed()
  await record(ok, ({ cassette, post }) => cassette.secret(null) ?? post({ text: 'return null' }))
  expect(text()).toContain('return null')
})

test('a text that changes at both ends in every call is stored once', async () => {
  const { record, replay, text } = stubbed()
  const steps = Array.from({ length: 30 }, (_, i) => `Step ${i}: ${`saw ${i}, `.repeat(100)}\n`)
  const run = async ({ post }) => {
    for (const i of steps.keys()) await post({ prompt: `${i} steps so far\n${steps.slice(0, i + 1).join('')}` })
  }
  await record(ok, run)
  expect(text().length).toBeLessThan(2 * steps.join('').length)
  await replay(run)
})
