import * as fs from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { readCassette } from '../../../src/cassette/file.ts'
import { importCassettes } from '../../../src/cli/commands/import/import.ts'
import { ANSWER, ASKED, har, harEntry, nock, ruby, SAMPLES, vcrpy } from '../../importers/dialects.ts'
import { tempDir } from '../../support/temp-dir.ts'

/** Writes the files into a new folder, and gives a function that makes paths in it. */
function folderWith(files) {
  const dir = tempDir()
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, name)), { recursive: true })
    fs.writeFileSync(join(dir, name), content)
  }
  return (name = '') => join(dir, name)
}

test.each(SAMPLES)('$format, $dialect becomes a cassette, whatever the file is called', ({ format, file }) => {
  const at = folderWith({ old: file })
  const { written } = importCassettes({ input: at('old'), output: at('new.yaml') })
  expect(written).toEqual([
    { source: at('old'), cassette: at('new.yaml'), format, exchanges: 1, leftOut: 0, warnings: [] },
  ])
  const [{ request, response }] = readCassette(at('new.yaml')).entries
  expect(JSON.stringify(request.json)).toBe(ASKED)
  expect(Buffer.concat(response.frames).toString()).toBe(ANSWER)
  expect(response).toMatchObject({ status: 200, delays: null })
})

test('a credential in the old headers is scrubbed where the reply repeats it', () => {
  const key = ['q7Lm2', 'Xv9Rt4', 'Bn8Kd3', 'Wz6Hy1'].join('')
  const at = folderWith({
    'a.json': nock({ reqheaders: { authorization: `Bearer ${key}` }, response: `Bad key ${key}` }),
  })
  importCassettes({ input: at('a.json'), output: at('a.yaml') })
  expect(fs.readFileSync(at('a.yaml'), 'utf8')).toContain('Bad key')
  expect(fs.readFileSync(at('a.yaml'), 'utf8')).not.toContain(key)
})

test('a folder is mirrored, with progress, and one bad file does not stop it', () => {
  const at = folderWith({
    'old/a.json': nock(),
    'old/a.yaml': vcrpy(),
    'old/A.yml': ruby(),
    'old/cut.yaml': vcrpy().slice(0, 60),
    'old/deep/b.yaml.gz': gzipSync(vcrpy()),
    'old/deep/recording.har': har([harEntry()]),
    'old/node_modules/c.json': nock(),
    'old/package.json': '{"name":"x"}',
    'old/test.py': '',
  })
  fs.symlinkSync(at('old'), at('old/loop'))
  const progress = []
  const onProgress = ({ done, total }) => progress.push(`${done}/${total}`)
  const { written, failed, skipped } = importCassettes({ input: at('old'), output: at('new'), onProgress })

  const names = ['A.yml.yaml', 'a.json.yaml', 'a.yaml', 'deep/b.yaml', 'deep/recording.yaml']
  expect(written.map(({ cassette }) => relative(at('new'), cassette))).toEqual(names)
  for (const name of names) expect(readCassette(at(`new/${name}`)).entries).toHaveLength(1)
  expect(failed).toEqual([{ source: at('old/cut.yaml'), reason: expect.stringContaining('cut.yaml:3: ') }])
  const passedOver = skipped.map(({ source }) => relative(at('old'), source))
  expect(passedOver.sort()).toEqual(['loop', 'node_modules', 'package.json', 'test.py'])
  expect(progress).toEqual(['0/7', '1/7', '2/7', '3/7', '4/7', '5/7', '6/7'])
})

test('names stay distinct when keeping the extension is not enough', () => {
  const at = folderWith({ 'old/a.json': nock(), 'old/a.json.yaml': vcrpy(), 'old/a.yml': ruby() })
  importCassettes({ input: at('old'), output: at('new') })
  expect(fs.readdirSync(at('new')).sort()).toEqual(['a.json-2.yaml', 'a.json.yaml', 'a.yml.yaml'])
})

test('an existing cassette is replaced only with force, and only by a good import', () => {
  const at = folderWith({ 'a.json': nock(), 'bad.json': '[{', 'a.yaml': 'mine' })
  expect(importCassettes({ input: at('a.json'), output: at() }).failed[0].reason).toContain('--force')
  expect(importCassettes({ input: at('bad.json'), output: at('a.yaml'), force: true }).failed).toHaveLength(1)
  expect(fs.readFileSync(at('a.yaml'), 'utf8')).toBe('mine')
  importCassettes({ input: at('a.json'), output: at(), force: true })
  expect(readCassette(at('a.yaml')).entries).toHaveLength(1)
})

test('an input is never overwritten, under any name', () => {
  const at = folderWith({ 'old/a.yaml': vcrpy(), 'old/old/a.yml': ruby() })
  fs.symlinkSync(at('old/a.yaml'), at('link.yaml'))
  for (const [input, output] of [
    ['old/a.yaml', 'old/a.yaml'],
    ['old/a.yaml', 'link.yaml'],
    ['old/a.yaml', 'missing/../old/a.yaml'],
    ['old', ''],
  ]) {
    const { failed } = importCassettes({ input: at(input), output: `${at()}/${output}`, force: true })
    expect(failed).toEqual([expect.objectContaining({ reason: expect.stringContaining('never overwritten') })])
  }
  expect(fs.readFileSync(at('old/a.yaml'), 'utf8')).toBe(vcrpy())
})

test('an output folder inside the input is not imported again', () => {
  const at = folderWith({ 'a.json': nock() })
  const run = () => importCassettes({ input: at(), output: at('new'), force: true })
  expect(run()).toEqual(run())
})

test('a file that was asked for by name and is no cassette has failed', () => {
  const at = folderWith({ 'a.json': '{}' })
  expect(importCassettes({ input: at('a.json'), output: at('b.yaml') })).toMatchObject({ failed: [{}], skipped: [] })
})

test('a missing input or an impossible output throws', () => {
  const at = folderWith({ 'old/a.json': nock(), file: '' })
  expect(() => importCassettes({ input: at('none'), output: at('new') })).toThrow('no such file or folder')
  expect(() => importCassettes({ input: at('old'), output: at('file') })).toThrow('this is a file')
  expect(() => importCassettes({ input: at('old'), output: at('old') })).toThrow('this is the input folder')
})
