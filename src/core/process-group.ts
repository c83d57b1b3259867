import { spawn } from 'node:child_process'

/**
 * Kills a process group when this process ends, even by SIGKILL: a shell's input then ends, and it does what this
 * process no longer can. Gives the function that calls it off.
 */
export function killGroupAtExit(group: number): () => void {
  const script = `read line; kill -s KILL -- -${group}`
  const shell = spawn('/bin/sh', ['-c', script], { stdio: ['pipe', 'ignore', 'ignore'], detached: true })
  shell.on('error', () => {}).unref()
  return () => void shell.kill('SIGKILL')
}
