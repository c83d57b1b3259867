import type { ToolRecord } from '../cassette/exchange.ts'
import { RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json.ts'
import { LIMITS } from '../core/limits.ts'

const isPlain = (value: object) =>
  Array.isArray(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null

/** What harnesses pass beside the arguments: a signal, the call's id, the whole history. It is no part of the call. */
function isContext(value: unknown): boolean {
  if (typeof value === 'function') return true
  if (typeof value !== 'object' || value === null) return false
  return !isPlain(value) || ['toolCallId', 'abortSignal', 'signal', 'configurable'].some((key) => key in value)
}

export function storedArguments(name: string, args: unknown[]): Json[] {
  const own = args.filter((value, i) => i === 0 || !isContext(value))
  return storedValue(
    own.slice(0, own.findLastIndex((value) => value !== undefined) + 1),
    `An argument of the tool ${name}`,
  ) as Json[]
}

/** A copy as JSON. A value that would come back as something else is refused, since its replay would differ silently. */
export function storedValue(value: unknown, what: string): Json {
  const refuse = (problem: string) =>
    new RespoolError('usage', `${what} cannot be recorded: it ${problem}. Give it as JSON data.`)
  const check = (part: unknown, depth: number): void => {
    if (depth > LIMITS.depth - 10) throw refuse('is circular, or nested too deeply')
    if (['function', 'bigint', 'symbol'].includes(typeof part)) throw refuse(`holds a ${typeof part}`)
    if (typeof part === 'number' && !Number.isFinite(part)) throw refuse(`holds ${part}`)
    if (typeof part !== 'object' || part === null) return
    if (!isPlain(part)) throw refuse(`holds a ${part.constructor?.name ?? 'class instance'}`)
    for (const member of Object.values(part)) check(member, depth + 1)
  }
  check(value, 0)
  return JSON.parse(JSON.stringify(value))
}

export function storedError(thrown: unknown): NonNullable<ToolRecord['error']> {
  if (!(thrown instanceof Error)) return { name: 'Error', message: String(thrown) }
  const code = 'code' in thrown && typeof thrown.code === 'string' ? thrown.code : undefined
  return { name: thrown.name, message: thrown.message, ...(code !== undefined && { code }) }
}

const BUILT_IN_ERRORS = [TypeError, RangeError, SyntaxError, ReferenceError]

export function replayedOutcome({ result, error }: ToolRecord): unknown {
  if (!error) return result === undefined ? result : JSON.parse(JSON.stringify(result))
  const Kind = BUILT_IN_ERRORS.find((kind) => kind.name === error.name) ?? Error
  throw Object.assign(new Kind(error.message), error)
}
