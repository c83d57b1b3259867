import { expect, test } from 'vitest'
import { MAIN, run, sampleProject } from '../support/respool.ts'

const ON_PTY = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'
const ESCAPE = '\x1b['
// A slow run also draws its progress, with escapes that are no colours.
const COLOUR = /\p{Cc}\[\d+m/u

/** Both of the command's streams come back as stdout. */
function onTerminal(command, { cwd, env = {} }) {
  const plain = { TERM: 'xterm-256color', CI: undefined, NO_COLOR: undefined, FORCE_COLOR: undefined }
  return run('python3', ['-c', ON_PTY, process.execPath, ...command], { cwd, env: { ...plain, ...env } })
}

test.each([
  [['diff', 'cassettes/tools.yaml', 'cassettes/retry.yaml'], 1],
  [['show', 'cassettes/tools.yaml'], 0],
  [['verify'], 0],
])('%j has colour on a terminal, unless NO_COLOR is set', async (args, code) => {
  const { cwd } = sampleProject()
  const [coloured, plain] = await Promise.all(
    [{}, { NO_COLOR: '1' }].map((env) => onTerminal([MAIN, ...args], { cwd, env })),
  )
  expect(coloured).toMatchObject({ code, stdout: expect.stringMatching(COLOUR) })
  expect(plain).toMatchObject({ code, stdout: expect.not.stringMatching(COLOUR) })
})

test('a long job redraws one line on a terminal, and takes it away at the end', async () => {
  const job = `
    const { progress } = await import('${new URL('../../src/cli/terminal.ts', import.meta.url)}')
    const line = progress('Verified')
    for (const done of [1, 2]) {
      await new Promise((resolve) => setTimeout(resolve, 350))
      line.update(done, 2, 'a.yaml')
    }
    line.clear()`
  const { stdout } = await onTerminal(['--no-warnings', '--input-type=module', '-e', job], { cwd: '.' })
  expect(stdout).toBe(`Verified 1 of 2 a.yaml\r${ESCAPE}KVerified 2 of 2 a.yaml\r${ESCAPE}K`)
})
