import { invalidFile } from '../errors.ts'
import { lineAt, rejectConflict } from '../files.ts'
import { excerpt } from '../text/printable.ts'
import { syntaxErrorOffset } from './syntax.ts'
import { isObject, type Json, type JsonPath, parseJson } from './values.ts'

/** The value in a JSON file, or an error that says where and how the file is broken. */
export function parseJsonFile(text: string, path: string, remedy: string): Json {
  if (text.trim() === '') throw invalidFile(path, `the file is empty. ${remedy}`)
  rejectConflict(text, path)
  const value = parseJson(text)
  if (value !== undefined) return value
  const end = text.trimEnd().length
  const at = syntaxErrorOffset(text.slice(0, end))
  if (at >= end) throw invalidFile(path, `the JSON stops short, so the file was cut off. ${remedy}`, lineAt(text, end))
  throw invalidFile(path, `this is not JSON, at "${excerpt(text.slice(at), 24)}". ${remedy}`, lineAt(text, at))
}

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g

/** The line on which the value at `path` starts in valid JSON text, if it is there. */
export function lineOfPath(text: string, path: JsonPath): number | undefined {
  const here: JsonPath = []
  let previous = ''
  for (const { 0: token, index } of text.matchAll(TOKENS)) {
    const last = here.at(-1)
    if (token === '}' || token === ']') here.pop()
    else if (token === ',' && typeof last === 'number') here[here.length - 1] = last + 1
    else if (token !== ',' && token !== ':') {
      if (typeof last === 'string' && previous !== ':') here[here.length - 1] = JSON.parse(token)
      else if (here.length === path.length && here.every((step, i) => step === path[i])) return lineAt(text, index)
      else if (token === '{' || token === '[') here.push(token === '{' ? '' : 0)
    }
    previous = token
  }
  return undefined
}

/** A path as code would spell it: `edits[0].path`. */
export function formatPath(path: JsonPath): string {
  const spell = (step: string | number) =>
    typeof step === 'string' && /^[A-Za-z_$][\w$]*$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`
  return path.map(spell).join('').replace(/^\./, '')
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0)

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, member) =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => compareText(a, b))) : member,
  )
}
