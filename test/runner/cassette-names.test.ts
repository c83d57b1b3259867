import { writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { cassetteFolder, cassetteNames } from '../../src/runner/cassette-names.ts'
import { tempDir } from '../support/temp-dir.ts'

function namesOf(...tests) {
  const nodeOf = ([name, ...rest]) => (rest.length > 0 ? { name, tasks: [nodeOf(rest)] } : { name })
  return [...cassetteNames({ name: '', tasks: tests.map(nodeOf) }).values()].map(({ name }) => name)
}

test.each([
  [['fixes the failing test'], /^fixes-the-failing-test\.yaml$/],
  [['agent', 'retries a 429'], /^agent--retries-a-429\.yaml$/],
  [['修复测试'], /^修复测试\.yaml$/],
  [['परीक्षण ठीक'], /^परीक्षण-ठीक\.yaml$/],
  [['Calls the API'], /^calls-the-api\.[\da-f]{6}\.yaml$/],
  [['../../etc'], /^etc\.[\da-f]{6}\.yaml$/],
  [['🎉'], /^test\.[\da-f]{6}\.yaml$/],
  [['nul'], /^nul_\.yaml$/],
  [['COM¹'], /^com1_\.[\da-f]{6}\.yaml$/],
])('%j is named %s', (titles, name) => {
  expect(namesOf(titles)[0]).toMatch(name)
})

test('only equal titles are numbered', () => {
  expect(namesOf(['a'], ['a 2'], ['a'], ['a'])).toEqual(['a.yaml', 'a-2.yaml', 'a.2.yaml', 'a.3.yaml'])
})

test('names are portable, distinct on any file system, and independent of other tests', async () => {
  const piece = fc.constantFrom(
    'a',
    'A',
    ' ',
    '-',
    '.',
    '2',
    '/',
    'é',
    'e\u0301',
    'ß',
    'ss',
    'σ',
    'ς',
    'con',
    '長'.repeat(40),
    '\ud800',
  )
  const titles = fc.array(fc.string({ unit: piece, maxLength: 3 }), { minLength: 1, maxLength: 2 })
  const property = fc.property(fc.uniqueArray(titles, { selector: JSON.stringify, minLength: 30 }), (tests) => {
    const names = namesOf(...tests)
    expect(new Set(names.map((name) => name.normalize('NFD').toUpperCase())).size).toBe(tests.length)
    expect(names).toEqual(tests.flatMap((one) => namesOf(one)))
    for (const name of names) {
      expect(name).toMatch(/^(?!con\.)[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$/u)
      expect(Buffer.byteLength(name)).toBeLessThan(120)
    }
  })
  await fc.assert(property, { seed: 4 })
})

test('each test file has a folder of its own, inside the cassettes', () => {
  const root = tempDir()
  writeFileSync(join(root, 'a.test.ts'), '')
  const files = ['a.test.ts', 'a.spec.ts', 'a.test.js', 'b.spec.js', 'x/a.test.ts', 'src/a.ts', '../a.test.ts']
  const cassettes = join(root, 'cassettes')
  expect(files.map((file) => relative(cassettes, cassetteFolder(root, cassettes, join(root, file))))).toEqual(
    ['a', 'a.spec.ts', 'a.test.js', 'b', 'x/a', 'src/a.ts', '__/a'].map((path) => join(path)),
  )
})
