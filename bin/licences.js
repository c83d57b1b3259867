import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'

/** The licence of each package whose code is in a chunk, as comments. */
export function licences({ moduleIds }) {
  const folders = moduleIds.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? [])
  const noticeOf = (folder) => `/*! ${basename(folder)}\n\n${readFileSync(join(folder, 'LICENSE'), 'utf8')}*/`
  return [...new Set(folders)].map(noticeOf).join('\n')
}
