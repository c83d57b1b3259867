import { createRequire } from 'node:module'
import type * as JsonSchema from '@cfworker/json-schema'
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { asObject, asString, isExactNumber, isObject, type Json, parseJson } from './values.ts'

/** A JSON Schema, or a Standard Schema such as Zod's, Valibot's or ArkType's. */
export type Schema = StandardSchemaV1 | object | boolean

export type Checked<T = unknown> = { value: T; problem?: undefined } | { problem: string }

const isStandard = (schema: Schema): schema is StandardSchemaV1 => '~standard' in Object(schema)

/** What a provider is sent for a schema. `null` for a Standard Schema that cannot say. */
export function jsonSchemaOf(schema: Schema): Json {
  if (!isStandard(schema)) return schema as Json
  const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>
  if (!jsonSchema) return null
  // Some providers reject `$schema`.
  const { $schema: _, ...converted } = jsonSchema.input({ target: 'draft-2020-12' })
  return converted as Json
}

/** Any value as JSON data, sharing nothing with the original. */
export function toJson(value: unknown): Json {
  const text = JSON.stringify(value, (_key, member) => (typeof member === 'bigint' ? parseJson(`${member}`) : member))
  return parseJson(text ?? 'null') ?? null
}

const MOST_ISSUES = 5
const listed = (issues: string[]) => ({ problem: issues.slice(0, MOST_ISSUES).join('; ') })
const issueAt = (path: string, message: string) => (path ? `${path}: ${message}` : message)

/** The value, as a copy that the caller may change, or what is wrong with it. Throws if the schema itself is broken. */
export async function validate(schema: Schema, data: Json): Promise<Checked> {
  const value = withBigInts(data)
  if (isStandard(schema)) {
    const result = await schema['~standard'].validate(value)
    if (!result.issues) return { value: result.value }
    const key = (step: PropertyKey | StandardSchemaV1.PathSegment) => String(typeof step === 'object' ? step.key : step)
    return listed(result.issues.map(({ path = [], message }) => issueAt(path.map(key).join('/'), message)))
  }
  const problem = schemaProblem(schema as Json, data)
  return problem === undefined ? { value } : { problem }
}

/** A copy in which an integer that a number would round is a `bigint`. */
function withBigInts(data: Json | undefined): unknown {
  if (Array.isArray(data)) return data.map(withBigInts)
  if (isObject(data)) return Object.fromEntries(Object.entries(data).map(([key, it]) => [key, withBigInts(it)]))
  if (!isExactNumber(data)) return data
  const digits = data.rawJSON
  return /^-?\d+$/.test(digits) && String(Number(digits)) !== digits ? BigInt(digits) : Number(digits)
}

/** What is wrong with a value by a JSON Schema, if anything is. Throws if the schema itself is broken. */
export function schemaProblem(schema: Json, data: Json): string | undefined {
  // Loaded on first use, and at once, because a miss is explained without waiting.
  const { Validator }: typeof JsonSchema = createRequire(import.meta.url)('@cfworker/json-schema')
  // The validator writes into the schema that it is given.
  const copy = standardised(JSON.parse(JSON.stringify(schema))) as JsonSchema.Schema
  const { valid, errors } = new Validator(copy, draftOf(schema)).validate(JSON.parse(JSON.stringify(data)))
  if (valid) return undefined
  // An error in a member also fails each of its parents, which says nothing new.
  const causes = errors.filter((it) => !errors.some((by) => by.instanceLocation.startsWith(`${it.instanceLocation}/`)))
  return listed(causes.map(({ instanceLocation, error }) => issueAt(instanceLocation.slice(2), error))).problem
}

const HOLDS_DATA = ['const', 'enum', 'default', 'examples']
const HOLDS_NAMES = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']

/** A schema as providers take it, in plain JSON Schema. Google's SDKs write types in upper case. */
function standardised(schema: Json | undefined): Json {
  if (Array.isArray(schema)) return schema.map(standardised)
  if (!isObject(schema)) return schema ?? null
  const lowerCase = (type: Json | undefined) => (typeof type === 'string' ? type.toLowerCase() : type)
  const members = Object.entries(schema).map(([key, value]) => {
    if (key === 'type') return [key, Array.isArray(value) ? value.map(lowerCase) : lowerCase(value)]
    if (HOLDS_DATA.includes(key)) return [key, value]
    if (!HOLDS_NAMES.includes(key) || !isObject(value)) return [key, standardised(value)]
    return [key, Object.fromEntries(Object.entries(value).map(([name, member]) => [name, standardised(member)]))]
  })
  return withNullable(Object.fromEntries(members))
}

/** `nullable` is OpenAPI's and not JSON Schema's, but SDKs write it and providers honour it. */
function withNullable(schema: Json): Json {
  if (!isObject(schema) || schema.nullable !== true) return schema
  const { type, enum: values, $ref, anyOf, allOf, oneOf } = schema
  if ($ref || anyOf || allOf || oneOf) return { anyOf: [{ type: 'null' }, schema] }
  return { ...schema, ...(type && { type: [type, 'null'].flat() }), ...(values && { enum: [values, null].flat() }) }
}

function draftOf(schema: Json): JsonSchema.SchemaDraft {
  const uri = asString(asObject(schema).$schema)
  if (uri.includes('draft-04')) return '4'
  if (/draft-0[67]/.test(uri)) return '7'
  return uri.includes('2019-09') ? '2019-09' : '2020-12'
}

/** The JSON in an answer. Models that have no JSON mode tend to put it in a code fence, or to think aloud first. */
export function jsonInAnswer(answer: string): Json | undefined {
  const parse = (text: string) => parseJson(text.trim().replace(/^```(?:json)?\s*\n([\s\S]*)```$/i, '$1'))
  const whole = parse(answer)
  // Some chat templates put the opening tag in the prompt, so only the closing one is looked for.
  return whole === undefined ? parse(answer.replace(/^[\s\S]*?<\/think(?:ing)?>/, '')) : whole
}

/** A model's answer as structured output. */
export async function structuredOutput(schema: Schema, answer: string): Promise<Checked<Json>> {
  const data = jsonInAnswer(answer)
  if (data === undefined) return { problem: 'The answer is not JSON, which the output schema asks for.' }
  const checked = await validate(schema, data)
  if (checked.problem === undefined) return { value: isStandard(schema) ? toJson(checked.value) : data }
  return { problem: `The answer does not match the output schema: ${checked.problem}` }
}
