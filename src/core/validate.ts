// The one way to check what a caller passed. A rule says what it expects, in words that complete "must be …":
//
//   checkOptions('runAgent', { maxTurns: 0 }, { maxTurns: is.wholeNumber(1) })
//   // runAgent: the option "maxTurns" must be a whole number from 1.
import { RespoolError } from './errors.ts'
import { excerpt } from './text/printable.ts'

export interface Rule {
  /** Completes "must be …". */
  expected: string
  fits(value: unknown): boolean
  /** An option is optional unless this is set. */
  required?: boolean
}

export const rule = (expected: string, fits: Rule['fits']): Rule => ({ expected, fits })

export const required = (it: Rule): Rule => ({ ...it, required: true })

/** The rules that come up most. */
export const is = {
  string: rule('a string', (value) => typeof value === 'string'),
  name: rule('a string that is not empty', (value) => typeof value === 'string' && value !== ''),
  boolean: rule('true or false', (value) => typeof value === 'boolean'),
  function: rule('a function', (value) => typeof value === 'function'),
  object: rule('an object', (value) => typeof value === 'object' && value !== null && !Array.isArray(value)),
  positive: rule('a number above 0', (value) => typeof value === 'number' && value > 0),
  host: rule(
    'a host name with no scheme or path, such as llm.example.com or *.example.com:8443',
    (value) => typeof value === 'string' && /^(?!\*(?::|$))[\w*-]+(?:\.[\w*-]+)*(?::\d{1,5})?$/.test(value),
  ),
  wholeNumber: (least: number): Rule =>
    rule(`a whole number from ${least}`, (value) => Number.isInteger(value) && (value as number) >= least),
  oneOf: (values: readonly unknown[]): Rule => rule(`one of: ${values.join(', ')}`, (value) => values.includes(value)),
  /** `items` names them in the plural: "paths". */
  listOf: (items: string, { fits }: Rule): Rule =>
    rule(`a list of ${items}`, (value) => Array.isArray(value) && value.every(fits)),
  either: (...rules: Rule[]): Rule =>
    rule(rules.map((it) => it.expected).join(', or '), (value) => rules.some((it) => it.fits(value))),
}

/** `caller` is the function or command that was given `value`, and `what` names it: "the path". The value is never shown. */
export function checkValue(caller: string, what: string, value: unknown, { expected, fits }: Rule): void {
  if (!fits(value)) throw new RespoolError('usage', `${caller}: ${what} must be ${expected}.`)
}

/** Refuses an option that has no rule, since a mistyped one would otherwise do nothing. `undefined` counts as left out. */
export function checkOptions<T>(caller: string, options: T, rules: Record<keyof T & string, Rule>): void {
  checkValue(caller, 'the options', options, is.object)
  const unknown = Object.keys(options as object).find((name) => !Object.hasOwn(rules, name))
  if (unknown !== undefined) {
    const known = Object.keys(rules).join(', ')
    throw new RespoolError('usage', `${caller}: unknown option "${excerpt(unknown)}". The options are: ${known}.`)
  }
  for (const [name, it] of Object.entries<Rule>(rules)) {
    const value = (options as Record<string, unknown>)[name]
    if (value !== undefined || it.required) checkValue(caller, `the option "${name}"`, value, it)
  }
}
