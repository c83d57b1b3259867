// Wraps the function of each test that respool's `test` or `t.test` declares, to give it its async context and its cassette.
import type { TestContext } from 'node:test'
import { getCallSites } from 'node:util'
import { runInThisContext } from 'node:vm'
import type { TestCassetteOptions } from '../../runner/settings.ts'
import { followed } from './hooks.ts'

type Callable = (...args: never[]) => unknown
type Body = (t: TestContext, done?: (error?: unknown) => void) => unknown

interface Options {
  cassetteOptions?: TestCassetteOptions
  todo?: unknown
  expectFailure?: unknown
}

const MODIFIERS: PropertyKey[] = ['only', 'skip', 'todo', 'expectFailure']

/** `modifier` is the member of `test` that `declare` is, if it is one. */
export function withCassettes(declare: Callable, modifier?: PropertyKey): Callable {
  return new Proxy(declare, {
    get(_, name) {
      const member = Reflect.get(declare, name)
      return member && MODIFIERS.includes(name) ? withCassettes(member, name) : member
    },
    apply(_, self, args: unknown[]) {
      const options: Options = { ...args.find((arg) => typeof arg === 'object'), ...(modifier && { [modifier]: true }) }
      const adapted = args.map((arg) => (typeof arg === 'function' ? wrapped(arg as Body, options) : arg))
      // Node reports a test at the place that called it, which would be this file.
      const { scriptName, lineNumber = 1, columnNumber = 1 } = getCallSites(2, { sourceMap: false })[1] ?? {}
      const place = { filename: scriptName, lineOffset: lineNumber - 2, columnOffset: 0 }
      const call = runInThisContext(`(declare) =>\n${' '.repeat(columnNumber - 1)}declare()`, place)
      return call(declare.bind(self, ...(adapted as never[])))
    },
  })
}

function wrapped(body: Body, { cassetteOptions, todo, expectFailure }: Options): Body {
  const run = async (t: TestContext) => {
    const test = followed(t)
    Reflect.set(t, 'test', withCassettes(t.test))
    test.isExcused ||= Boolean(todo || expectFailure)
    if (cassetteOptions || namesCassette(String(body))) await test.takeCassette(cassetteOptions)
    if (body.length !== 2) return test.enter(() => body.call(t, t))
    return new Promise<void>((resolve, reject) => {
      const result = test.enter(() => body.call(t, t, (error) => (error ? reject(error) : resolve())))
      if (result instanceof Promise)
        result.then(() => reject(new Error('passed a callback but also returned a Promise')), reject)
    })
  }
  // A test with no title is named after its function.
  return Object.defineProperty(run, 'name', { value: body.name })
}

/**
 * Whether a function has `t.cassette`, `{ cassette } = t` or `({ cassette })`, whatever it calls its context.
 * The cassette must be open before the body runs, since the first model call may come before the first use.
 */
function namesCassette(source: string): boolean {
  const [, bare, first] = /^(?:async\s+)?([\w$]+)\s*=>|^[^(]*\(\s*([\w$]+|\{[^)]*)/.exec(source) ?? []
  if (first?.startsWith('{')) return /\bcassette\b/.test(first)
  const context = (bare ?? first)?.replaceAll('$', '\\$')
  if (!context) return false
  const member = `(?<![\\w$])${context}\\s*\\??\\.cassette\\b`
  return new RegExp(`${member}|\\bcassette\\b[^{}]*\\}\\s*=\\s*${context}(?![\\w$])`).test(source)
}
