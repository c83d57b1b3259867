import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { fallback, openCassette, runAgent, scriptedResponse, withCassette } from '../../../src/index.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'

beforeEach(() => {
  vi.spyOn(console, 'error').mockImplementation(() => {})
  vi.stubEnv('TMPDIR', tempDir())
})
afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

const down = (status) => ({ error: { status, message: 'No luck' }, headers: { 'retry-after-ms': '1' } })
const look = { toolCalls: [{ name: 'look' }] }
const ask = (provider, prompt = 'Go', execute = () => 'seen') =>
  runAgent({ provider, prompt, tools: [{ name: 'look', execute }] })
const agent = ({ provider }) => ask(provider())
/** Gives the replies in turn, and the last one for ever. */
const thenAlways =
  (...replies) =>
  () =>
    replies.length > 1 ? replies.shift() : replies[0]

describe('a run that ends in a failure', () => {
  test.for([529, 500, 429, 404, 400])('HTTP %i at its last turn does not replace a good one', async (status) => {
    const { record, text } = stubbed('anthropic')
    await record([look, 'Done.'], agent)
    const before = text()
    expect(await failureOf(record(thenAlways(look, down(status)), agent))).toMatch(
      new RegExp(`failed model call \\(HTTP ${status}.*on purpose, delete it first`),
    )
    expect(text()).toBe(before)
  })

  test('nor does a stream that is cut, or a sub-agent that fails under a parent that goes on', async () => {
    const { record } = stubbed()
    const parent = ({ provider }) => ask(provider(), 'Lead', async () => (await ask(provider(), 'Help')).status)
    await record([look, 'Helped.', 'Done.'], parent)
    expect(await failureOf(record([look, down(404), 'Done.'], parent))).toContain('HTTP 404')
    const whole = await scriptedResponse('openai-chat', 'Done at last.').text()
    const cut = () =>
      new Response(whole.slice(0, whole.length / 3), { headers: { 'content-type': 'text/event-stream' } })
    expect(await failureOf(record(cut, parent))).toContain('failed model call')
  })

  test('a failure that a retry or a fallback made good is saved', async () => {
    const { record, text } = stubbed()
    await record(['First.'], agent)
    await record([down(529), 'Second.'], agent)
    await record([down(500), 'Third.'], ({ provider }) => ask(fallback(provider(), provider({ model: 'backup' }))))
    expect(text()).toContain('Third.')
  })

  test('one that was recorded on purpose can be recorded again, and is not replaced by another kind', async () => {
    const { record, text, path } = stubbed()
    await record([look, 'Done.'], agent)
    rmSync(path)
    await record([look, down(400)], agent)
    await record([look, look, down(400)], agent)
    expect(text()).toContain('call: 3')
    expect(await failureOf(record(thenAlways(down(529)), agent))).toContain('HTTP 529')
  })

  test.for([
    ['/v1/embeddings', 404, false],
    ['/search', 503, false],
    ['/search', 404, true],
  ])('%s now giving %i is saved: %s', async ([target, status, saved]) => {
    const { record, text } = stubbed()
    const run = async ({ post }) => [await post({}), await post({}, `https://api.example${target}`)]
    await record(ok, run)
    await record([ok, new Response('', { status })], run).catch(() => {})
    expect(text().includes(`status: ${status}`)).toBe(saved)
  })
})

describe('before the first live call', () => {
  test.for([
    ['settings', 'name: helper\nrespool:\n  mode: replay\ncomplete: true\n', 'is no cassette'],
    ['a script', 'print(1)\n', 'is no cassette'],
    ['a newer cassette', '\ufeffrespool: 99\r\nthings: {\r\n', 'in format 99'],
  ])('recording over %s is refused', async ([, content, problem]) => {
    const { path } = stubbed()
    writeFileSync(path, content)
    await expect(withCassette(path, { mode: 'record' }, expect.unreachable)).rejects.toThrow(problem)
    const cassette = await openCassette(path, { mode: 'record' })
    await expect(cassette.tool('act', expect.unreachable)()).rejects.toThrow(problem)
    await expect(cassette.close()).rejects.toThrow(problem)
    expect(readFileSync(path, 'utf8')).toBe(content)
  })

  test('so is a folder, and a cassette whose golden would be that of another', async () => {
    const { record, path } = stubbed()
    await record(ok, ({ post }) => post({}))
    await expect(withCassette(path.replace('.yaml', '.yml'), { mode: 'record' }, expect.unreachable)).rejects.toThrow(
      /run\.yml.*run\.yaml would share the golden/,
    )
    mkdirSync(`${path}.d`)
    await expect(withCassette(`${path}.d`, { mode: 'record' }, expect.unreachable)).rejects.toThrow('this is a folder')
  })
})

test('a file that appears during the recording is not replaced either', async () => {
  const { record, path, text } = stubbed()
  const run = ({ post }) => post({}).then(() => writeFileSync(path, 'mine'))
  expect(await failureOf(record(ok, run))).toContain('is no cassette')
  expect(text()).toBe('mine')
})

test('of two recordings of one path at once, the second to end fails and names both', async () => {
  const { path, text } = stubbed()
  const first = await openCassette(path, { mode: 'record' })
  const second = await openCassette(path, { mode: 'record' })
  await first.tool('cats', () => 1)()
  await second.tool('dogs', () => 1)()
  await first.close()
  const [, saved, refused] = /Saved: +(\S+)\n +Not saved: +(\S+)/.exec(await failureOf(second.close()))
  expect([saved, refused]).toEqual(Array(2).fill(expect.stringContaining('save-guard.test.ts:')))
  expect(saved).not.toBe(refused)
  expect(text()).toContain('cats')
})
