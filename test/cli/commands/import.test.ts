import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sampleProject } from '../../support/respool.ts'

const entry = (url, text) => ({
  request: { method: 'POST', url, headers: [], postData: { text: '{"messages":[{"role":"user","content":"Hi"}]}' } },
  response: { status: 200, headers: [], content: { mimeType: 'application/json', text } },
})
const reply = JSON.stringify({ choices: [{ index: 0, message: { content: 'Hello.' }, finish_reason: 'stop' }] })
const HAR = JSON.stringify({
  log: {
    version: '1.2',
    entries: [entry('http://localhost/v1/chat/completions', reply), entry('data:text/plain,x', 'x')],
  },
})

test('converts a file, says what it left out, and replaces nothing without --force', async () => {
  const { write, respool } = sampleProject()
  write('a.har', HAR)
  const args = ['import', 'a.har', '-o', 'a.yaml']
  expect(await respool(args)).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^a.har → a.yaml \(.*, 1 exchange, 1 left out\)\n$/),
    stderr: expect.stringContaining('warning:'),
  })
  expect(JSON.parse((await respool(['report', 'a.yaml'])).stdout).final_message).toBe('Hello.')
  expect(await respool(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') })
  expect((await respool([...args, '--force'])).code).toBe(0)
})

test('converts what it can of a folder, and exits 2 for the rest', async () => {
  const { write, path, respool } = sampleProject()
  write('old/good.har', HAR)
  write('old/cut.har', HAR.slice(0, 200))
  write('old/notes/README.md', 'Notes')
  const { code, stderr } = await respool(['import', 'old', '-o', 'new'])
  expect([code, existsSync(path('new/good.yaml'))]).toEqual([2, true])
  expect(stderr).toMatch(/^old.cut.har.*\n1 imported, 1 failed, 1 skipped\n$/m)
  expect(await respool(['import', 'old/notes', '-o', 'new'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/nothing to import/),
  })
})
