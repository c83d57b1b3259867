import { rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, extname, join, relative, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import type { Plugin } from 'vitest/config'
import type { Reporter, TestModule, TestProject, Vitest, VitestPluginContext } from 'vitest/node'
import { modeOf } from '../../api/options.ts'
import { shellWord } from '../../core/text/printable.ts'
import { cassetteFolder, DEFAULT_DIR } from '../../runner/cassette-names.ts'
import { checkRunnerOptions, type RunnerOptions } from '../../runner/settings.ts'
import { summaryOf } from '../../runner/summary.ts'
import { scriptedPorts } from '../../wire/scripted/ports.ts'
import type { WorkerSettings } from './worker.ts'

/** The options of the `respool()` plugin. */
export type PluginOptions = RunnerOptions

const here = fileURLToPath(import.meta.url)
const SETUP_FILE = join(here, `../setup${extname(here)}`).replaceAll('\\', '/')

/**
 * The Vitest plugin. It refuses the model calls of tests that have no cassette, sums up replayed and live calls, and
 * gives its options to every test's cassette.
 *
 * @example
 * export default defineConfig({ plugins: [respool({ masks: { took: /\d+ms/ } })] })
 */
export function respool(options: PluginOptions = {}): Plugin {
  checkRunnerOptions("respool's plugin", options)
  return {
    name: 'respool',
    // Named this early, the file is run again for every test file, even in a worker that several share.
    config: () => ({ test: { setupFiles: [SETUP_FILE] } }),
    // Under happy-dom and jsdom, Vite loads no file from outside the workspace, which is where respool may be installed.
    configResolved: ({ server }) => void server.fs.allow.push(SETUP_FILE),
    configureVitest({ vitest, project }: VitestPluginContext) {
      const { config } = project
      project.provide('respool', {
        options,
        // The set itself, which each worker gets as it is by then: with the servers that a global set-up has started.
        scriptedPorts,
        cachesCode: !vitest.config.coverage.enabled,
        claimsFolder: reporterOf(vitest).claimsFolder,
        ...fromCommandLine(project.name),
      })
      // First and in order, because the user's set-up files may build a client or call a model.
      config.setupFiles = [SETUP_FILE, ...config.setupFiles.filter((file) => file !== SETUP_FILE)]
      config.sequence.setupFiles = 'list'
      // A recording that reran itself on saving would be paid for without end.
      if (vitest.config.watch && modeOf(options) === 'replay') rerunOnCassetteEdits(project, options)
    },
  }
}

/** The one reporter that all projects share. It is added here and not in the config, which `--reporter` would replace. */
function reporterOf(vitest: Vitest): RespoolReporter {
  const { reporters } = vitest.config
  // By name, since each project's config may load its own copy of this module.
  const existing = reporters.find((it) => it.constructor.name === RespoolReporter.name)
  const reporter = (existing as RespoolReporter | undefined) ?? new RespoolReporter(vitest)
  if (!existing) reporters.push(reporter)
  return reporter
}

/** Ends each run, and each merge of several shards' reports: it prints the summary, and drops the tests' claims. */
class RespoolReporter implements Reporter {
  /** The first test that records or misses makes this folder. */
  readonly claimsFolder = join(tmpdir(), `respool-claims-${crypto.randomUUID()}`)
  readonly #vitest: Vitest

  constructor(vitest: Vitest) {
    this.#vitest = vitest
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    rmSync(this.claimsFolder, { recursive: true, force: true })
    const tests = modules.flatMap((module) => [...module.children.allTests()])
    const tallies = tests.flatMap((test) => test.meta().respool ?? [])
    // On stderr, since stdout may be a JSON or JUnit report.
    if (tallies.length > 0)
      this.#vitest.logger.error(
        summaryOf(tallies)
          .map((line) => `    ${line}\n`)
          .join(''),
      )
  }
}

function rerunOnCassetteEdits({ vitest, config: { root } }: TestProject, { dir = DEFAULT_DIR }: PluginOptions): void {
  const ownersOf = (cassette: string) =>
    vitest.state
      .getTestModules()
      .map(({ moduleId }) => moduleId)
      .filter((file) => cassetteFolder(root, resolve(root, dir), resolve(file)) === dirname(resolve(cassette)))
  const trigger = {
    pattern: /\.yaml$/,
    testsToRun(file: string) {
      const owners = ownersOf(file)
      // Even an empty list would stop Vitest from looking for the tests that import the file.
      return owners.length > 0 ? owners : undefined
    },
  }
  vitest.config.watchTriggerPatterns = [...(vitest.config.watchTriggerPatterns ?? []), trigger]
}

function fromCommandLine(project: string): Pick<WorkerSettings, 'runAll' | 'fixedTimeout'> {
  const { values } = parseArgs({
    strict: false,
    options: {
      config: { type: 'string', short: 'c' },
      root: { type: 'string', short: 'r' },
      dir: { type: 'string' },
      mode: { type: 'string' },
    },
  })
  const flags = ['root', 'config', 'dir', 'mode'].flatMap((name) => {
    const value = values[name]
    return typeof value === 'string' ? [`--${name}`, name === 'root' ? relative('.', value) || '.' : value] : []
  })
  return {
    runAll: ['npx', 'vitest', 'run', ...flags, ...(project ? ['--project', project] : [])].map(shellWord).join(' '),
    fixedTimeout: 'testTimeout' in values || 'test-timeout' in values,
  }
}
