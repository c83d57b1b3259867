import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { decodeCassette } from '../../src/cassette/format/decode.ts'
import { encodeCassette } from '../../src/cassette/format/encode.ts'
import { withTest } from '../../src/cassette/format/retitle.ts'
import { sample } from '../support/respool.ts'

const recording = decodeCassette(sample('tools.yaml'), 'sample')
const TITLES = [
  ['a.test.js', 'plain'],
  ['b/c.test.js', 'a suite: with # marks', 'says "hi"'],
  ['a.test.js', 'two\nlines', 'long '.repeat(20).trim()],
  ['a.test.js', '', '12'],
]
const FORMS = {
  'as written': (text) => text,
  'CRLF and a BOM': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  comments: (text) => text.replace('test:', '# Ours\ntest: # here').replace('entries:', '\n# Kept\nentries:'),
  indented: (text) => text.replace(/(?<=^test:\n)(?:[- ].*\n)+/m, (list) => list.replace(/^(?=.)/gm, '    ')),
  JSON: (text) => JSON.stringify(parse(text)),
}

test.for(Object.keys(FORMS))('only the test changes in a file with the form: %s', (form) => {
  const textFor = (titles) => FORMS[form](encodeCassette({ ...recording, test: titles }))
  for (const [i, titles] of TITLES.entries()) {
    expect(withTest(textFor(TITLES.at(i - 1)), titles, 'file')).toBe(textFor(titles))
  }
})

test('a file with sorted keys, whose last is the test', () => {
  const textFor = (titles) => stringify({ ...parse(sample('tools.yaml')), test: titles }, { sortMapEntries: true })
  expect(withTest(textFor(['a', 'b']), ['c'], 'file')).toBe(textFor(['c']))
})
