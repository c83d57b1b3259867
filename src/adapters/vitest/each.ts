// Vitest's `test.each` gives a test no context, and so no fixtures. Ours gives it after the case's own arguments:
//
//   test.each([['a', 1]])('%s', (letter, number, { cassette }) => …)
//
// Such a test is declared through `test.for`, which does give a context. Any other goes to Vitest's own `each`.
import type { TestAPI } from 'vitest'
import { caseWidth, isSpread } from '../../runner/adapter/cases.ts'
import { takingFixtures } from '../../transport/private-api/vitest.ts'

type Declare<Args extends unknown[]> = {
  (name: string, fn: (...args: Args) => unknown, timeout?: number): void
  (name: string, options: object, fn: (...args: Args) => unknown): void
}
interface Each<Context> {
  each<Case extends unknown[] | [unknown]>(cases: readonly Case[]): Declare<[...Case, Context]>
  each<Case extends readonly unknown[]>(cases: readonly Case[]): Declare<[...Case, Context]>
  each<Case>(cases: readonly Case[]): Declare<[Case, Context]>
}
type Modified<Context> = Each<Context> & { [_ in 'concurrent' | 'only' | 'skip' | 'fails']: Modified<Context> }
type Conditional<Fixtures, Context> = {
  [Name in 'skipIf' | 'runIf']: (condition: unknown) => Modified<Context> & ReturnType<TestAPI<Fixtures>[Name]>
}

export type TestWithEach<Fixtures, Context> = Modified<Fixtures & Context> &
  Conditional<Fixtures, Fixtures & Context> &
  TestAPI<Fixtures>

type Callable = (...args: unknown[]) => unknown
type Tables = Record<'each' | 'for', (...table: unknown[]) => Callable>

/** The members that are a `test` themselves, and the methods that give one. */
const MODIFIERS: PropertyKey[] = ['concurrent', 'sequential', 'only', 'skip', 'todo', 'fails']
const DERIVATIONS: PropertyKey[] = ['extend', 'override', 'skipIf', 'runIf']

/** `test` with our `each`, as has every test that is derived from it. */
export function withContextInEach<Test extends object>(test: Test): Test {
  return new Proxy(test, {
    get(_, name) {
      if (name === 'each') return (...table: unknown[]) => eachWithContext(test as Tables, table)
      const member = Reflect.get(test, name) as Callable | undefined
      if (member && MODIFIERS.includes(name)) return withContextInEach(member)
      if (!member || !DERIVATIONS.includes(name)) return member
      return (...args: unknown[]) => withContextInEach(member.apply(test, args) as object)
    },
  })
}

function eachWithContext(test: Tables, table: unknown[]): Callable {
  const [cases] = table
  const width = caseWidth(cases)
  const argumentsOf = (item: unknown) =>
    isSpread(cases) ? Array.from({ length: width }, (_, i) => (item as [])[i]) : [item]
  return (name, ...rest) => {
    const body = rest.find((part): part is Callable => typeof part === 'function')
    const pattern = body && body.length > width ? lastPattern(body) : undefined
    if (!body || !pattern) return test.each(...table)(name, ...rest)
    const adapted = takingFixtures(pattern, (item, context) => body(...argumentsOf(item), context))
    return test.for(...table)(name, ...rest.map((part) => (part === body ? adapted : part)))
  }
}

/** The source of a function's last parameter, if that destructures an object. */
function lastPattern(handler: Callable): string | undefined {
  const parameters = /\(([^)]*)/.exec(String(handler))?.[1] ?? ''
  return /(\{(?:[^{}]|\{[^{}]*\})*\})[\s,]*$/.exec(parameters)?.[1]
}
