import { spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeAtomically } from '../../src/core/files.ts'
import { tempDir } from '../support/temp-dir.ts'

test.for([0o600, 0o664, 0o444])('a file keeps its mode, %o', (mode) => {
  const path = join(tempDir(), 'a')
  fs.writeFileSync(path, 'old')
  fs.chmodSync(path, mode)
  writeAtomically(path, 'new')
  expect([fs.readFileSync(path, 'utf8'), fs.statSync(path).mode & 0o777]).toEqual(['new', mode])
})

test('links stay links, even a chain of them to a file that is still to be made', () => {
  const dir = tempDir()
  fs.symlinkSync('store/deep/a', join(dir, 'second'))
  fs.symlinkSync('second', join(dir, 'first'))
  for (const text of ['one', 'two']) {
    writeAtomically(join(dir, 'first'), text)
    expect(fs.readFileSync(join(dir, 'store/deep/a'), 'utf8')).toBe(text)
    expect(fs.readlinkSync(join(dir, 'first'))).toBe('second')
  }
})

test('a loop of links is an error that names the file', () => {
  const path = join(tempDir(), 'a')
  fs.symlinkSync('a', path)
  expect(() => writeAtomically(path, '')).toThrow(/a: not written.*ELOOP/)
})

test('the drafts of killed writers are removed, and no other file', () => {
  const dir = tempDir()
  const draft = (pid) => `.b.yaml.${pid}${crypto.randomUUID()}.tmp`
  const [killed, old] = [draft(`${spawnSync('true').pid}-`), draft('')]
  const kept = [draft(`${process.ppid}-`), draft(''), '.notes.tmp']
  for (const name of [killed, old, ...kept]) fs.writeFileSync(join(dir, name), '')
  for (const name of [old, '.notes.tmp']) fs.utimesSync(join(dir, name), 0, 0)
  writeAtomically(join(dir, 'a.yaml'), '')
  expect(fs.readdirSync(dir).sort()).toEqual([...kept, 'a.yaml'].sort())
})
