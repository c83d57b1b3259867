import { chmodSync, readdirSync, statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { verdictOn } from '../../../../src/cli/commands/relink/evidence.ts'
import { moveAll } from '../../../../src/cli/commands/relink/move.ts'
import { versionOf } from '../../../../src/core/files.ts'
import { sample, sampleProject } from '../../../support/respool.ts'

function projectWith(...names) {
  const { path, read, write } = sampleProject()
  for (const name of names) {
    write(`own/${name}.yaml`, `# ${name}\n${sample('tools.yaml').replace(/^respool: \d\n/, '$&test:\n- old\n')}`)
    write(`own/${name}.report.json`, `${sample('tools.report.json')}${' '.repeat(name.length)}`)
  }
  const at = (name) => path(`own/${name}.yaml`)
  return {
    at,
    write,
    files: () => Object.fromEntries(readdirSync(path('own')).map((name) => [name, read(`own/${name}`)])),
    move: (from, to) => ({ from: at(from), to: at(to), titles: [to] }),
    seeker: (name, fits, open = [], version = undefined) => ({
      path: at(name),
      titles: [name],
      fits: fits.map((it) => ({ tried: at(it), version: version ?? versionOf(at(it)) })),
      open: open.map(at),
    }),
  }
}

test('a circle of three moves round, with goldens and modes', () => {
  const { at, files, move } = projectWith('a', 'bb', 'ccc')
  chmodSync(at('a'), 0o640)
  const before = files()
  moveAll([move('a', 'bb'), move('bb', 'ccc'), move('ccc', 'a')])
  expect(Object.keys(files())).toEqual(Object.keys(before))
  expect(files()['a.yaml']).toBe(before['ccc.yaml'].replace('- old', '- a'))
  expect(files()['bb.report.json']).toBe(before['a.report.json'])
  expect(statSync(at('bb')).mode & 0o777).toBe(0o640)
})

test('a file that has come in the way puts every other back', () => {
  const { files, move, write } = projectWith('a', 'bb')
  write('own/y.report.json', 'Notes')
  const before = files()
  expect(() => moveAll([move('a', 'x'), move('bb', 'y')])).toThrow(/y.report.json is in the way.\nNothing was moved/)
  expect(files()).toEqual(before)
})

test('a chain is refused from the link that cannot move', () => {
  const { seeker } = projectWith('a', 'b')
  // The test "b" still exists and has only changed, so "c" may not have its cassette.
  expect(verdictOn([seeker('b', []), seeker('c', ['b'])])).toEqual({
    moves: [],
    left: [{ titles: ['b'] }, { titles: ['c'], reason: expect.stringContaining('a test that still exists: b') }],
  })
  const { moves, left } = verdictOn([seeker('b', ['a']), seeker('c', ['b']), seeker('d', ['b'])])
  expect([moves, left[0].reason]).toEqual([[], expect.stringContaining('b.yaml is in the way')])
})

test('evidence that is incomplete or out of date moves nothing', () => {
  const { seeker } = projectWith('a', 'b')
  expect(verdictOn([seeker('x', ['a'])]).moves).toHaveLength(1)
  for (const seekers of [
    [seeker('x', ['a'], ['b'])],
    [seeker('x', ['a']), seeker('y', [], ['a'])],
    [seeker('x', ['a'], [], 'older')],
  ])
    expect(verdictOn(seekers).moves).toEqual([])
})
