import { inspect, types } from 'node:util'
import { RespoolError } from '../../core/errors.ts'
import { formatPath, isExactNumber, isObject, type Json, type JsonPath, own } from '../../core/json/values.ts'
import { plural } from '../../core/text/printable.ts'
import { checkOptions, checkValue, is, required, rule } from '../../core/validate.ts'
import type { Session } from '../../engine/session.ts'
import { modelCallsOf } from '../../report/calls/model-calls.ts'
import { lineQuoter, sessionIn, type Verdict } from './verdict.ts'

/** A tool's name, or its name with some of its arguments. */
export type ExpectedToolCall = string | { name: string; args?: unknown }

type Expected = Exclude<ExpectedToolCall, string>

interface MadeCall {
  name: string
  args: Json
}

/** How many calls a failure lists on each side of the place that matters. */
const AROUND = 20

const NAME = 'toHaveCalledTools'

export function calledTools(received: unknown, list: readonly ExpectedToolCall[]): Verdict {
  const session = sessionIn(received, NAME)
  const expected = checked(list)
  const made = toolCallsOf(session)
  // Taking the earliest call that fits leaves the most for those that follow.
  const found: number[] = []
  for (const wanted of expected) {
    const at = made.findIndex((call, i) => i > (found.at(-1) ?? -1) && fits(wanted, call))
    if (at < 0) break
    found.push(at)
  }
  const pass = found.length === expected.length

  const message = () => {
    const quote = lineQuoter(session)
    const marks = [...found.map(() => '✓'), '✗']
    const wanted = expected.map((it, i) => `  ${marks[i] ?? ' '} ${quote(shownExpected(it))}`)
    const headline = pass
      ? 'The agent called these tools in this order, and was expected not to:'
      : 'The agent was expected to call these tools in this order:'
    const why = pass ? [] : [whyMissing(expected[found.length] as Expected, made, found.at(-1), quote)]
    return [[headline, ...wanted].join('\n'), ...why, listed(made, found, quote)].join('\n\n')
  }
  return { pass, message }
}

function checked(list: readonly ExpectedToolCall[]): Expected[] {
  const calls = is.listOf("names or { name, args }, such as ['search']", is.either(is.name, is.object))
  checkValue(NAME, 'the argument', list, calls)
  if (list.length === 0) {
    const advice = 'For a run with no tool calls: expect((await cassette.report()).totals.tool_calls).toBe(0)'
    throw new RespoolError('usage', `${NAME}: every run fits an empty list. ${advice}`)
  }
  const expected = list.map((it) => (typeof it === 'string' ? { name: it } : it))
  for (const it of expected) checkOptions(NAME, it, { name: required(is.name), args: rule('any value', () => true) })
  return expected
}

/** Those of every conversation, in the order of the model calls. A provider runs its own tools before its reply ends. */
function toolCallsOf(session: Session): MadeCall[] {
  return modelCallsOf(session.actualExchanges).flatMap(({ reply }) => [
    ...(reply?.provider_calls ?? []),
    ...(reply?.tool_calls ?? []).map(({ name, arguments: args }) => ({ name, args })),
  ])
}

const fits = ({ name, args }: Expected, call: MadeCall) =>
  name === call.name && (args === undefined || !firstMisfit(args, call.args))

interface Misfit {
  path: JsonPath
  expected: unknown
  actual: Json | undefined
}

/** An object may have more members than are expected, at any depth. A list must have as many items. */
function firstMisfit(expected: unknown, actual: Json | undefined, path: JsonPath = []): Misfit | undefined {
  const unless = (holds: boolean) => (holds ? undefined : { path, expected, actual })
  const first = (members: [string | number, unknown][], of: (key: never) => Json | undefined) =>
    members
      .values()
      .map(([key, member]) => firstMisfit(member, of(key as never), [...path, key]))
      .find(Boolean)
  if (isAsymmetric(expected)) return unless(expected.asymmetricMatch(actual))
  if (types.isRegExp(expected)) return unless(typeof actual === 'string' && actual.search(expected) >= 0)
  if (typeof expected === 'bigint') return unless(JSON.stringify(actual) === String(expected))
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return unless(false)
    return first([...expected.entries()], (i: number) => actual[i])
  }
  // A date or a map has no members of its own, and so would fit any object.
  if (Object.prototype.toString.call(expected) !== '[object Object]') return unless(expected === actual)
  if (!isObject(actual) || isExactNumber(actual)) return unless(false)
  return first(Object.entries(expected as object), (key: string) => own(actual, key))
}

/** Such as `expect.any(Number)`, of Vitest or of Jest. */
interface AsymmetricMatcher {
  asymmetricMatch(actual: unknown): boolean
  toAsymmetricMatcher?(): string
  sample?: unknown
}

const isAsymmetric = (value: unknown): value is AsymmetricMatcher =>
  typeof (value as AsymmetricMatcher | undefined)?.asymmetricMatch === 'function'

function whyMissing(wanted: Expected, made: MadeCall[], after: number | undefined, quote: (text: string) => string) {
  const name = quote(wanted.name)
  const early = made.findLastIndex((call) => fits(wanted, call))
  if (early >= 0) return `${name} was called as number ${early + 1}, but not after number ${(after ?? 0) + 1}.`
  const isNamed = (call: MadeCall) => call.name === wanted.name
  const later = made.findIndex((call, i) => i > (after ?? -1) && isNamed(call))
  const nearest = later >= 0 ? later : made.findLastIndex(isNamed)
  if (nearest < 0) return `${name} was never called.`
  const { path, expected, actual } = firstMisfit(wanted.args, made[nearest]?.args) as Misfit
  // Under its key, since that may be all that marks a value as a secret.
  const shown = (value: unknown) => quote(written(path.length > 0 ? { [`${path.at(-1)}`]: value } : value))
  return [
    `${name} was called with other arguments. Number ${nearest + 1} differs at ${quote(formatPath(['args', ...path]))}:`,
    `  expected  ${shown(expected)}`,
    `  received  ${actual === undefined ? 'nothing' : shown(actual)}`,
  ].join('\n')
}

function listed(made: MadeCall[], found: number[], quote: (text: string) => string): string {
  if (made.length === 0) return 'It called no tools.'
  const middle = found.at(-1) ?? 0
  const from = Math.max(0, Math.min(middle - AROUND, made.length - 2 * AROUND))
  const lines = made.slice(from, from + 2 * AROUND).map(({ name, args }, i) => {
    const number = String(from + i + 1).padStart(String(made.length).length)
    return `  ${found.includes(from + i) ? '✓' : ' '} ${number}. ${quote(`${name} ${JSON.stringify(args)}`)}`
  })
  const left = (count: number) => (count > 0 ? [`    … ${count} more`] : [])
  const rest = made.length - from - lines.length
  return [`It made ${plural(made.length, 'tool call')}:`, ...left(from), ...lines, ...left(rest)].join('\n')
}

const shownExpected = ({ name, args }: Expected) => (args === undefined ? name : `${name} ${written(args)}`)

/** As JSON, so that it reads like the calls beside it, with matchers and patterns as they are written in code. */
function written(value: unknown): string {
  if (isAsymmetric(value)) {
    const { sample } = value
    if (sample === undefined) return String(value)
    return `${value}(${typeof sample === 'function' ? sample.name : written(sample)})`
  }
  if (Array.isArray(value)) return `[${value.map(written).join(',')}]`
  if (typeof value === 'string' || isExactNumber(value)) return JSON.stringify(value)
  if (Object.prototype.toString.call(value) !== '[object Object]') return inspect(value)
  return `{${Object.entries(value as object).map(([key, member]) => `${JSON.stringify(key)}:${written(member)}`)}}`
}
