import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { anthropic } from '@ai-sdk/anthropic'
import { openai } from '@ai-sdk/openai'
import { describe, expect, onTestFinished, test } from 'respool/vitest'
import { codingAgent } from './agent.ts'

async function makeTempRepo() {
  const cwd = await mkdtemp(join(tmpdir(), 'repo-'))
  onTestFinished(() => rm(cwd, { recursive: true }))
  await writeFile(join(cwd, 'sum.js'), 'export const sum = (a, b) => a - b\n')
  await writeFile(join(cwd, 'check.js'), "import { sum } from './sum.js'\nconsole.assert(sum(2, 3) === 5)\n")
  return cwd
}

describe.each([
  ['chat', openai.chat('gpt-5')],
  ['responses', openai.responses('gpt-5')],
  ['anthropic', anthropic('claude-sonnet-4-5')],
])('%s', (_, model) => {
  test('fixes the failing test', async ({ cassette }) => {
    const cwd = await makeTempRepo()
    await codingAgent({ model, cwd, task: 'check.js fails. Fix the code, and note the fix in CHANGES.md.' })

    expect(await readFile(join(cwd, 'sum.js'), 'utf8')).toContain('a + b')
    expect(await readFile(join(cwd, 'CHANGES.md'), 'utf8')).toContain(new Date().toISOString().slice(0, 10))
    await expect(await cassette.report()).toMatchGolden()
  })
})
