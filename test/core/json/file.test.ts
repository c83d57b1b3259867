import { expect, test } from 'vitest'
import { parseJsonFile } from '../../../src/core/json/file.ts'

const parse = (text) => () => parseJsonFile(text, 'a.json', 'Restore it.')

test('a file that is cut anywhere is said to be cut off', () => {
  const text = '{"a": [true, false, null, -1.5e+3, "\\u00e9\\n"],\n "b": {}}'
  for (let length = 1; length < text.length; length++) {
    expect(parse(text.slice(0, length)), text.slice(0, length)).toThrow('the file was cut off')
  }
})

test.each([
  ['{"a": 1,\n}', 'a.json:2: this is not JSON, at "}"'],
  ['{}\nx', 'a.json:2: this is not JSON, at "x"'],
  ['{\n// note\n}', 'a.json:2: this is not JSON, at "// note'],
  ['["a\nb"]', 'a.json:1: this is not JSON'],
  ['[}'.repeat(50_000), 'a.json:1: this is not JSON, at "}'],
  ['['.repeat(50_000), 'a.json:1: nested deeper than the limit'],
])('broken file %# names its line', (text, message) => expect(parse(text)).toThrow(message))
