import { expect, test } from 'vitest'
import { sample, sampleProject } from '../../support/respool.ts'

test('prints the bytes of the golden, however the cassette was saved', async () => {
  const { write, respool } = sampleProject()
  write('saved.yaml', `\uFEFF${sample('sub-agents.yaml').replaceAll('\n', '\r\n')}`)
  expect(await respool(['report', 'saved.yaml'])).toEqual({
    code: 0,
    stdout: sample('sub-agents.report.json'),
    stderr: '',
  })
})

test('says on stderr when there is no conversation', async () => {
  const { write, respool } = sampleProject()
  write('none.yaml', 'respool: 1\nexchanges: []\ncomplete: true\n')
  const { code, stdout, stderr } = await respool(['report', 'none.yaml'])
  expect([code, JSON.parse(stdout).turns]).toEqual([0, 0])
  expect(stderr).toMatch(/^none.yaml: there is no conversation/)
})
