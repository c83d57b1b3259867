import { expect, test } from 'vitest'
import { parseAst } from 'vitest/node'
import { titleCheckFor } from '../../../../src/cli/commands/prune/titles.ts'

/** Each listed test is "suite > title". */
function isPossible(orphan, source, listed) {
  const nodeOf = ([name, ...rest]) => (rest.length > 0 ? { name, tasks: [nodeOf(rest)] } : { name })
  const tree = { name: '', tasks: listed.map((test) => nodeOf(test.split(' > '))) }
  return (
    titleCheckFor([{ path: 'a.test.js', text: source, program: parseAst(source) }], tree)(orphan.split(' > ')) !==
    undefined
  )
}

test.each([
  ['removed', 'old', "test('new', () => { ask('an old friend', 1); /x/.test(text, 1) })", ['new']],
  ['given a longer title', 'fixes it', "test('fixes it quickly', run)", ['fixes it quickly']],
  ['its suite was renamed', 'a > works', "describe('b', () => test('works', run))", ['b > works']],
  [
    'no longer given to a helper',
    'old',
    "const scenario = (n, title) => test(title, run); scenario(1, 'new')",
    ['new'],
  ],
  ['taken from a written table', 'case b', "test.each([['a', 1], { n: -2.5 }])('case %s', run)", ['case a']],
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
  ['that of a subtest, in a variable', 'b', 'for (const name of names) t.test(name, run)', []],
  ['in a sum', 'on linux', "test('on ' + platform, run)", ['on darwin']],
  ['perhaps in a package', 'b', 'declareContract(provider)', ['a']],
  ['given to any function', 'big repo', "if (key) anything({ name: 'big repo' })", []],
  ['written with escapes', "it's é\n", "if (key) slow('it\\'s \\u00e9' + `\\n`)", []],
  ['in a template given to any function', 'on linux', `if (key) anything(\`on \${platform}\`)`, []],
  ['read from a file', 'b', 'const slow = test.extend({}); for (const row of read()) slow.skip(row.name, run)', []],
  ['computed for a helper', 'b', 'function check(title) { test(title, run) }; for (const m of models) check(m)', []],
  ['handed to a helper', 'b', 'const check = (title) => test(title, run); models.forEach(check)', []],
  ['counted in a written table', 'case 1', "if (key) test.each(['a', 'b'])('case %#', run)", []],
  ['in a table of variables', 'case b', "test.for([{ name }])('case $name', run)", []],
  ['also that of another test', 'same', "it('same', run)", ['same']],
])('a test may exist when its title is %s', (_, orphan, source, listed) => {
  expect(isPossible(orphan, source, listed)).toBe(true)
})
