// A cassette of every kind of traffic, and its golden, as editors and formatters save them.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { readCassette } from '../../src/cassette/file.ts'
import { respool } from '../support/respool.ts'
import { tempDir } from '../support/temp-dir.ts'

const ORIGINAL = join(import.meta.dirname, 'fixtures/every-kind.yaml')
const same = (text) => text
const crlf = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`
const trimmed = (text) => text.replace(/ +$/gm, '').trimEnd()
const reformatted = (options) => (text) => stringify(parse(text), options)

function contentOf(path) {
  const { entries, ...heading } = readCassette(path)
  return { ...heading, entries: entries.map(({ line, ...entry }) => entry) }
}

function copy(resave) {
  const path = join(tempDir(), 'run.yaml')
  writeFileSync(path, resave(readFileSync(ORIGINAL, 'utf8')))
  return path
}

test.for([
  ['a BOM and CRLF', crlf, crlf],
  ['no space at the ends of lines, or of the file', trimmed, trimmed],
  ['sorted keys and folded lines', reformatted({ sortMapEntries: true, lineWidth: 40, indent: 4 }), same],
  ['JSON on one line', (text) => JSON.stringify(parse(text)), (text) => JSON.stringify(JSON.parse(text))],
])('with %s, both read as they did', async ([, resaveCassette, resaveGolden]) => {
  const path = copy(same)
  await respool(['verify', '--update', path])
  const golden = path.replace('.yaml', '.report.json')
  writeFileSync(golden, resaveGolden(readFileSync(golden, 'utf8')))
  writeFileSync(path, resaveCassette(readFileSync(path, 'utf8')))
  expect(contentOf(path)).toEqual(contentOf(ORIGINAL))
  expect(await respool(['verify', path])).toMatchObject({ code: 0, stdout: expect.stringContaining('1 unchanged') })
})

test('numbers in quotes are named as the cause', () => {
  expect(() => readCassette(copy((text) => text.replace(/: (\d+)$/gm, ': "$1"')))).toThrow('Take the quotes off')
})
