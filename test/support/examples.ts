import { execFile } from 'node:child_process'
import { globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { startScriptedServer } from '../../src/index.ts'

export const ROOT = join(import.meta.dirname, '../..')
export const PAGES = globSync(['*.md', 'docs/**/*.md'], { cwd: ROOT, exclude: ['**/node_modules'] })

export const blocksIn = (page) =>
  [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, language, code]) => ({
    language,
    code,
  }))

/** The code blocks of a page that start with their file's name. These are whole programs, and the tests run them. */
export const examplesIn = (page) =>
  blocksIn(page).flatMap(
    ({ code }) =>
      /^\/\/ ([\w.-]+\.m?[jt]s)\n/
        .exec(code)
        ?.slice(1)
        .map((name) => ({ name, code })) ?? [],
  )

/** The README's examples that need only Vitest and `openai`. test/agents runs the one with Claude Code. */
export const firstExamples = () => examplesIn('README.md').filter(({ name }) => name !== 'claude.test.ts')

/** Examples as the files of a project. */
export const filesOf = (examples) => Object.fromEntries(examples.map(({ name, code }) => [name, code]))

export const runNode = (args, options) =>
  new Promise((resolve) => {
    execFile('node', args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    )
  })

/** Follows the README in a project that has its packages: records from a scripted server, replays, and edits the prompt. */
export async function readmeExample(cwd, env, installedIn = '.') {
  const vitest = (more) =>
    runNode([`${installedIn}/node_modules/vitest/vitest.mjs`, 'run'], { cwd, env: { ...env, NO_COLOR: '1', ...more } })
  const write = (edit) => firstExamples().map(({ name, code }) => writeFileSync(join(cwd, name), edit(code)))
  write((code) => code)
  const server = await startScriptedServer(['First, read the test.'])
  const OPENAI_BASE_URL = server.baseUrl('openai-responses')
  const recorded = await vitest({ OPENAI_BASE_URL, OPENAI_API_KEY: 'test', RESPOOL_MODE: 'update' })
  await server.close()
  expect(recorded.code, recorded.output).toBe(0)
  expect(await vitest({ OPENAI_BASE_URL, CI: 'true' })).toEqual({
    code: 0,
    output: expect.stringContaining('1 call replayed, 0 live'),
  })
  write((code) => code.replace('Never', 'Always'))
  expect((await vitest({ OPENAI_BASE_URL })).output).toContain(
    blocksIn('README.md').find(({ language }) => language === 'text').code,
  )
}
