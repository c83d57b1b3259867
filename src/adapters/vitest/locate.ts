import { existsSync, readdirSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import type { RunnerTestCase } from 'vitest'
import { shellWord, shownPath } from '../../core/text/printable.ts'
import type { Advice } from '../../engine/explain/advice.ts'
import { cassetteFolder, cassetteNames, DEFAULT_DIR } from '../../runner/cassette-names.ts'
import { rerunAdvice } from './rerun.ts'
import { settings, workerConfig } from './worker.ts'

const files = new WeakMap<object, { folder: string; names: ReturnType<typeof cassetteNames> }>()

/** Where a test's cassette is, and the options that follow from where the test is. */
export function locate(task: RunnerTestCase): { path: string; root: string; test: string[]; advice: Advice } {
  const { file } = task
  const { root } = workerConfig()
  const { dir = DEFAULT_DIR, flags = [] } = settings()
  const { folder, names } = files.get(file) ?? {
    folder: cassetteFolder(root, resolve(root, dir), file.filepath),
    names: cassetteNames(file),
  }
  files.set(file, { folder, names })
  const { name, titles } = names.get(task) as { name: string; titles: string[] }
  const others = () => [...names].flatMap(([other, { titles }]) => (other === task ? [] : [titles]))
  return {
    path: join(folder, name),
    root,
    test: [relative(root, file.filepath).replaceAll(sep, '/'), ...titles],
    advice: rerunAdvice(file.filepath, titles, others, flags),
  }
}

/** A line of advice when the file has cassettes that none of its tests names: a renamed test need not be paid for again. */
export function renameAdvice(task: RunnerTestCase, path: string): string {
  const folder = dirname(path)
  const taken = new Set([...cassetteNames(task.file).values()].map(({ name }) => name))
  const spare = (existsSync(folder) ? readdirSync(folder) : []).filter(
    (name) => name.endsWith('.yaml') && !taken.has(name),
  )
  if (spare.length === 0) return ''
  const old = spare.length === 1 ? shellWord(shownPath(join(folder, String(spare[0])))) : '<its old cassette>'
  return `\n  If the test was renamed, move its cassette, and its golden likewise:\n    mv ${old} ${shellWord(shownPath(path))}`
}
