// Runs a command of Jest or node:test so that each test file only lists its tests, and reads their source.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { parse } from '@babel/parser'
import { RespoolError } from '../../../core/errors.ts'
import { shellWord } from '../../../core/text/printable.ts'
import type { ListedFile, TestTree } from '../../../runner/cassette-names.ts'
import { runOffline } from '../../process/run-offline.ts'
import type { Collected } from './collected.ts'
import { nodesIn, type SourceModule, type SyntaxNode } from './titles.ts'

export async function fromCommand(command: string[]): Promise<Collected> {
  const { staged, interrupted } = await runOffline<ListedFile>(command, 'list', true)
  if (interrupted || staged.length === 0) {
    throw new RespoolError(
      'usage',
      `This command listed no tests, so nothing was pruned:   ${command.map(shellWord).join(' ')}
  Name the one that runs your tests under Jest or node:test:   respool prune -- <test command…>`,
    )
  }
  const projects = new Map(staged.map(({ root, cassettes }) => [`${root}\0${cassettes}`, { root, cassettes }]))
  const files = staged
    .filter(({ folder }) => existsSync(folder))
    .map(({ path, folder, tests }) => {
      const modules = modulesFrom(path)
      // Without its syntax, nothing says which titles the source could compute.
      const isRead = modules.every(({ program }) => program)
      const tree = { name: path, tasks: tests.map(({ titles }) => branchOf(titles)) }
      return { path, folder, tree: isRead ? tree : undefined, modules, mayNest: true }
    })
  return { projects: [...projects.values()], files }
}

const branchOf = ([name = '', ...below]: string[]): TestTree =>
  below.length > 0 ? { name, tasks: [branchOf(below)] } : { name }

const EXTENSIONS = ['ts', 'tsx', 'mts', 'cts', 'js', 'jsx', 'mjs', 'cjs']

/** A file and the source that it reaches by relative paths, whether it imports or requires them. */
function modulesFrom(entry: string): SourceModule[] {
  const modules: SourceModule[] = []
  const paths = new Set([entry])
  for (const path of paths) {
    const text = readFileSync(path, 'utf8')
    const program = syntaxOf(text, path)
    modules.push({ path, text, program })
    for (const node of nodesIn(program)) {
      const specifier = (node.source ?? (node.callee?.name === 'require' && node.arguments[0]))?.value
      const next = /^\.\.?(?:\/|$)/.test(specifier) && sourceAt(resolve(dirname(path), specifier))
      if (next) paths.add(next)
    }
  }
  return modules
}

/** An import may leave out the extension or `/index`, or say `.js` for a file in TypeScript. */
function sourceAt(target: string): string | undefined {
  const stems = [target, target.replace(/\.[cm]?jsx?$/, ''), `${target}/index`]
  return [target, ...stems.flatMap((stem) => EXTENSIONS.map((extension) => `${stem}.${extension}`))].find(
    (path) => /\.[cm]?[jt]sx?$/.test(path) && existsSync(path) && statSync(path).isFile(),
  )
}

function syntaxOf(text: string, path: string): SyntaxNode | undefined {
  const languages = /\.[cm]?ts$/.test(path) ? (['typescript'] as const) : (['typescript', 'jsx'] as const)
  try {
    return parse(text, {
      sourceType: 'unambiguous',
      plugins: ['estree', 'decorators-legacy', ...languages],
      createImportExpressions: true,
      attachComment: false,
      errorRecovery: true,
    }).program
  } catch {
    return undefined
  }
}
