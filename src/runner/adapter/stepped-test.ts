// One try of a test, for a runner that cannot wrap it in one function, and announces each step instead:
//
//   const test = new SteppedTest(setup, listed, named, concurrent)
//   await test.takeCassette({})     // only if the test asks for one
//   test.run.enter(hook)            // each hook, and the body
//   const failure = await test.end('passed')
import { inspect } from 'node:util'
import type { Cassette } from '../../api/cassette.ts'
import type { Tally } from '../../api/tally.ts'
import { isError, RespoolError } from '../../core/errors.ts'
import type { ListedFile, NamedTest } from '../cassette-names.ts'
import type { TestCassetteOptions } from '../settings.ts'
import type { Outcome, TestRun } from '../test-run.ts'
import { fullTitles, placeOf } from './place.ts'
import type { FileSetup } from './runner.ts'
import { endTestRun, newTestRun } from './test-file.ts'

export class SteppedTest {
  readonly run: TestRun
  /** Both are set once the test has taken its cassette. */
  cassette: Cassette | undefined
  tally: Tally | undefined
  readonly #setup: FileSetup
  readonly #file: ListedFile
  readonly #named: NamedTest
  readonly #steps = Promise.withResolvers<void>()
  readonly #running: Promise<void>
  #ending: Promise<unknown> | undefined

  /** `project` tells apart the projects of one run that have the same test file. */
  constructor(setup: FileSetup, file: ListedFile, named: NamedTest, concurrent: boolean, project?: string) {
    this.#setup = setup
    this.#file = file
    this.#named = named
    const name = (project ? `[${project}] ` : '') + fullTitles(file, named.titles).join(' > ')
    this.run = newTestRun(setup, { id: JSON.stringify([project, file.path, named.name]), name, concurrent })
    this.#running = this.run.around(() => this.#steps.promise)
  }

  async takeCassette(overrides: TestCassetteOptions): Promise<void> {
    // A file with no cassette need not load the engine.
    const { takeCassette } = await import('../test-cassette.ts')
    const { runner, options } = this.#setup
    this.tally = { replayed: 0, live: 0 }
    const place = placeOf(runner, this.#file, this.#named, this.tally)
    this.cassette = await this.run.enter(() => takeCassette(this.run, place, options, overrides))
  }

  /** As `endTestRun`. Only the first call's outcome counts. */
  end(outcome: Outcome): Promise<unknown> {
    this.#steps.resolve()
    this.#ending ??= this.#running.then(() => endTestRun(this.#setup, this.run, outcome))
    return this.#ending
  }

  /**
   * What a test threw, or a copy if that would show a secret. The runner holds the very objects, which may reach the
   * app's own state, so they cannot be edited in place. A copy has only the message, stack and causes.
   */
  withoutSecrets(thrown: unknown): unknown {
    const { cassette } = this.run
    if (!cassette) return thrown
    const whole = inspect(thrown, { depth: 8, maxStringLength: null, maxArrayLength: null, breakLength: Infinity })
    const shown = isError(thrown) ? `${thrown.message}\n${whole}` : whole
    if (cassette.scrub(shown) === shown) return thrown
    const copy = (value: unknown, depth: number): Error => {
      if (!isError(value)) return new Error(cassette.scrub(typeof value === 'string' ? value : inspect(value)))
      const error = Object.assign(new Error(cassette.scrub(value.message)), {
        stack: cassette.scrub(value.stack ?? ''),
      })
      if (value.cause !== undefined && depth < MOST_CAUSES) error.cause = copy(value.cause, depth + 1)
      return error
    }
    return copy(thrown, 0)
  }
}

const MOST_CAUSES = 5

/** The failure with one `place` as its stack, since our own frames would tell the reader nothing. */
export function pointingAt(place: string, { code, message }: RespoolError): RespoolError {
  return Object.assign(new RespoolError(code, message), { stack: `RespoolError: ${message}\n    at ${place}` })
}
