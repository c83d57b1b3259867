import { join, relative, resolve, sep } from 'node:path'
import type { RunnerTestCase } from 'vitest'
import type { Advice } from '../engine/advice.ts'
import { cassetteFolder, cassetteNames, DEFAULT_DIR } from '../workflows/cassette-names.ts'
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
