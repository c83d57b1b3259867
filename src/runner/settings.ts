// The options that a user gives a test runner's integration, and what follows from them for a whole worker.
import { types } from 'node:util'
import { CASSETTE_OPTIONS, type CassetteOptions, modeOf } from '../api/options.ts'
import { testEnvironment } from '../core/realm.ts'
import { checkOptions, is, rule } from '../core/validate.ts'
import { FAIL_KINDS, type FailKind } from '../report/diff/fail-kinds.ts'
import { missingKeys } from '../wire/missing-keys.ts'
import { DUMMY_KEY, KEY_VARIABLES } from '../wire/vendors.ts'

/** What `test.override({ cassetteOptions })` takes. Each option replaces the plugin's, and masks and variables join its own. */
export interface TestCassetteOptions extends CassetteOptions {
  /** The kinds of difference that fail `toMatchGolden` in the mode `live`. Default: `status`, `tools` and `output`. */
  failOn?: FailKind[]
}

export const FAIL_ON = is.listOf(`kinds from ${FAIL_KINDS.join(', ')}`, is.oneOf(FAIL_KINDS))

/** The options for all the tests of a project. They are copied to the workers, so none can be a function. */
export interface RunnerOptions extends Omit<TestCassetteOptions, 'capture'> {
  /** The folder for cassettes, relative to the project's root. Default: `cassettes`. */
  dir?: string
  /** `false` lets a test with no cassette call a model. */
  guard?: boolean
  /** URLs that are never recorded, replayed or refused, such as your own app's `/api/chat`. */
  passThrough?: RegExp[]
  /** The environment variables that get a dummy value on replay, if unset. Default: those of well-known providers. */
  dummyKeys?: string[]
}

/** `caller` names what was given the options. */
export function checkRunnerOptions(caller: string, options: RunnerOptions): void {
  const { capture, ...shared } = CASSETTE_OPTIONS
  const pattern = rule('a regular expression', types.isRegExp)
  checkOptions(caller, options, {
    ...shared,
    failOn: FAIL_ON,
    dir: rule('a path', is.name.fits),
    guard: is.boolean,
    passThrough: is.listOf('regular expressions', pattern),
    dummyKeys: is.listOf('variable names', is.string),
  })
  // A mistyped RESPOOL_MODE is reported once here, and not by every test.
  modeOf(options)
}

/** The options of one test's cassette: the project's, with the test's own on top. */
export function cassetteOptionsFor(project: RunnerOptions, test: TestCassetteOptions): CassetteOptions {
  const { dir, guard, passThrough, dummyKeys, ...shared } = project
  const [masks, variables] = [
    { ...shared.masks, ...test.masks },
    { ...shared.variables, ...test.variables },
  ]
  const { failOn, ...options } = { ...shared, ...test, masks, variables }
  if (!passThrough) return options
  const capture = (url: URL) => test.capture?.(url) ?? (passesThrough(project, url) ? false : undefined)
  return { ...options, capture }
}

export function passesThrough({ passThrough = [] }: RunnerOptions, url: URL): boolean {
  // Unlike `test`, `search` keeps no position in a pattern with the `g` flag.
  return passThrough.some((pattern) => url.href.search(pattern) >= 0)
}

/**
 * SDK constructors insist on a key. An empty one counts as unset, since that is how CI withholds a secret.
 * An update gets a dummy only where that hides no real key.
 */
export function giveDummyKeys(options: RunnerOptions, mode: 'replay' | 'update' = 'replay'): void {
  const names = options.dummyKeys ?? KEY_VARIABLES
  if (mode === 'update') withdrawDummyKeys(options)
  for (const name of mode === 'update' ? missingKeys(names, testEnvironment()) : names)
    testEnvironment()[name] ||= DUMMY_KEY
}

/** A recording would send a dummy key for real, in place of credentials that the SDK finds elsewhere. */
export function withdrawDummyKeys({ dummyKeys }: RunnerOptions): void {
  for (const name of dummyKeys ?? KEY_VARIABLES)
    if (testEnvironment()[name] === DUMMY_KEY) delete testEnvironment()[name]
}
