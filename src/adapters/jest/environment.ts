// Jest makes one environment for each test file, outside the file's sandbox, and tells it of each step of each test.
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type { EnvironmentContext, JestEnvironmentConfig } from '@jest/environment'
import type { expect } from '@jest/globals'
import type { Circus } from '@jest/types'
import { TestEnvironment } from 'jest-environment-node'
import type { Tally } from '../../api/tally.ts'
import { RespoolError } from '../../core/errors.ts'
import { setTestRealm } from '../../core/realm.ts'
import { stagingJob } from '../../engine/stage.ts'
import { listedFile, stageListing } from '../../runner/adapter/place.ts'
import { pointingAt, SteppedTest } from '../../runner/adapter/stepped-test.ts'
import { ConfigurableSetup, noteTimeout, timeoutFor, warnIfRecording } from '../../runner/adapter/test-file.ts'
import { runMatchers } from '../../runner/assertions/matchers.ts'
import { cassetteNamer, type ListedFile, type NamedTest } from '../../runner/cassette-names.ts'
import { claimRecordings, claimsIn } from '../../runner/claims.ts'
import { toMatchGolden } from '../../runner/matchers.ts'
import type { TestCassetteOptions } from '../../runner/settings.ts'
import { currentTestRun } from '../../runner/test-run.ts'
import { installAtOnce } from '../../transport/install.ts'
import { setFallbackScope } from '../../transport/intercept.ts'
import {
  errorsOf,
  failFile,
  mapErrors,
  setDefaultTimeout,
  setErrors,
  skipAll,
  wrapStep,
} from '../../transport/private-api/jest.ts'
import { interception } from '../../transport/scope.ts'
import { BRIDGE, type Bridge } from './bridge.ts'
import { jestRunner, runFolder, sumUp } from './run.ts'
import { checkJestVersion } from './version.ts'

const require = createRequire(import.meta.url)
checkJestVersion(require('jest-environment-node/package.json').version)

// Before any sandbox is made, since each gets a copy of the globals, `fetch` among them.
installAtOnce()

/** Jest's Node environment, with cassettes, the guard and the matchers. Set `testEnvironment: 'respool/jest-environment'`. */
export default class RespoolEnvironment extends TestEnvironment {
  readonly #config: JestEnvironmentConfig
  readonly #path: string
  #file: JestFile | undefined

  constructor(config: JestEnvironmentConfig, context: EnvironmentContext) {
    super(config, context)
    this.#config = config
    this.#path = context.testPath
  }

  override async setup(): Promise<void> {
    await super.setup()
    setTestRealm(this.global as unknown as typeof globalThis)
    this.#file = new JestFile(this.#config, this.#path)
    Reflect.set(this.global, BRIDGE, this.#file.bridge)
  }

  override exportConditions(): string[] {
    return [...super.exportConditions(), 'respool-jest']
  }

  handleTestEvent(event: Circus.Event, state: Circus.State): void | Promise<void> {
    return this.#file?.handle(event, state)
  }

  override async teardown(): Promise<void> {
    // What the process does next is Jest's own work, or another file's.
    setFallbackScope(undefined)
    setTestRealm(globalThis)
    interception.trustFiles?.remove()
    await super.teardown()
  }
}

type Block = Circus.DescribeBlock
type Test = Circus.TestEntry

/** Follows the events of one test file. */
class JestFile {
  readonly #config: JestEnvironmentConfig
  readonly #path: string
  readonly #setup: ConfigurableSetup
  readonly #names = new Map<Test, NamedTest>()
  /** The tests that take a cassette, with the options of their own `test.extend`. */
  readonly #takers = new Map<Test, TestCassetteOptions | undefined>()
  readonly #overrides = new Map<Block, TestCassetteOptions>()
  readonly #running = new Map<Test, SteppedTest>()
  readonly #tallies: Tally[] = []
  #listed: ListedFile | undefined
  #state: Circus.State | undefined

  constructor(config: JestEnvironmentConfig, path: string) {
    this.#config = config
    this.#path = path
    this.#setup = new ConfigurableSetup(jestRunner(config), claimsIn(runFolder(config)))
    claimRecordings(path, this.#setup.firstToClaim)
  }

  readonly bridge: Bridge = {
    load: (entry) => require(join(dirname(require.resolve('respool/package.json')), 'dist', `${entry}.js`)),
    configure: (options) => {
      this.#setup.configure(options)
      this.#raiseTimeout()
    },
    withCassettes: (options, declare) => {
      const { children } = this.#block
      const before = children.length
      const result = declare()
      for (const test of children.slice(before)) this.#takers.set(test as Test, options)
      return result
    },
    override: (options) => void this.#overrides.set(this.#block, options),
    cassette: () => {
      const cassette = [...this.#running.values()].find(({ run }) => run === currentTestRun())?.cassette
      if (cassette) return cassette
      throw new RespoolError('unsupported', 'respool cannot follow this test. Use a Jest that it lists as its peer.')
    },
  }

  get #block(): Block {
    return (this.#state as Circus.State).currentDescribeBlock
  }

  handle(event: Circus.Event, state: Circus.State): void | Promise<void> {
    this.#state = state
    switch (event.name) {
      case 'setup':
        ;(event.runtimeGlobals.expect as typeof expect).extend({ toMatchGolden, ...runMatchers })
        return this.#raiseTimeout()
      case 'run_start':
        return this.#list(state)
      case 'test_started':
        return this.#begin(event.test)
      case 'test_done':
        return this.#end(event.test)
      case 'run_finish': {
        const { failure } = this.#setup
        if (failure) failFile(state, pointingAt(this.#path, failure))
        return sumUp(this.#config, this.#tallies)
      }
    }
  }

  #raiseTimeout(): void {
    if (this.#state) setDefaultTimeout(this.#state, timeoutFor(this.#setup.options, this.#state.testTimeout))
  }

  /** Every test has been declared, and `--randomize` has not shuffled them yet. */
  #list(state: Circus.State): void {
    const named = cassetteNamer()
    const inside = (test: Test | null | undefined, step: () => unknown) => {
      const run = test && this.#running.get(test)?.run
      return run ? run.enter(step) : step()
    }
    const visit = ({ hooks, children }: Block, above: string[]) => {
      // Jest runs no hook for a concurrent test, so a hook's test is the current one.
      for (const hook of hooks) wrapStep(hook, (step) => inside(state.currentlyRunningTest, step))
      for (const child of children) {
        const titles = [...above, String(child.name)]
        if (child.type === 'describeBlock') visit(child, titles)
        else {
          this.#names.set(child, named(titles))
          wrapStep(child, (step) => inside(child, step))
        }
      }
    }
    visit(state.rootDescribeBlock, [])
    this.#listed = listedFile(this.#path, this.#setup.runner, this.#setup.options, [...this.#names.values()])
    stageListing(this.#listed)
    if (stagingJob() === 'list') skipAll(state)
  }

  async #begin(test: Test): Promise<void> {
    const [listed, named] = [this.#listed as ListedFile, this.#names.get(test) as NamedTest]
    const project = this.#config.projectConfig.displayName?.name
    const stepped = new SteppedTest(this.#setup, listed, named, test.concurrent, project)
    this.#running.set(test, stepped)
    // After a `beforeAll` has failed, the test will not run.
    if (!this.#takers.has(test) || errorsOf(test).length > 0) return
    const options = this.#takers.get(test) ?? this.#optionsOf(test.parent)
    await stepped.takeCassette(options).catch((error) => setErrors(test, [error]))
  }

  #optionsOf(block: Block | undefined): TestCassetteOptions {
    return block ? (this.#overrides.get(block) ?? this.#optionsOf(block.parent)) : {}
  }

  async #end(test: Test): Promise<void> {
    const stepped = this.#running.get(test) as SteppedTest
    if (test.failing) warnIfRecording(stepped.run, 'test.failing')
    noteTimeout(stepped.run, errorsOf(test))
    const failure = await stepped.end(errorsOf(test).length > 0 || test.failing ? 'failed' : 'passed')
    this.#running.delete(test)
    if (stepped.tally) this.#tallies.push(stepped.tally)
    if (failure instanceof RespoolError) {
      const frames = String(test.asyncError.stack).split(/\n\s+at /)
      return setErrors(test, [pointingAt(frames.find((frame) => frame.includes(this.#path)) ?? this.#path, failure)])
    }
    if (failure !== undefined) setErrors(test, [...errorsOf(test), failure])
    mapErrors(test, (error) => stepped.withoutSecrets(error))
  }
}
