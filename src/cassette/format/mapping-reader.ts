import { invalidFile, type RespoolError } from '../../core/errors.ts'
import { lineAt } from '../../core/files.ts'
import { isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import { FormatError } from './errors.ts'
import type { YamlFile } from './yaml/read.ts'

interface Kinds {
  text: string
  count: number
  flag: boolean
  list: Json[]
  mapping: JsonObject
  value: Json
}

const KINDS: Record<keyof Kinds, [description: string, fits: (value: Json) => boolean]> = {
  text: ['text', (value) => typeof value === 'string'],
  count: ['a whole number', (value) => Number.isInteger(value) && (value as number) >= 0],
  flag: ['true or false', (value) => typeof value === 'boolean'],
  list: ['a list', Array.isArray],
  mapping: ['a mapping', isObject],
  value: ['a value', () => true],
}

interface Source {
  path: string
  text: string
  yaml: YamlFile
  /** The last position whose line was counted, so that reading the file in order counts each line once. */
  counted: { offset: number; line: number }
}

/** One mapping of a cassette, whose members are checked as they are read. Errors name the file and the line. */
export class MappingReader {
  readonly #members: JsonObject
  readonly #source: Source

  private constructor(members: JsonObject, source: Source) {
    this.#members = members
    this.#source = source
  }

  static of(members: JsonObject, source: Omit<Source, 'counted'>): MappingReader {
    return new MappingReader(members, { ...source, counted: { offset: 0, line: 1 } })
  }

  has(key: string): boolean {
    return this.#members[key] !== undefined
  }

  keys(): string[] {
    return Object.keys(this.#members)
  }

  optional<K extends keyof Kinds>(key: string, kind: K): Kinds[K] | undefined {
    const value = this.#members[key]
    const [description, fits] = KINDS[kind]
    if (value === undefined || fits(value)) return value as Kinds[K] | undefined
    throw this.invalid(`"${key}" must be ${description}.`, key)
  }

  required<K extends keyof Kinds>(key: string, kind: K): Kinds[K] {
    const value = this.optional(key, kind)
    if (value === undefined) throw this.invalid(`"${key}" is missing.`)
    return value
  }

  mapping(key: string): MappingReader {
    return new MappingReader(this.required(key, 'mapping'), this.#source)
  }

  mappings(key: string, isRequired = false): MappingReader[] {
    return ((isRequired ? this.required(key, 'list') : this.optional(key, 'list')) ?? []).map((item) => {
      if (isObject(item)) return new MappingReader(item, this.#source)
      throw this.invalid(`each item of "${key}" must be a mapping.`, key)
    })
  }

  /** A mapping of texts. A formatter may have taken the quotes off a number. */
  texts(key: string): Record<string, string> {
    const entries = Object.entries(this.optional(key, 'mapping') ?? {})
    if (entries.some(([, value]) => typeof value === 'object'))
      throw this.invalid(`each value in "${key}" must be text.`, key)
    return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]))
  }

  textList(key: string): string[] {
    const items = this.required(key, 'list')
    if (items.some((item) => typeof item === 'object')) throw this.invalid(`each item of "${key}" must be text.`, key)
    return items.map(String)
  }

  /** Runs `read`, and reports a `FormatError` from it at the line of `key`. */
  within<T>(key: string, read: () => T): T {
    try {
      return read()
    } catch (error) {
      if (!(error instanceof FormatError)) throw error
      throw this.invalid(error.message, key, error.row === undefined ? 0 : error.row + 1)
    }
  }

  /** The line of this mapping, or of one of its keys. */
  line(key?: string): number {
    const { text, yaml, counted } = this.#source
    const offset = yaml.offsetOf(this.#members, key) ?? 0
    if (offset < counted.offset) Object.assign(counted, { offset: 0, line: 1 })
    counted.line += lineAt(text.slice(counted.offset, offset), offset) - 1
    counted.offset = offset
    return counted.line
  }

  invalid(problem: string, key?: string, linesBelow = 0): RespoolError {
    return invalidFile(this.#source.path, problem, this.line(key) + linesBelow)
  }
}
