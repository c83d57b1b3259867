import { basename } from 'node:path'
import { expect, test } from 'vitest'
import { mayHaveOrphan, unnamedCassettes } from '../../../src/runner/relink/orphans.ts'
import { sample, sampleProject } from '../../support/respool.ts'

/** A project whose a.test.js has one test, "new". The samples in it were recorded by no test. */
function projectWith(source = '', suites = []) {
  const { cwd, path, write } = sampleProject()
  write('a.test.js', `test('new', () => {})\n${source}`)
  const tests = [{ name: 'new.yaml', titles: [...suites, 'new'] }]
  const file = { path: path('a.test.js'), root: cwd, cassettes: path('cassettes'), folder: path('cassettes/a'), tests }
  return {
    write,
    cassette: (name, ...test) => write(`cassettes/${name}`, `test: ${JSON.stringify(test)}\n${sample('tools.yaml')}`),
    orphans: () => unnamedCassettes([file]).flatMap(({ path, doubt }) => (doubt ? [] : basename(path))),
    isSuggested: () => mayHaveOrphan(file, 'new.yaml'),
  }
}

test.for([
  ["if (full) test('it\\'s old', run)", false],
  ['full && scenario("it\'s old")', false],
  ["if (full) {\n  test.skipIf(slow)(\n    `it's old`, run)\n}", false],
  ['// test("it\'s old", run)', false],
  ['const answer = await ask("it\'s old")', true],
  ['expect(answer).toBe("it\'s old")', true],
])('with %j in the source, the cassette is an orphan: %s', ([source, isOrphan]) => {
  const { cassette, orphans } = projectWith(source)
  cassette('a/old.yaml', 'a.test.js', "it's old")
  expect(orphans()).toEqual(isOrphan ? ['old.yaml'] : [])
})

test("a suite with a test's old title is not that test", () => {
  const { cassette, orphans } = projectWith("describe('refund', run)", ['refund'])
  cassette('a/refund--refund.yaml', 'a.test.js', 'refund', 'refund')
  expect(orphans()).toEqual(['refund--refund.yaml'])
})

test('outside the listed files, only a cassette whose test file is gone is an orphan', () => {
  const { cassette, write, orphans, isSuggested } = projectWith()
  write('b.test.ts', "test('new', run)")
  cassette('b/new.yaml', 'b.test.js', 'new')
  cassette('other-project/c/x.yaml', 'c.test.js', 'x')
  expect([orphans(), isSuggested()]).toEqual([[], false])
  write('b.test.ts', '')
  expect([orphans(), isSuggested()]).toEqual([[], true])
  cassette('c/gone.yaml', 'c.test.js', 'gone')
  expect(orphans()).toEqual(['gone.yaml'])
})
