// Finds out which runners a project uses, by the entry points that its source imports, and asks each for its tests.
import { globSync, readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, resolve } from 'node:path'
import { RespoolError } from '../../../core/errors.ts'
import type { Collected } from './collected.ts'
import { fromCommand } from './from-command.ts'
import { fromVitest } from './from-vitest.ts'

/** `config` is the path of a config file of Vitest or Jest. A `command` is the only thing that is asked. */
export async function collectTests(config: string | undefined, command: string[]): Promise<Collected> {
  if (command.length > 0) return fromCommand(command)
  const users = importersOfAdapters()
  const [jest, nodeTest] = [users.has('jest'), users.get('node-test')?.filter((file) => TEST_FILE.test(file))]
  const all: Collected[] = []
  const vitest = users.has('vitest') || users.size === 0
  const configIsJests = jest && (!vitest || /jest/.test(config ?? ''))
  if (jest) all.push(await fromCommand(jestCommand(configIsJests ? config : undefined)))
  if (nodeTest?.length) all.push(await fromCommand([process.execPath, '--test', ...nodeTest]))
  else if (nodeTest && users.size === 1) all.push(await fromCommand([process.execPath, '--test']))
  if (vitest) all.push(await fromVitest(configIsJests ? undefined : config))
  return { projects: all.flatMap(({ projects }) => projects), files: all.flatMap(({ files }) => files) }
}

const TEST_FILE = /[.\-_](?:test|spec)\.\w+$/

/** The source files that import `respool/vitest`, `respool/jest` and `respool/node-test`, by the last word. */
function importersOfAdapters(): Map<string, string[]> {
  const users = new Map<string, string[]>()
  const exclude = (path: string) => basename(path) === 'node_modules'
  for (const file of globSync(['**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}', '{package,jest.config}.json'], { exclude })) {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue
    const names = readFileSync(file, 'utf8').match(/(?<=['"]respool\/)(?:vitest|jest|node-test)/g)
    for (const name of new Set(names)) users.set(name, [...(users.get(name) ?? []), file])
  }
  return users
}

function jestCommand(config: string | undefined): string[] {
  try {
    const bin = createRequire(resolve('package.json')).resolve('jest/bin/jest')
    // Jest needs the flag for ES modules. A project that compiles them to CommonJS may need its own command.
    const { type } = JSON.parse(readFileSync('package.json', 'utf8').trim())
    const hasModules = type === 'module' || globSync('**/*.{test,spec}.{mjs,mts}', { exclude: ['**/node_modules'] })[0]
    const flags = hasModules ? ['--experimental-vm-modules'] : []
    return [process.execPath, ...flags, bin, ...(config === undefined ? [] : ['--config', config])]
  } catch (cause) {
    const message = 'Jest is not installed here, and prune asks it which tests exist. Run this where you run Jest.'
    throw new RespoolError('usage', message, { cause })
  }
}
