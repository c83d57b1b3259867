// The programs that the pages show, run as a reader would run them.
import { expect, test } from 'vitest'
import { workspace } from './adapters/vitest/project.ts'
import { examplesIn, PAGES, readmeExample, runNode } from './support/examples.ts'

const project = workspace()

test("the README's first screen records, replays and fails as it shows", () => {
  const { dir, env } = project('readme')
  return readmeExample(dir, env, '..')
})

test.for(
  PAGES.flatMap((page) =>
    examplesIn(page)
      .filter(({ name }) => name.endsWith('.mjs'))
      .map((it) => ({ page, ...it })),
  ),
)('$name of $page runs', async ({ name, code }) => {
  const { dir, env } = project(name, { [name]: code })
  const { code: status, output } = await runNode([name], { cwd: dir, env })
  expect(status, output).toBe(0)
})
