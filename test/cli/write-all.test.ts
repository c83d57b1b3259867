import { readdirSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { refusalIfChanged } from '../../src/cli/process/run-offline.ts'
import { writeAll } from '../../src/cli/write-all.ts'
import { withCassette } from '../../src/index.ts'
import { sampleProject } from '../support/respool.ts'

test('an undo leaves a file that someone else has written since', () => {
  const { path, read, write } = sampleProject()
  for (const name of ['a', 'b']) write(name, 'old')
  const undo = writeAll(['a', 'b'].map((name) => ({ path: path(name), text: 'edited' })))
  write('b', 'recorded again')
  undo()
  expect([read('a'), read('b')]).toEqual(['old', 'recorded again'])
})

test('a finding is out of date if its cassette changed while the test had it open', async () => {
  const { path, read, write } = sampleProject()
  write('stage/plan', '{}')
  vi.stubEnv('RESPOOL_LEARN_DIR', path('stage'))
  onTestFinished(() => void vi.unstubAllEnvs())
  const rewrite = () => write('cassettes/tools.yaml', `${read('cassettes/tools.yaml')}\n`)
  await withCassette(path('cassettes/tools.yaml'), {}, rewrite).catch(() => {})
  await withCassette(path('cassettes/retry.yaml'), {}, () => {}).catch(() => {})

  const staged = readdirSync(path('stage')).flatMap((name) =>
    name === 'plan' ? [] : JSON.parse(read(`stage/${name}`)),
  )
  expect(staged).toHaveLength(2)
  expect(staged.flatMap((it) => refusalIfChanged(it)?.path ?? [])).toEqual([path('cassettes/tools.yaml')])
})
