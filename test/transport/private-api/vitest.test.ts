// Each use of Vitest's private API, in a real run of the Vitest under test.
import { beforeAll, expect, test } from 'vitest'
import { REPO, type Run, workspace } from '../../adapters/vitest/project.ts'

const HEAD = `
import { afterAll, aroundEach, describe, expect, test } from 'vitest'
import * as api from './transport/private-api/vitest.ts'
`

const app = workspace()('app', {
  'works.test.ts': `${HEAD}
const seen = []
const failures = new api.ForcedFailures()
api.onAroundEachError(() => seen.push('hook threw'))
api.aroundEachTry(async (runTest, task) => {
  seen.length = 0
  seen.push('before')
  await runTest()
  task.meta.seen = [...seen, 'after']
  task.meta.skipped = api.wasSkipped(task)
  if (task.name.startsWith('forced')) failures.fail(task, new Error('the miss'), 0)
})
test('config', ({ task }) => {
  const { root, testTimeout, snapshotOptions } = api.workerConfig()
  task.meta.config = [root, testTimeout, snapshotOptions.updateSnapshot]
})
test.extend({ auto: [async ({}, use) => { seen.push('up'); await use(); seen.push('down') }, { auto: true }] })('order', () => {})
describe('around', () => {
  aroundEach(async (runTest) => { await runTest(); throw new Error('own') })
  test('throws', () => {})
})
test('catches its skip', ({ skip }) => { try { skip() } catch {} })
test('forced after a pass', () => {})
test('forced after an error', () => { throw new Error('own') })
test('forced after a skip', ({ skip }) => skip())
test.fails('forced under fails', () => { throw new Error('own') })
const given = api.takingFixtures('{ cassette }', (item, { cassette, task }) => { task.meta.given = [item, cassette] })
test.extend({ cassette: ({}, use) => use('tape') }).for([1])('with fixtures', given)
test.for([1])('without fixtures', given)`,
  'undone.test.ts': `${HEAD}
const failures = new api.ForcedFailures()
let result
api.aroundEachTry(async (runTest, task) => { await runTest(); failures.fail(task, new Error('the miss'), 0); result = task.result })
afterAll(() => { Object.assign(result, { state: 'pass', errors: undefined }) })
test('is excused', () => {})`,
})
let tests: Run['tests']
const resultOf = (title) => tests[`works.test.ts > ${title}`]

beforeAll(async () => {
  for (const file of ['transport/private-api/vitest.ts', 'core/errors.ts']) app.copy(`${REPO}/src/${file}`, file)
  tests = (await app.vitest(['--testTimeout=4321', '-u'])).tests
})

test("the worker's configuration can be read", () => {
  expect(resultOf('config').meta.config).toEqual([app.dir, 4321, 'all'])
})

test('the wrapper is around automatic fixtures', () => {
  expect(resultOf('order').meta.seen).toEqual(['before', 'up', 'down', 'after'])
})

test("an aroundEach hook's error is seen before the wrapper ends", () => {
  expect(resultOf('around > throws').meta.seen).toEqual(['before', 'hook threw', 'after'])
})

test('a skip is seen even if the test catches it', () => {
  expect([resultOf('catches its skip').meta.skipped, resultOf('order').meta.skipped]).toEqual([true, false])
})

test.each(['after a pass', 'after an error', 'after a skip', 'under fails'])('a failure is forced %s', (title) => {
  const { status, message } = resultOf(`forced ${title}`)
  expect(status).toBe('failed')
  expect(message).toContain('the miss')
  expect(message).not.toContain('Error: own')
})

test('a forced failure that has no effect fails the file', () => {
  expect(tests['undone.test.ts > is excused'].status).toBe('passed')
  expect(tests['undone.test.ts']).toEqual({ status: 'failed', message: 'the miss' })
})

test('a function gets the fixtures that it is said to take, or its body does not run', () => {
  expect(resultOf('with fixtures').meta.given).toEqual([1, 'tape'])
  expect(resultOf('without fixtures').message).toContain('gives test.each no fixtures')
  expect(resultOf('without fixtures').meta.given).toBeUndefined()
})
