// Vitest's `test.each` gives a test no context, and so no fixtures. Ours gives it after the case's own arguments.
import type { TestAPI } from 'vitest'

type Callable = (this: unknown, ...args: unknown[]) => unknown
type Table = (this: unknown, ...table: unknown[]) => Callable
interface Chain {
  each: Table
  for: Table
  extend: Callable
  /** What `test.concurrent`, `test.skip` and the like copy their methods from. */
  fn: object
}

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

/** Changes `test` in place, and every test that is extended from it. */
export function withContextInEach<Test>(test: Test): Test {
  const chain = test as Chain
  const { each, extend } = chain
  const methods: Pick<Chain, 'each' | 'extend'> = {
    extend(...args) {
      return withContextInEach(extend.apply(this, args))
    },
    each(...table) {
      return (name, ...rest) => {
        const handler = rest.find((part): part is Callable => typeof part === 'function')
        const spread = Array.isArray(table[0]) && table[0].every(Array.isArray)
        const width = spread ? Math.max(0, ...(table[0] as unknown[][]).map((row) => row.length)) : 1
        const pattern = handler && handler.length > width ? lastPattern(handler) : undefined
        if (!handler || !pattern) return each.apply(this, table)(name, ...rest)
        const adapted = (item: unknown, context: unknown) =>
          handler(...Array.from({ length: width }, (_, i) => (spread ? (item as unknown[])[i] : item)), context)
        // Vitest finds the fixtures that a test uses by reading its parameters.
        adapted.toString = () => `(item, ${pattern}) => {}`
        return chain.for.apply(this, table)(name, ...rest.map((part) => (part === handler ? adapted : part)))
      }
    },
  }
  Object.assign(chain.fn, methods)
  return Object.assign(chain, methods) as Test
}

/** The source of a function's last parameter, if that destructures an object. */
function lastPattern(handler: Callable): string | undefined {
  const parameters = /\(([^)]*)/.exec(String(handler))?.[1] ?? ''
  return /(\{(?:[^{}]|\{[^{}]*\})*\})[\s,]*$/.exec(parameters)?.[1]
}
