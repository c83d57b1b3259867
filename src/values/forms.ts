// The other spellings of a value. A placeholder's form names the steps from the value to its spelling:
// `{{tmp1:name lower}}` is `repo-xq3zr9` when the folder is `/tmp/repo-Xq3Zr9`.
import { unicodeEscape } from '../core/text/printable.ts'

const jsonEscaped = (text: string) => JSON.stringify(text).slice(1, -1)
const percentEncoded = (text: string) => encodeURIComponent(text.toWellFormed())

/** Steps that carry a value through a URL or a quoted string. Whether one was needed depends on the value's characters. */
const ENCODINGS: Record<string, (text: string) => string> = {
  number: (text) => text,
  url: percentEncoded,
  uri: (text) => encodeURI(text.toWellFormed()),
  plus: (text) => percentEncoded(text).replaceAll('%20', '+'),
  latin1: (text) => Buffer.from(text).toString('latin1'),
  // As JavaScript, Python and PHP write a JSON string.
  escaped: jsonEscaped,
  ascii: (text) => jsonEscaped(text).replace(/[^\0-\x7f]/g, unicodeEscape),
  slashes: (text) => jsonEscaped(text).replaceAll('/', '\\/'),
}

/** Steps that make another text of a value. `first` takes a count, as in `first14`. */
const DERIVATIONS: Record<string, (text: string, count: number) => string> = {
  name: (path) => path.replace(/^.*[\\/]/, ''),
  lower: (text) => text.toLowerCase(),
  dashes: (path) => path.replace(/[\\/:]/g, '-'),
  slash: (path) => path.replace(/\/?$/, '/'),
  base64: (text) => Buffer.from(text).toString('base64').replace(/=+$/, ''),
  digits: (uuid) => uuid.replaceAll('-', ''),
  first: (text, count) => text.slice(0, count),
}

const stepsOf = (form: string | undefined) => form?.split(' ') ?? []
const withoutCount = (step: string) => step.replace(/^first\d+$/, 'first')

export function inForm(value: string, form: string | undefined): string {
  return stepsOf(form).reduce((text, step) => {
    const name = withoutCount(step)
    const table = Object.hasOwn(ENCODINGS, name) ? ENCODINGS : DERIVATIONS
    return Object.hasOwn(table, name) ? (table[name]?.(text, Number(step.slice(name.length))) as string) : text
  }, value)
}

/** A form without its encodings. Two spellings can stand for each other when this is equal. */
export function derivationOf(form: string | undefined): string {
  return stepsOf(form)
    .filter((step) => !Object.hasOwn(ENCODINGS, step))
    .map(withoutCount)
    .join(' ')
}

/** The distinct spellings of a value in these forms and in none, each with the first form that gives it. */
export function spellingsIn(value: string, forms: readonly string[]): Map<string, string | undefined> {
  const spellings = new Map<string, string | undefined>([[value, undefined]])
  for (const form of forms) {
    const spelling = inForm(value, form)
    if (!spellings.has(spelling)) spellings.set(spelling, form)
  }
  return spellings
}
