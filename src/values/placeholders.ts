import { type Edit, editAt, type Finder } from './edit/edits.ts'

/**
 * `{{name}}` or `{{name:form}}` in a cassette. Text that really says that is stored with one more `!` before the name.
 * The placeholder of a JSON number is a JSON string, so its quotes are part of it.
 */
export interface Placeholder {
  start: number
  end: number
  /** As written, without quotes. */
  source: string
  name: string
  form: string | undefined
  escaped: boolean
}

export const SECRET = 'secret'
export const MASK = 'mask'
export const NUMBER = 'number'
export const NAME = /^[\w.-]+$/

const PLACEHOLDER = /\{\{(!*)([\w.-]+)(?::([\w ,./()年月日-]+))?\}\}/g
/** These are placeholders in every cassette. Any other name is one only where the cassette's `variables` list it. */
const BUILT_IN = /^(?:root|home|tmp\d*|today\d*|secret|mask)$/

export function placeholder(name: string, form?: string): string {
  const text = `{{${name}${form === undefined ? '' : `:${form}`}}}`
  return form === NUMBER ? `"${text}"` : text
}

/** Only built-in and `declared` names count, so that the `{{name}}` of a template language is ordinary text. */
export function placeholdersIn(text: string, declared: (name: string) => boolean): Placeholder[] {
  if (!text.includes('{{')) return []
  const found: Placeholder[] = []
  for (const { 0: source, 1: bangs, 2: name = '', 3: form, index } of text.matchAll(PLACEHOLDER)) {
    if (!BUILT_IN.test(name) && !declared(name)) continue
    const escaped = bangs !== ''
    let [start, end] = [index, index + source.length]
    const quote = form === NUMBER && !escaped ? /^\\*"/.exec(text.slice(end, end + 16))?.[0] : undefined
    if (quote && text.endsWith(quote, start)) [start, end] = [start - quote.length, end + quote.length]
    found.push({ start, end, source, name, form, escaped })
  }
  return found
}

export function replacing({ start, end }: Placeholder, text: string): Edit {
  return editAt(start, end - start, () => text)
}

const UNNUMBERED = /^(?:secret(?=\.)|(?:time|unix(?:_[mun]s)?|expiry)(?=\d+$))/

export const unescaped = ({ source }: Placeholder): string => source.replace('!', '')

/**
 * Turns stored text into what people and Reports see. Text that only looks like a placeholder gets its own spelling back,
 * a secret loses its name, which depends on how the recording machine was set up, and a time loses its number, which
 * depends on how fast the run was.
 */
export function forReaders(listed: (name: string) => boolean): Finder {
  const shown = (found: Placeholder) => {
    if (found.escaped) return unescaped(found)
    const [series] = UNNUMBERED.exec(found.name) ?? []
    return series && `{{${series}${found.form === NUMBER ? `:${NUMBER}` : ''}}}`
  }
  return (text, place) =>
    (place === 'json' ? [] : placeholdersIn(text, listed)).flatMap((found) => {
      const [fresh, quote] = [shown(found), (found.end - found.start - found.source.length) / 2]
      return fresh === undefined ? [] : editAt(found.start + quote, found.source.length, () => fresh)
    })
}
