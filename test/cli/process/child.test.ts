import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCommand } from '../../../src/cli/process/child.ts'
import { isRunning, watch } from '../../support/processes.ts'
import { tempDir } from '../../support/temp-dir.ts'

const sh = (script) => ['sh', '-c', script]
const DRIVER = `import { runCommand } from '${new URL('../../../src/cli/process/child.ts', import.meta.url)}'
console.log(JSON.stringify(await runCommand(process.argv.slice(1))))`
const driver = (command) => [process.execPath, '--input-type=module', '-e', DRIVER, '--', ...command]

test('passes on the exit code, the environment and arguments that a shell would expand', async () => {
  const command = ['sh', '-c', 'echo "$GREETING $1"; exit 7', 'sh', '$HOME *']
  const result = await runCommand(command, { env: { ...process.env, GREETING: 'hi' }, captureStdout: true })
  expect(result).toEqual({ code: 7, interrupted: false, stdout: 'hi $HOME *\n' })
})

test('gives 128 + n for a signal', async () => {
  expect(await runCommand(sh('kill -KILL $$'), { quiet: true })).toEqual({ code: 137, interrupted: false })
})

test('captures more than a pipe holds', async () => {
  const { stdout } = await runCommand(sh('head -c 3000000 /dev/zero'), { captureStdout: true })
  expect(stdout).toHaveLength(3_000_000)
})

test.each([
  [['respool-no-such-program'], /no such command\. Check/],
  [['npm test'], /No shell reads it/],
  [[import.meta.filename], /not executable/],
  [[], /no command to run/],
])('explains why %j cannot start', async (command, message) => {
  const listeners = process.listenerCount('SIGINT')
  await expect(runCommand(command)).rejects.toMatchObject({ code: 'usage', message: expect.stringMatching(message) })
  expect(process.listenerCount('SIGINT')).toBe(listeners)
})

test('a failing command leaves nothing behind, even holding its stdout', async () => {
  const { code, stdout } = await runCommand(sh('sleep 600 & echo $!; exit 3'), { captureStdout: true, quiet: true })
  expect(code).toBe(3)
  expect(isRunning(Number(stdout))).toBe(false)
})

test('an abort ends a grandchild in a session of its own that ignores SIGTERM', async () => {
  const file = join(tempDir(), 'pid')
  const grandchild = JSON.stringify([
    '-c',
    `trap '' TERM; echo $$ > ${file}.new; mv ${file}.new ${file}; exec sleep 600`,
  ])
  const child = `require('child_process').spawn('sh', ${grandchild}, { detached: true })`
  const stop = new AbortController()
  const running = runCommand([process.execPath, '-e', child], { signal: stop.signal, quiet: true })
  await expect.poll(() => existsSync(file), { timeout: 30_000 }).toBe(true)
  stop.abort()
  expect(await running).toEqual({ code: 143, interrupted: true })
  expect(isRunning(Number(readFileSync(file, 'utf8')))).toBe(false)
})

test('a command ends when we are killed, and what a successful one leaves running stays', async () => {
  const [program, ...args] = driver(sh('echo $$; exec sleep 600'))
  const killed = watch(spawn(program, args, { detached: true }))
  const [pid] = await killed.sees(/\d+/)
  await expect.poll(() => spawnSync('pgrep', ['-f', `KILL -- -${pid}$`]).status, { timeout: 30_000 }).toBe(0)
  killed.child.kill('SIGKILL')
  await killed.done
  await expect.poll(() => isRunning(Number(pid)), { timeout: 30_000 }).toBe(false)

  const [, ...leaving] = driver(sh('sleep 600 >/dev/null 2>&1 & echo $!'))
  const daemon = Number.parseInt((await watch(spawn(program, leaving, { detached: true })).done).stdout, 10)
  expect(isRunning(daemon)).toBe(true)
  process.kill(daemon)
})

test('a command that traps SIGINT and exits 0 was still interrupted', async () => {
  const [node, ...args] = driver(sh('trap "echo trapped; exit 0" INT; sleep 600 & echo "pid $!"; wait'))
  const run = watch(spawn(node, args, { detached: true }))
  const [, pid] = await run.sees(/pid (\d+)/)
  run.child.kill('SIGINT')
  expect((await run.done).stdout).toContain('trapped\n{"code":130,"interrupted":true}')
  expect(isRunning(Number(pid))).toBe(false)
})

test('on a terminal, the command can read it, and gets Ctrl-C once', async () => {
  const agent = `
import os, signal, time
count = []
signal.signal(signal.SIGINT, lambda *_: count.append(1))
os.system('sleep 600 & echo "pid $!."')
print('typed', open('/dev/tty').readline().strip(), os.isatty(1), flush=True)
while not count: time.sleep(0.01)
time.sleep(0.2)
print('signals', len(count))`
  // The shell outlives the run, as a user's does. Otherwise the terminal's hang-up would do the cleaning.
  const shell = ['sh', '-c', 'trap : INT; "$@"; read line', 'sh', ...driver(['python3', '-c', agent])]
  const run = watch(spawn('python3', ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', ...shell]))
  const [, pid] = await run.sees(/pid (\d+)\./)
  run.child.stdin.write('hello\n')
  await run.sees(/typed hello True/)
  run.child.stdin.write('\x03')
  await run.sees(/signals 1\s+\{"code":130,"interrupted":true\}/)
  expect(isRunning(Number(pid))).toBe(false)
  run.child.stdin.end('\n')
  await once(run.child, 'exit')
})
