import { createRequire } from 'node:module'
import type * as JsonSchema from '@cfworker/json-schema'
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { asObject, asString, isObject, type Json, parseJson } from './values.ts'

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
  // Validators and tools expect plain numbers, even where that rounds a huge one.
  const value = JSON.parse(JSON.stringify(data))
  if (isStandard(schema)) {
    const result = await schema['~standard'].validate(value)
    if (!result.issues) return { value: result.value }
    const key = (step: PropertyKey | StandardSchemaV1.PathSegment) => String(typeof step === 'object' ? step.key : step)
    return listed(result.issues.map(({ path = [], message }) => issueAt(path.map(key).join('/'), message)))
  }
  const problem = schemaProblem(schema as Json, data)
  return problem === undefined ? { value } : { problem }
}

/** What is wrong with a value by a JSON Schema, if anything is. Throws if the schema itself is broken. */
export function schemaProblem(schema: Json, data: Json): string | undefined {
  // Loaded on first use, and at once, because a miss is explained without waiting.
  const { Validator }: typeof JsonSchema = createRequire(import.meta.url)('@cfworker/json-schema')
  // The validator writes into the schema that it is given.
  const copy = JSON.parse(JSON.stringify(schema), (_key, member) => withNullable(member))
  const { valid, errors } = new Validator(copy, draftOf(schema)).validate(JSON.parse(JSON.stringify(data)))
  if (valid) return undefined
  // An error in a member also fails each of its parents, which says nothing new.
  const causes = errors.filter((it) => !errors.some((by) => by.instanceLocation.startsWith(`${it.instanceLocation}/`)))
  return listed(causes.map(({ instanceLocation, error }) => issueAt(instanceLocation.slice(2), error))).problem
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

/** A model's answer as structured output. Models that have no JSON mode tend to put it in a code fence. */
export async function structuredOutput(schema: Schema, answer: string): Promise<Checked<Json>> {
  const data = parseJson(answer.trim().replace(/^```(?:json)?\s*\n([\s\S]*)```$/i, '$1'))
  if (data === undefined) return { problem: 'The answer is not JSON, which the output schema asks for.' }
  const checked = await validate(schema, data)
  if (checked.problem === undefined) return { value: isStandard(schema) ? toJson(checked.value) : data }
  return { problem: `The answer does not match the output schema: ${checked.problem}` }
}
