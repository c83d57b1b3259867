// Asks the project's own Vitest which tests there are. Test files are loaded, and no test is run.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type * as VitestNode from 'vitest/node'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { cassetteFolder, DEFAULT_DIR, type TestTree } from '../../../runner/cassette-names.ts'
import type { Collected, Project } from './collected.ts'
import type { SourceModule } from './titles.ts'

export async function fromVitest(config: string | undefined): Promise<Collected> {
  const { createVitest, parseAst } = await loadVitest()
  // Loading a test file runs its top level, which must not record.
  process.env.RESPOOL_MODE = 'replay'
  const { exitCode } = process
  const options = { watch: false, allowOnly: true, reporters: [{}], ...(config !== undefined && { config }) }
  let vitest: VitestNode.Vitest | undefined
  try {
    vitest = await createVitest('test', options, {}, { stdout: process.stderr })
    return await collectFrom(vitest, parseAst)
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
  return { root, cassettes: resolve(root, project.getProvidedContext().respool?.options.dir ?? DEFAULT_DIR) }
}

type Parse = typeof VitestNode.parseAst

async function collectFrom(vitest: VitestNode.Vitest, parse: Parse): Promise<Collected> {
  const wanted = (await vitest.globTestSpecifications())
    .map((specification) => {
      const { root, cassettes } = projectOf(specification.project)
      const path = resolve(specification.moduleId)
      return { specification, path, folder: cassetteFolder(root, cassettes, path) }
    })
    .filter(({ specification, folder }) => specification.pool !== 'typescript' && existsSync(folder))
  if (wanted.length > 0) await vitest.collectTests(wanted.map(({ specification }) => specification))
  const files = wanted.map(async ({ specification: { testModule, project, moduleId }, path, folder }) => {
    const isLoaded = testModule !== undefined && testModule.state() !== 'queued' && testModule.errors().length === 0
    if (!isLoaded) return { path, folder, tree: undefined, modules: [] }
    const modules = await modulesFrom(moduleId, project, parse)
    return { path, folder, tree: treeOf(path, testModule.children), modules }
  })
  return { projects: vitest.projects.map(projectOf), files: await Promise.all(files) }
}

/** Follows Vite's module graph, which knows the project's aliases, and has the imports that did not run today too. */
async function modulesFrom(entry: string, project: VitestNode.TestProject, parse: Parse): Promise<SourceModule[]> {
  const { ssr } = project.vite.environments
  const modules: SourceModule[] = []
  const files = new Map([[entry, entry]])
  for (const [id, path] of files) {
    const compiled = await ssr.transformRequest(id).catch(() => null)
    modules.push({ path, text: readFileSync(path, 'utf8'), program: compiled ? parse(compiled.code) : undefined })
    for (const { id: next, file } of ssr.moduleGraph.getModuleById(id)?.importedModules ?? []) {
      if (next && file && !file.includes('/node_modules/') && existsSync(file)) files.set(next, file)
    }
  }
  return modules
}

function treeOf(name: string, children: VitestNode.TestCollection): TestTree {
  const tasks = [...children].map((child) =>
    child.type === 'suite' ? treeOf(child.name, child.children) : { name: child.name },
  )
  return { name, tasks }
}
