// What is stored of a wrapped tool's call, and what the app gets back from it. core/json/tagged.ts spells the values.
//
// A harness passes its own context after the arguments, which is no part of the call. Other options beside it are:
//
//   called   exec('make clean', { signal, onOutput, cwd: 'sandbox' })
//   stored   ["make clean", { "cwd": "sandbox" }]
import type { ToolEntry } from '../cassette/log.ts'
import { isError, RespoolError } from '../core/errors.ts'
import {
  escapeTags,
  fromTagged,
  fromTaggedError,
  isPlainObject,
  NotData,
  toTagged,
  toTaggedError,
} from '../core/json/tagged.ts'
import { isObject, type Json } from '../core/json/values.ts'

/** The objects that harnesses pass to a tool: the keys that tell each one, and its other members that are the harness's. */
const HARNESS_OBJECTS = [
  // The AI SDK
  { marks: ['toolCallId', 'abortSignal'], others: ['messages'] },
  // The OpenAI Agents SDK
  { marks: ['toolCall'], others: ['resumeState', 'parentRunConfig'] },
  // LangChain and LangGraph
  {
    marks: ['configurable', 'recursionLimit'],
    others: ['callbacks', 'config', 'executionInfo', 'metadata', 'runId', 'runName', 'serverInfo', 'state', 'tags'],
  },
  // Version 1 of the MCP SDK
  { marks: ['sendNotification'], others: ['_meta', 'authInfo', 'requestId', 'requestInfo', 'sessionId'] },
]

/** A signal that is named or numbered is one for a process. */
const hasSignal = (object: Record<string, unknown>) =>
  'signal' in object && !['string', 'number'].includes(typeof object.signal)

/** The keys of an argument that belong to a harness. */
function harnessKeys(object: Record<string, unknown>): string[] {
  const kinds = HARNESS_OBJECTS.filter(({ marks }) => marks.some((key) => key in object))
  return [...(hasSignal(object) ? ['signal'] : []), ...kinds.flatMap(({ marks, others }) => [...marks, ...others])]
}

const without = (object: Record<string, unknown>, isDropped: (key: string, value: unknown) => boolean) =>
  Object.fromEntries(Object.entries(object).filter(([key, value]) => !isDropped(key, value)))

/** The first argument is the tool's input, so all of it counts but an abort signal. */
function storedInput(value: unknown): Json {
  return toTagged(isPlainObject(value) ? without(value, (_, member) => member instanceof AbortSignal) : value)
}

/** A later argument in a list of one, or an empty list if all of it is context. */
function storedOption(value: unknown): Json[] {
  if (!isPlainObject(value)) {
    try {
      return [toTagged(value)]
    } catch (error) {
      // A callback or an instance is context. One that is inside a list or a Map is a mistake.
      if (error instanceof NotData && error.path.length === 0 && !Array.isArray(value)) return []
      throw error
    }
  }
  const keys = harnessKeys(value)
  const options = without(value, (key, member) => keys.includes(key) || typeof member === 'function')
  const stored = toTagged(options, keys.length > 0 ? 'omit' : 'refuse')
  const isOnlyContext = Object.keys(value).length > Object.keys(options).length && isEmpty(stored)
  return isOnlyContext ? [] : [stored]
}

const isEmpty = (value: Json) => isObject(value) && Object.keys(value).length === 0
const isUndefined = (value: Json) => isObject(value) && '$undefined' in value && Object.keys(value).length === 1

/** For each list that `storedArguments` gave, the arguments that it was made from. */
const givenArguments = new WeakMap<Json[], unknown[]>()

export function storedArguments(name: string, args: unknown[]): Json[] {
  const all = orRefused(`An argument of the tool ${name}`, () => [
    storedInput(args[0]),
    ...args.slice(1).flatMap(storedOption),
  ])
  const stored = all.slice(0, all.findLastIndex((value) => !isUndefined(value)) + 1)
  givenArguments.set(stored, args)
  return stored
}

/** What to compare with an entry's arguments. Format 1 held only JSON, and left out the whole object around a signal. */
export function comparedArguments(entry: ToolEntry, stored: Json[]): Json[] {
  const given = entry.withoutOptions && givenArguments.get(stored)
  if (!given) return stored
  const isContext = (value: unknown) =>
    isPlainObject(value)
      ? hasSignal(value) || ['toolCallId', 'abortSignal', 'configurable'].some((key) => key in value)
      : storedOption(value).length === 0
  const own = given.filter((value, i) => i === 0 || !isContext(value))
  const args = own.slice(0, own.findLastIndex((value) => value !== undefined) + 1)
  const text = JSON.stringify(args, (_, value) => (typeof value === 'bigint' ? toTagged(value) : value))
  return escapeTags(JSON.parse(text)) as Json[]
}

export function storedResult(name: string, result: unknown): Json {
  return orRefused(`The result of the tool ${name}`, () => toTagged(result))
}

/** A value that would come back as something else is refused, since its replay would differ silently. */
function orRefused<T>(what: string, store: () => T): T {
  try {
    return store()
  } catch (error) {
    if (!(error instanceof NotData)) throw error
    throw new RespoolError('usage', `${what} cannot be recorded: it ${error.message}. Give it as plain data.`)
  }
}

export function storedError(thrown: unknown): NonNullable<ToolEntry['error']> {
  if (isError(thrown)) return toTaggedError(thrown)
  const error = { name: 'Error', message: typeof thrown === 'string' ? thrown : 'A value that is no error was thrown.' }
  try {
    return { ...error, thrown: toTagged(thrown, 'omit') }
  } catch {
    return { ...error, message: String(thrown) }
  }
}

/** What the call gave or threw. This itself throws, at once, only for an entry that was edited wrongly. */
export function replayedOutcome({ result, error, unfinished }: ToolEntry): Promise<unknown> {
  if (unfinished) return new Promise(() => {})
  if (error) return Promise.reject(error.thrown === undefined ? fromTaggedError(error) : fromTagged(error.thrown))
  return Promise.resolve(result === undefined ? result : fromTagged(result))
}
