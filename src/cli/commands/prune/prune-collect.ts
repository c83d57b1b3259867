// Asks the project's own Vitest which tests there are. Test files are loaded, and no test is run.
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type * as VitestNode from 'vitest/node'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { cassetteFolder, DEFAULT_DIR, type TaskNode } from '../../../runner/cassette-names.ts'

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
  tree: TaskNode | undefined
}

/** `files` holds those that have a folder of cassettes, once for each project that runs them. */
export async function collectTests(config: string | undefined): Promise<{ projects: Project[]; files: TestFile[] }> {
  const { createVitest } = await loadVitest()
  // Loading a test file runs its top level, which must not record.
  process.env.RESPOOL_MODE = 'replay'
  const { exitCode } = process
  const options = { watch: false, allowOnly: true, reporters: [{}], ...(config !== undefined && { config }) }
  let vitest: VitestNode.Vitest | undefined
  try {
    vitest = await createVitest('test', options, {}, { stdout: process.stderr })
    return await collectFrom(vitest)
  } catch (cause) {
    throw new RespoolError('usage', `Vitest could not list the tests, so nothing was pruned: ${messageOf(cause)}`, {
      cause,
    })
  } finally {
    await vitest?.close()
    // Vitest sets it for a file that fails to load, which here is only a reason to keep its cassettes.
    process.exitCode = exitCode
  }
}

async function loadVitest(): Promise<typeof VitestNode> {
  let path: string
  try {
    path = createRequire(resolve('package.json')).resolve('vitest/node')
  } catch (cause) {
    const message =
      'Vitest is not installed here, and prune asks it which tests exist. Run this in the folder where you run Vitest.'
    throw new RespoolError('usage', message, { cause })
  }
  return import(pathToFileURL(path).href)
}

function projectOf(project: VitestNode.TestProject): Project {
  const root = resolve(project.config.root)
  return { root, cassettes: resolve(root, project.getProvidedContext().respool?.dir ?? DEFAULT_DIR) }
}

async function collectFrom(vitest: VitestNode.Vitest): Promise<{ projects: Project[]; files: TestFile[] }> {
  const wanted = (await vitest.globTestSpecifications())
    .map((specification) => {
      const { root, cassettes } = projectOf(specification.project)
      const path = resolve(specification.moduleId)
      return { specification, path, folder: cassetteFolder(root, cassettes, path) }
    })
    .filter(({ specification, folder }) => specification.pool !== 'typescript' && existsSync(folder))
  if (wanted.length > 0) await vitest.collectTests(wanted.map(({ specification }) => specification))
  const files = wanted.map(({ specification: { testModule }, path, folder }) => {
    const isLoaded = testModule !== undefined && testModule.state() !== 'queued' && testModule.errors().length === 0
    return { path, folder, tree: isLoaded ? treeOf(path, testModule.children) : undefined }
  })
  return { projects: vitest.projects.map(projectOf), files }
}

function treeOf(name: string, children: VitestNode.TestCollection): TaskNode {
  const tasks = [...children].map((child) =>
    child.type === 'suite' ? treeOf(child.name, child.children) : { name: child.name },
  )
  return { name, tasks }
}
