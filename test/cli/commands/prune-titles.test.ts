import { expect, test } from 'vitest'
import { whyStillPossible } from '../../../src/cli/commands/prune/prune-titles.ts'

/** Each listed test is "suite > title". */
function isPossible(orphan, source, listed) {
  const nodeOf = ([name, ...rest]) => (rest.length > 0 ? { name, tasks: [nodeOf(rest)] } : { name })
  const tree = { name: '', tasks: listed.map((test) => nodeOf(test.split(' > '))) }
  return whyStillPossible(orphan.split(' > '), source, tree) !== undefined
}

test.each([
  ['removed', 'old', "test('new', () => { ask('old', 1); /x/.test(text, 1) })", ['new']],
  ['one of two duplicates', 'same', "it('same', run)", ['same']],
  [
    'moved to another suite',
    'a > works',
    "describe('a', () => test('x', run)); describe('b', () => test('works', run))",
    ['a > x', 'b > works'],
  ],
  ['taken from a written table', 'case b', "test.each([['a', 1], { n: -2.5 }] as const)('case %s', run)", ['case a']],
  ['renamed in a computed suite', 'b > old', "describe.each(models)('%s', () => test('new', run))", ['a > new']],
  ['unlike any computed title', 'old', "test.for(load(')'))('case $name', run); test.extend({ a: 1 })", ['case a']],
  ['beside a title with escapes', 'old', "test('it\\'s (new)', run)", ["it's (new)"]],
])('a test is gone when %s', (_, orphan, source, listed) => {
  expect(isPossible(orphan, source, listed)).toBe(false)
})

test.each([
  ['under a condition', 'live', "if (key) test.concurrent('live', run)", []],
  ['commented out', 'later', '// it("later", run)', []],
  [
    'in a conditional suite',
    'b > works',
    "describe('a', () => test('works', run)); key && describe('b', () => test('works', run))",
    ['a > works'],
  ],
  ['in a computed table', 'case b', "test.skipIf(f(x)).each(['a', ...more])('case %s', run)", ['case a']],
  ['in a conditional table', 'case b', "if (key) test.each(['b'])('case %s', run)", []],
  ['in a template', 'on linux', `agentTest(\`on \${process.platform}\`, run)`, ['on darwin']],
  ['in a variable', 'b', 'for (const name of names) test(name, run)', ['a']],
  ['in a sum', 'on linux', "test('on ' + platform, run)", ['on darwin']],
  ['perhaps in a helper', 'b', 'declareContract(provider)', ['a']],
])('a test may exist when its title is %s', (_, orphan, source, listed) => {
  expect(isPossible(orphan, source, listed)).toBe(true)
})
