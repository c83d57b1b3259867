import type { Cassette } from '../../api/cassette.ts'
import { shownPath } from '../../core/text/printable.ts'
import { checkValue, is } from '../../core/validate.ts'
import { adviceFor } from '../../engine/explain/advice.ts'
import { sessionOf } from '../../engine/session-of.ts'
import { installInterception, intercept } from '../../transport/intercept.ts'
import { absolutePath, type Counterexample } from './judge/harness-failure.ts'
import { checkHarnessOptions, type HarnessOptions, type HarnessSummary, PATH, replayOptionsIn } from './options.ts'
import type { Runner } from './run/trial.ts'
import { type FrontEnd, search } from './search.ts'

const FAILURE_ADVICE = 'If that is how it reports a failure, say so with the option isFailure: (result) => boolean.'

/**
 * Runs a harness on a cassette, and then on generated variations of it. It only replays, and never writes the cassette.
 * Rejects with a `HarnessFailure` that holds the smallest variation found to break the harness.
 * `run` gets a `signal` that aborts when a run that hangs is given up.
 *
 * @example
 * await checkHarness('cassettes/agent.yaml', () => myAgent('Fix the bug.'), { quirks: ['mistral'] })
 */
export async function checkHarness<Result>(
  path: string | URL,
  run: (cassette: Cassette, context: { signal: AbortSignal }) => Result | Promise<Result>,
  options: HarnessOptions<Result> = {},
): Promise<HarnessSummary> {
  checkValue('checkHarness(path, run, options)', '`path`', path, PATH)
  checkValue('checkHarness(path, run, options)', '`run`', run, is.function)
  checkHarnessOptions('checkHarness', options)
  await installInterception()
  const runner: Runner = (cassette, signal) =>
    intercept(sessionOf(cassette), () => {
      const givenUp = new Promise((resolve) => signal.addEventListener('abort', resolve))
      return Promise.race([run(cassette, { signal }), givenUp])
    })
  const front: FrontEnd = {
    path: absolutePath(path),
    launch: (trial) => trial(runner),
    options: replayOptionsIn(options),
    advice: adviceFor(),
    external: false,
    shortestTimeout: 1000,
    failureAdvice: options.isFailure ? undefined : FAILURE_ADVICE,
    adviceOn: (counterexample) => adviceOn(counterexample, options.saveTo),
  }
  return search(front, options as HarnessOptions)
}

function adviceOn({ seed, varied }: Counterexample, saveTo: string | URL | undefined): string[] {
  if (varied.applied.length === 0) return ['  If your provider allows this:  { rules: false }']
  const pace = varied.timed ? ', and replay that with { speed: 1 }' : ''
  return [
    `  Repeat it:              { seed: ${seed} }`,
    saveTo === undefined
      ? `  Save it as a cassette:  { saveTo: 'regression.yaml' }, or error.save(path)${pace}`
      : `  Saved as a cassette:    ${shownPath(absolutePath(saveTo))}${pace}`,
  ]
}
