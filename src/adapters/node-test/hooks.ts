// Follows every test of this process, through a `beforeEach` at the root, which each suite and subtest inherits.
// node:test has no list of a file's tests, so each is named as it starts.
import { AsyncResource } from 'node:async_hooks'
import { after, beforeEach, type TestContext } from 'node:test'
import type { Tally } from '../../api/tally.ts'
import { messageOf, RespoolError } from '../../core/errors.ts'
import { stagingJob } from '../../engine/stage.ts'
import { listedFile, stageListing } from '../../runner/adapter/place.ts'
import { pointingAt, SteppedTest } from '../../runner/adapter/stepped-test.ts'
import { ConfigurableSetup, noteTimeout } from '../../runner/adapter/test-file.ts'
import { cassetteNamer, type ListedFile, type NamedTest } from '../../runner/cassette-names.ts'
import { claimRecordings, claimsIn } from '../../runner/claims.ts'
import type { TestCassetteOptions } from '../../runner/settings.ts'
import { printSummary } from '../../runner/summary.ts'
import type { Outcome } from '../../runner/test-run.ts'
import { installAtOnce } from '../../transport/install.ts'
import { afterAllHooks, errorOf, replaceError } from '../../transport/private-api/node-test.ts'
import { checkRuntime } from '../../transport/runtime.ts'
import { sessionBehind } from '../../transport/scope.ts'
import { nodeTestRunner } from './runner.ts'

checkRuntime()
// At once and with no `await`, so that CommonJS can load this, and a client that the file builds next is covered.
installAtOnce()

export const setup = new ConfigurableSetup(nodeTestRunner(), claimsIn(undefined))
claimRecordings(process.argv[1] ?? '', setup.firstToClaim)

/** A process has several files under `--test-isolation=none`. */
const files = new Map<string, { listed: ListedFile; named: (titles: string[]) => NamedTest }>()
const running = new Map<TestContext, FollowedTest>()
const tallies: Tally[] = []
/** The failures that no test could be given, because it was cancelled or one of its hooks threw. */
const unreported = new Set<unknown>()

/** Bound here, so that the hook is the root's and not that of the test which calls this. */
const failFile = AsyncResource.bind((error: unknown) =>
  after(() => {
    throw error
  }),
)

/** A subtest is a part of its parent's run, unless it takes a cassette of its own. */
class FollowedTest {
  /** Whether Node would let it fail: it is marked `todo` or `expectFailure`, or has skipped itself. */
  isExcused = false
  readonly #t: TestContext
  readonly #file: ListedFile
  readonly #named: NamedTest
  readonly #parent: FollowedTest | undefined
  #own: SteppedTest | undefined
  #usesCassette = false
  #isSkipped = false
  /** The subtests that have begun, and have not passed. Node fails their parent only after its hooks. */
  #unpassed = 0
  #ending: Promise<unknown> | undefined

  constructor(t: TestContext, file: ListedFile, named: NamedTest) {
    this.#t = t
    this.#file = file
    this.#named = named
    this.#parent = [...running].findLast(([other]) => t.fullName === `${other.fullName} > ${t.name}`)?.[1]
    if (this.#parent) this.#parent.#unpassed++
    else this.#own = this.#newRun()

    Object.defineProperty(t, 'cassette', { get: () => this.#cassette(), configurable: true })
    for (const name of ['skip', 'todo'] as const) {
      const mark = t[name]
      t[name] = (message) => {
        this.isExcused = true
        this.#isSkipped ||= name === 'skip'
        mark.call(t, message)
      }
    }
    afterAllHooks(t, () => this.#report())
    // The last word on any test, also when it was cancelled or one of its hooks threw.
    t.signal.addEventListener('abort', () => this.#end('failed'))
  }

  #newRun(): SteppedTest {
    return new SteppedTest(setup, this.#file, this.#named, false)
  }

  get #stepped(): SteppedTest {
    return this.#own ?? (this.#parent as FollowedTest).#stepped
  }

  async takeCassette(options: TestCassetteOptions | undefined): Promise<void> {
    this.#own ??= this.#newRun()
    this.#usesCassette = options !== undefined
    await this.#own.takeCassette(options ?? {})
  }

  enter<T>(body: () => T): T {
    return this.#stepped.run.enter(body)
  }

  #cassette() {
    this.#usesCassette = true
    if (this.#own?.cassette) return this.#own.cassette
    throw new RespoolError(
      'usage',
      `This test has no cassette. Import test from 'respool/node-test', and write t.cassette in the test's own function.
If only a helper uses it, say so in the test's options: test('…', { cassetteOptions: {} }, (t) => helper(t))`,
    )
  }

  #outcome(): Outcome {
    if (errorOf(this.#t) || this.#unpassed > 0) return 'failed'
    // The `t.cassette` in a parent's source may have been that of a subtest.
    const { run, cassette } = this.#stepped
    const isIdle = this.#own && cassette && !this.#usesCassette && !sessionBehind(run)?.exchanges.length
    return this.#isSkipped || isIdle ? 'skipped' : 'passed'
  }

  #end(outcome: Outcome): Promise<unknown> {
    this.#ending ??= this.#close(outcome)
    return this.#ending
  }

  async #close(outcome: Outcome): Promise<unknown> {
    running.delete(this.#t)
    if (this.#own) noteTimeout(this.#own.run, [errorOf(this.#t)])
    const failure = await this.#own?.end(outcome)
    if (this.#own?.tally) tallies.push(this.#own.tally)
    if (failure !== undefined) unreported.add(failure)
    else if (this.#parent && outcome !== 'failed') this.#parent.#unpassed--
    return failure
  }

  async #report(): Promise<void> {
    const failure = await this.#end(this.#outcome())
    if (failure === undefined) return replaceError(this.#t, (thrown) => this.#stepped.withoutSecrets(thrown))
    unreported.delete(failure)
    const shown = failure instanceof RespoolError ? pointingAt(this.#file.path, failure) : failure
    if (this.isExcused) failFile(shown)
    if (!errorOf(this.#t)) throw shown
    replaceError(this.#t, () => shown)
  }
}

/** The test that `t` belongs to. It is followed from now on, if the root's hook has not seen it. */
export function followed(t: TestContext): FollowedTest {
  const known = running.get(t)
  if (known) return known
  const path = t.filePath ?? process.argv[1] ?? ''
  const file = files.get(path) ?? { listed: listedFile(path, setup.runner, setup.options, []), named: cassetteNamer() }
  files.set(path, file)
  const suites = t.fullName.slice(0, t.fullName.length - t.name.length).split(' > ')
  const named = file.named([...suites.slice(0, -1), t.name])
  file.listed.tests.push(named)
  if (stagingJob() === 'list') throw new RespoolError('refused', 'respool prune only lists the tests.')
  const test = new FollowedTest(t, file.listed, named)
  running.set(t, test)
  return test
}

beforeEach((t) => void followed(t as TestContext))

// An `after` at the root would run too early in a file that awaits between its tests.
process.once('exit', () => {
  if (setup.failure) unreported.add(setup.failure)
  for (const failure of unreported) console.error(messageOf(failure))
  if (unreported.size > 0) process.exitCode ||= 1
  for (const { listed } of files.values()) stageListing(listed)
  printSummary(tallies)
})
