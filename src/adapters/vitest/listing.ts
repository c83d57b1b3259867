import { resolve } from 'node:path'
import type { RunnerTestFile } from 'vitest'
import { stage, stagingJob } from '../../engine/stage.ts'
import { cassetteFolder, cassetteNames, DEFAULT_DIR, type ListedFile } from '../../runner/cassette-names.ts'
import type { RunnerOptions } from '../../runner/settings.ts'
import { workerConfig } from '../../transport/private-api/vitest.ts'

interface Listing {
  listed: ListedFile
  /** The same tests, by their tasks. */
  names: ReturnType<typeof cassetteNames>
}

const listings = new WeakMap<RunnerTestFile, Listing>()

/** A file's tests with the names of their cassettes. It is worked out once, and then staged if `respool relink` is running. */
export function listing(file: RunnerTestFile, { dir = DEFAULT_DIR }: RunnerOptions): Listing {
  const known = listings.get(file)
  if (known) return known
  const [root, path, names] = [resolve(workerConfig().root), resolve(file.filepath), cassetteNames(file)]
  const cassettes = resolve(root, dir)
  const listed = { path, root, cassettes, folder: cassetteFolder(root, cassettes, path), tests: [...names.values()] }
  listings.set(file, { listed, names })
  if (stagingJob() === 'relink') stage(listed)
  return { listed, names }
}
