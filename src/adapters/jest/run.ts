// What belongs to a whole run of Jest: its commands, and its summary. Jest's main process loads no environment when it
// has workers, so they meet in a folder. Each file leaves its tallies there, and the first process to exit prints them
// all: Jest ends no worker before every file is done.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { parseArgs } from 'node:util'
import vm from 'node:vm'
import type { JestEnvironmentConfig } from '@jest/environment'
import type { Tally } from '../../api/tally.ts'
import { shellWord } from '../../core/text/printable.ts'
import { type Runner, titlePattern } from '../../runner/adapter/runner.ts'
import { printSummary } from '../../runner/summary.ts'

export function jestRunner({ globalConfig, projectConfig }: JestEnvironmentConfig): Runner {
  const project = projectConfig.displayName?.name
  const runAll = [...jestCommand(), ...(project ? [`--selectProjects=${project}`] : [])].map(shellWord).join(' ')
  return {
    root: projectConfig.rootDir,
    goldens: globalConfig.updateSnapshot,
    runAll,
    command({ file, test, updatesGoldens }) {
      const pattern = test ? ` -t ${shellWord(`^${test.titles.map(titlePattern).join(' ')}$`)}` : ''
      return `${runAll} --runTestsByPath ${file}${pattern}${updatesGoldens ? ' -u' : ''}`
    },
    howToTake: "Import test from 'respool/jest' and take the cassette: test('…', async ({ cassette }) => …).",
    outsideTests: 'Module scope, beforeAll and afterAll',
  }
}

function jestCommand(): string[] {
  // A worker is not told of the command line, so this finds `--config` only in band.
  const { config } = parseArgs({ strict: false, options: { config: { type: 'string', short: 'c' } } }).values
  const flags = typeof config === 'string' ? ['--config', config] : []
  // Jest runs ES modules only under this flag of Node's.
  if (!vm.SourceTextModule) return ['npx', 'jest', ...flags]
  const bin = createRequire(import.meta.url).resolve('jest/bin/jest')
  return ['node', '--experimental-vm-modules', relative('.', bin), ...flags]
}

/** The folder that the processes of this run share. In watch mode there is none, since one process sees many runs. */
export function runFolder({ globalConfig: { watch, watchAll, seed } }: JestEnvironmentConfig): string | undefined {
  // Jest draws a new seed for each run, and only a worker process can send messages.
  const main = process.send ? process.ppid : process.pid
  return watch || watchAll ? undefined : join(tmpdir(), `respool-jest-${main}-${seed}`)
}

const watched = new Set<string>()

/** Adds one file's tallies to the summary. In watch mode each file prints its own. */
export function sumUp(config: JestEnvironmentConfig, tallies: Tally[]): void {
  const folder = runFolder(config)
  if (!folder) {
    printSummary(tallies)
    return
  }
  if (!watched.has(folder)) process.once('exit', () => printAll(folder))
  watched.add(folder)
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `${crypto.randomUUID()}.json`), JSON.stringify(tallies))
}

function printAll(shared: string): void {
  const folder = `${shared}-${crypto.randomUUID()}`
  try {
    renameSync(shared, folder)
  } catch (error) {
    // Another worker was first.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return
    throw error
  }
  const files = readdirSync(folder).filter((name) => name.endsWith('.json'))
  printSummary(files.flatMap((name) => JSON.parse(readFileSync(join(folder, name), 'utf8'))))
  rmSync(folder, { recursive: true })
}
