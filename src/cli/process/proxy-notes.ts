// How `respool mcp` finds the `respool record` or `replay` that it runs under. An MCP client passes on neither
// RESPOOL_URL nor TMPDIR, so the proxy's origin is noted in /tmp, under the id of the command's process.
import { lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { ancestorPids } from './process-tree.ts'

const noteFor = (pid: number) => `/tmp/respool-proxy-${process.getuid?.()}-${pid}`

/** Gives the way to take the note back. Where it cannot be written, `respool mcp` asks for RESPOOL_URL. */
export function noteProxy(pid: number, origin: string): () => void {
  const remove = () => rmSync(noteFor(pid), { force: true })
  try {
    remove()
    writeFileSync(noteFor(pid), origin, { flag: 'wx', mode: 0o600 })
    return remove
  } catch {
    return () => {}
  }
}

/** The origin of the proxy that the nearest of this process's ancestors runs behind. */
export function notedProxy(): string | undefined {
  const isOurs = (path: string) => {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    return stats?.isFile() && stats.uid === process.getuid?.()
  }
  const note = ancestorPids().map(noteFor).find(isOurs)
  return note && readFileSync(note, 'utf8')
}
