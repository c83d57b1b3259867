import type { TestTree } from '../../../runner/cassette-names.ts'
import type { SourceModule } from './titles.ts'

export interface Project {
  root: string
  /** The folder that holds its cassettes. */
  cassettes: string
}

export interface TestFile {
  path: string
  /** The folder that holds its cassettes. */
  folder: string
  /** `undefined` when the file could not be loaded. */
  tree: TestTree | undefined
  /** The file itself, then the modules of the project that it imports, at any depth. */
  modules: SourceModule[]
  /** Whether a test may hold other tests, as under node:test. */
  mayNest?: boolean
}

/** What a runner says of a project's tests. */
export interface Collected {
  projects: Project[]
  /** Those that have a folder of cassettes, once for each project that runs them. */
  files: TestFile[]
}
