import type { ToolEntry } from '../cassette/log.ts'
import { RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json/values.ts'
import { LIMITS } from '../core/limits.ts'

const isPlain = (value: object) =>
  Array.isArray(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null

const DATA_CLASSES = [Date, URL, RegExp, Map, Set, ArrayBuffer, Uint8Array]

/** What harnesses pass beside the arguments: a signal, the call's id, the whole history. It is no part of the call. */
function isContext(value: unknown): boolean {
  if (typeof value === 'function') return true
  if (typeof value !== 'object' || value === null) return false
  if (!isPlain(value)) return !DATA_CLASSES.some((kind) => value instanceof kind)
  // A signal that is named or numbered is one for a process.
  if ('signal' in value && !['string', 'number'].includes(typeof value.signal)) return true
  return ['toolCallId', 'abortSignal', 'configurable'].some((key) => key in value)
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

/** A harness may pass more than the message on to the model: a failed command's `stdout` and `code`, say. */
export function storedError(thrown: unknown): NonNullable<ToolEntry['error']> {
  if (thrown instanceof Error) {
    const members = Object.entries(thrown).filter(([key, value]) => !VARYING.includes(key) && isScalar(value))
    const { name, message, code } = thrown as NodeJS.ErrnoException
    return { name, message, ...(typeof code === 'string' && { code }), ...Object.fromEntries(members) }
  }
  const error = { name: 'Error', message: typeof thrown === 'string' ? thrown : 'A value that is no error was thrown.' }
  try {
    return { ...error, thrown: storedValue(thrown, 'What was thrown') }
  } catch {
    return { ...error, message: String(thrown) }
  }
}

/** Members of an error that differ in every run. */
const VARYING = ['stack', 'pid']
const isScalar = (value: unknown) =>
  value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value)

const BUILT_IN_ERRORS = [TypeError, RangeError, SyntaxError, ReferenceError]
const copyOf = (value: Json | undefined): unknown => (value === undefined ? value : JSON.parse(JSON.stringify(value)))

export async function replayedOutcome({ result, error, unfinished }: ToolEntry): Promise<unknown> {
  if (unfinished) return new Promise(() => {})
  if (!error) return copyOf(result)
  const { name, message, thrown, ...members } = error
  if (thrown !== undefined) throw copyOf(thrown)
  const Kind = BUILT_IN_ERRORS.find((kind) => kind.name === name) ?? Error
  throw Object.assign(new Kind(message), name !== Kind.name && { name }, members)
}
