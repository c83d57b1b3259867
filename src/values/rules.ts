// The rules that a cassette keeps, so that every command knows them and a reviewer sees them.
import { isObject, type Json } from '../core/json/values.ts'

/** For each name, regular expressions as JavaScript writes them: `/\d+ms/i`. */
export type StoredPatterns = Record<string, string[]>

/** A place at which `respool learn` saw a token differ between runs. */
export type LearntRule = {
  /** Its one group is the token, and the rest is what stands around that: `/took ([0-9]+) ms/`. */
  pattern: string
  /** The member of a JSON object that it must be in. */
  key?: string
  /** Its values map one to one, and follow the run into replies. */
  id?: boolean
}

export type Rules = {
  masks?: StoredPatterns
  /** Each distinct match of these is a variable. */
  variables?: StoredPatterns
  learnt?: Record<string, LearntRule>
  /** Body paths, query parameters as `?name`, and headers as `header:name`. */
  ignore?: string[]
  /** The hosts and paths that the user has marked as side traffic. */
  sideTraffic?: string[]
}

/** Throws if the text is no regular expression. The result finds every match. */
export function parsePattern(text: string): RegExp {
  const [, source, flags = ''] = /^\/(.+)\/([imsuv]*)$/s.exec(text) ?? []
  if (source === undefined) throw new SyntaxError('it must be written between slashes, as /\\d+ms/ is')
  return new RegExp(source, `${flags}g`)
}

/** A learnt pattern, cut at its group. Throws if it has none. */
export function partsOfLearnt(pattern: string): { before: string; token: string; after: string } {
  const { source } = parsePattern(pattern)
  const open: number[] = []
  for (const { 0: mark, index } of source.matchAll(/\\.|\[(?:\\.|[^\]])*\]|[()]/g)) {
    if (mark === '(') open.push(index)
    const start = mark === ')' ? open.pop() : undefined
    if (start === undefined || open.length > 0 || source[start + 1] === '?') continue
    return { before: source.slice(0, start), token: source.slice(start + 1, index), after: source.slice(index + 1) }
  }
  throw new SyntaxError('it must have the value in a group, as /took (\\d+) ms/ has')
}

/** A pattern with no class or repetition, such as `/ada@example\.com/`, spells out the text that it hides. */
export const spellsItsText = ({ source }: RegExp): boolean =>
  !/[[*+?{.]|\\[dwsp]/i.test(source.replace(/\\[^\w]|\(\?[:<=!]+/g, ''))

export const formatPattern = ({ source, flags }: RegExp): string => `/${source}/${flags.replace(/[dgy]/g, '')}`

/** Named patterns: those that this run declares, and under other names those that the cassette has. */
export class PatternSet {
  readonly #patterns: Map<string, RegExp[]>
  readonly #declared = new Set<string>()

  constructor(stored: StoredPatterns = {}) {
    this.#patterns = new Map(Object.entries(stored).map(([name, patterns]) => [name, patterns.map(parsePattern)]))
  }

  get byName(): ReadonlyMap<string, RegExp[]> {
    return this.#patterns
  }

  /** The patterns that this run declares under a name all apply. They replace those that the cassette has under it. */
  add(name: string, pattern: RegExp): void {
    const regex = parsePattern(formatPattern(pattern))
    const earlier = (this.#declared.has(name) && this.#patterns.get(name)) || []
    this.#declared.add(name)
    this.#patterns.set(name, [...earlier.filter((it) => String(it) !== String(regex)), regex])
  }

  /** What the cassette keeps. A pattern that would give away a secret, or the text that it hides, is left out. */
  toStore(holdsSecret: (text: string) => boolean): StoredPatterns {
    const all = [...this.#patterns].map(([name, patterns]) => {
      const safe = patterns.filter((it) => !spellsItsText(it) && !holdsSecret(it.source.replace(/\\(?=\W)/g, '')))
      return [name, safe.map(formatPattern)] as const
    })
    return Object.fromEntries(all.filter(([, patterns]) => patterns.length > 0))
  }
}

/** Stands in a stored request for a value that is not compared. */
const IGNORED = '{{ignored}}'

/** The parts of a request that the `ignore` option names: `a.b`, `a[0].b`, `*` for any one step, `**` for any number. */
export class Ignored {
  readonly paths: string[]
  readonly parameters: string[]
  /** A body without those parts, for comparing. */
  readonly removed: (body: Json) => Json
  /** A body with a mark in place of each, for storing. */
  readonly blanked: (body: Json) => Json

  constructor(paths: readonly string[]) {
    this.paths = [...new Set(paths)]
    this.parameters = this.paths.filter((path) => path.startsWith('?')).map((path) => path.slice(1))
    const patterns = this.paths
      .filter((path) => !/^(?:\?|header:)/.test(path))
      .map((path) => path.replace(/\[(\d+|\*)\]/g, '.$1').split('.'))
    this.removed = replacer(patterns, undefined)
    this.blanked = replacer(patterns, IGNORED)
  }

  otherHeaders(headers: Record<string, string>): Record<string, string> {
    if (this.paths.length === 0) return headers
    return Object.fromEntries(Object.entries(headers).filter(([name]) => !this.paths.includes(`header:${name}`)))
  }

  blankedUrl(url: string): string {
    if (this.parameters.length === 0) return url
    return url.replace(/([?&])([^=&#]+)=[^&#]*/g, (all, mark, name) => {
      const [decoded = ''] = new URLSearchParams(name).keys()
      return this.parameters.includes(decoded) ? `${mark}${name}=${IGNORED}` : all
    })
  }
}

/** What is unchanged is given back itself, and history that requests share is walked once, so that it stays shared. */
function replacer(roots: string[][], replacement: Json | undefined): (body: Json) => Json {
  const done = new WeakMap<object, { patterns: string; result: Json }>()

  function replace(value: Json, patterns: string[][]): Json {
    if (patterns.length === 0 || !(isObject(value) || Array.isArray(value))) return value
    const key = patterns.join('\0')
    const earlier = done.get(value)
    if (earlier?.patterns === key) return earlier.result
    let changed = false
    const members = Object.entries(value).flatMap(([name, member = null]) => {
      const below = patterns.flatMap((pattern) => after(pattern, name))
      const fresh = below.some((rest) => rest.length === 0) ? replacement : replace(member, below)
      changed ||= fresh !== member
      return fresh === undefined ? [] : [[name, fresh] as const]
    })
    const copy = () => (Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members))
    const result = changed ? copy() : value
    done.set(value, { patterns: key, result })
    return result
  }

  return (body) => replace(body, roots)
}

/** What is left of a pattern once it has taken the step `key`. */
function after(pattern: string[], key: string): string[][] {
  const [step, ...rest] = pattern
  if (step === '**') return [pattern, ...(rest.length > 0 ? after(rest, key) : [[]])]
  return step === '*' || step === key ? [rest] : []
}
