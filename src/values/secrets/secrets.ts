import { unicodeEscape } from '../../core/text/printable.ts'
import { type Edit, editAt, type Finder, offsetsOf, offsetsOfValue } from '../edit/edits.ts'
import { rewriteText } from '../edit/rewrite.ts'
import { NUMBER, placeholder, SECRET } from '../placeholders.ts'
import { credentialsInEnvironment, isCredentialParameter } from './credentials.ts'
import { keysIn } from './key-patterns.ts'

const HIDDEN = placeholder(SECRET)

/** What people put together when a client insists on a key: `not-needed`, `YOUR_API_KEY`. */
const DUMMY_WORDS = new Set(
  `sk api key token test testing dummy fake mock example placeholder your here my no not needed required used unused
  none empty local lm studio change me respool openai anthropic`.split(/\s+/),
)

/** Dummies such as `test`, `ollama` or `placeholder` are words too, and scrubbing them would eat ordinary text. */
function couldBeReal(value: string): boolean {
  const words = value.toLowerCase().match(/[^\s<>_-]+/g) ?? []
  if (value.includes(HIDDEN) || words.every((word) => DUMMY_WORDS.has(word))) return false
  if (/^(?:[a-z]+|[A-Z][a-z]+|[A-Z]+)$/.test(value)) return value.length >= 14
  return value.length >= 8 || (value.length >= 6 && /\d/.test(value) && /[a-z]/i.test(value))
}

/** This much of a token tells it from ordinary text. */
const TELLING_LENGTH = 12

const jsonEscaped = (text: string) => JSON.stringify(text).slice(1, -1)

/** As JavaScript, Python and PHP write a string. */
const JSON_DIALECTS = [
  jsonEscaped,
  (text: string) => jsonEscaped(text).replace(/[^\0-\x7f]/g, unicodeEscape),
  (text: string) => jsonEscaped(text).replaceAll('/', '\\/'),
]

/** The secret values that one run knows of, and the search for them and for well-known key patterns. */
export class Secrets {
  readonly #values = new Set<string>()
  readonly #spellings = new Set<string>()
  readonly #tokens = new Set<string>()
  readonly #unread: (() => string[])[] = []

  get values(): ReadonlySet<string> {
    return this.#values
  }

  /** Takes a value for a secret, however short. */
  add(value: string): void {
    if (value === '' || this.#values.has(value)) return
    this.#values.add(value)
    const bytes = Buffer.from(value)
    const encoded = encodeURIComponent(value.toWellFormed())
    const spellings = [value, bytes.toString('latin1'), encoded, encoded.replaceAll('%20', '+')]
    if (value.length >= TELLING_LENGTH) spellings.push(bytes.toString('base64').replace(/=+$/, ''))
    // JSON is searched in its decoded strings, but not where it is quoted in the middle of prose.
    for (const encode of JSON_DIALECTS) {
      for (let level = 0, text = value; level < 3; level++) {
        text = level === 0 ? encode(text) : jsonEscaped(text)
        spellings.push(text)
      }
    }
    for (const spelling of spellings) this.#spellings.add(spelling)
    if (/^[\w+/=.-]+$/.test(value) && value.length > TELLING_LENGTH) this.#tokens.add(value)
  }

  /** Takes values that stood where a credential does, unless they are dummies. */
  learn(values: string[]): void {
    for (const value of values) if (couldBeReal(value.trim())) this.add(value.trim())
  }

  learnEnvironment(): void {
    this.learn(credentialsInEnvironment(process.env))
  }

  /** Puts off reading credentials until `catchUp`. A replay that goes well shows no text, and so never reads them. */
  learnLater(credentials: () => string[]): void {
    this.#unread.push(credentials)
  }

  /** Learns all that can be learnt. Call it before a text is written or shown. */
  catchUp(): void {
    for (const credentials of this.#unread.splice(0)) this.learn(credentials())
    this.learnEnvironment()
  }

  readonly find: Finder = (text, place) => {
    if (place === 'number') {
      return this.#values.has(text) ? [secretAt(0, text.length, placeholder(SECRET, NUMBER))] : []
    }
    const edits: Edit[] = []
    for (const spelling of this.#spellings) {
      // In a document, only a value that spans several of its strings is not found inside them.
      if (spelling.length > text.length || (place === 'json' && !spelling.includes('"'))) continue
      for (const at of offsetsOfValue(spelling, text)) edits.push(secretAt(at, spelling.length))
    }
    if (place === 'text') for (const token of this.#tokens) edits.push(...cutShort(token, text))
    if (place === 'text') for (const { start, end } of keysIn(text)) edits.push(secretAt(start, end - start))
    return edits
  }

  scrub(text: string): string {
    return rewriteText(text, this.find)
  }

  /** Also drops the login, and hides credential parameters whatever they hold. */
  scrubUrl(url: string): string {
    const hidden = url
      .replace(/^(\w+:\/\/)[^/?#]*@/, '$1')
      .replace(/([?&#])([^=?&#]+)=[^&#]*/g, (all, mark, name) =>
        isCredentialParameter(name) ? `${mark}${name}=${HIDDEN}` : all,
      )
    return this.scrub(hidden)
  }
}

/** The start that all the keys of one kind have, such as `sk-ant-api03-`. */
const PUBLIC_PREFIX = /^(?:[a-z]+\d{0,2}[-_./])+[a-z]*\d{0,2}$/

/** The start of a token where a text breaks off: in a cut stream, a clipped output, or a message that is sent again as it grows. */
function cutShort(token: string, text: string): Edit[] {
  return offsetsOf(token.slice(0, TELLING_LENGTH), text).flatMap((start) => {
    let length = TELLING_LENGTH
    while (length < token.length && text[start + length] === token[length]) length++
    const goesOnDifferently = /\w/.test(text[start + length] ?? '')
    return goesOnDifferently || PUBLIC_PREFIX.test(token.slice(0, length)) ? [] : [secretAt(start, length)]
  })
}

function secretAt(start: number, length: number, text = HIDDEN): Edit {
  return { ...editAt(start, length, () => text), secret: true }
}
