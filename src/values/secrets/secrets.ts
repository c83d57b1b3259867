// The secret values that one run knows of, and the search for them and for well-known key forms.
import { type Edit, editAt, type Finder, offsetsOf, offsetsOfValue } from '../edit/edits.ts'
import { jsonRewriter, rewriteText } from '../edit/rewrite.ts'
import { spellingsIn } from '../forms.ts'
import { NUMBER, placeholder, SECRET } from '../placeholders.ts'
import { credentialsInEnvironment, credentialsInHeaders, isCredentialParameter } from './credentials.ts'
import { keysIn } from './key-patterns.ts'
import { claimsOf } from './stand-ins.ts'

const HIDDEN = placeholder(SECRET)

/** A secret in a text. Its own replacement is a bare `{{secret}}`, which is right for a message. */
export interface SecretEdit extends Edit {
  value: string
  /** How the text spells it: see forms.ts. */
  form: string | undefined
}

/** What people put together when a client insists on a key: `not-needed`, `YOUR_API_KEY`. */
const DUMMY_WORDS = new Set(
  `sk api key token test testing dummy fake mock example placeholder your here my no not needed required used unused
  none empty local lm studio change me respool openai anthropic undefined null`.split(/\s+/),
)

/** Dummies such as `test`, `ollama` or `placeholder` are words too, and hiding them would eat ordinary text. */
export function isDummy(value: string): boolean {
  const words = value.toLowerCase().match(/[^\s<>_-]+/g) ?? []
  if (value.includes(`{{${SECRET}`) || words.every((word) => DUMMY_WORDS.has(word))) return true
  if (/^(?:[a-z]+|[A-Z][a-z]+|[A-Z]+)$/.test(value)) return value.length < 14
  return value.length < 8 && !(value.length >= 6 && /\d/.test(value) && /[a-z]/i.test(value))
}

/** This much of a token tells it from ordinary text. */
const TELLING_LENGTH = 12

/** JSON is searched in its decoded strings, but not where it is quoted in the middle of prose, up to three levels deep. */
const QUOTED = ['escaped', 'ascii', 'slashes'].flatMap((first) => [
  first,
  `${first} escaped`,
  `${first} escaped escaped`,
])
const FORMS = ['latin1', 'url', 'plus', ...QUOTED]

/** A source from the environment or from `cassette.secret` is the surest to be there in another run. */
type Source = { name: string; isLasting: boolean }

export class Secrets {
  readonly #sources = new Map<string, Source | undefined>()
  readonly #bySource = new Map<string, string>()
  readonly #spellings = new Map<string, Pick<SecretEdit, 'value' | 'form'>>()
  readonly #tokens = new Set<string>()
  /** The claims of the known JWTs, and whether a request has held each. */
  readonly #claims = new Map<string, boolean>()
  readonly #unread: (() => void)[] = []
  #declarations = 0

  /** Grows with every secret that becomes known. */
  get count(): number {
    return this.#sources.size
  }

  /** The user's word makes a value a secret, however short. An unset one keeps its number, for the runs that have it. */
  declare(value: string, name?: string): void {
    if (this.#sources.get(value)?.name.startsWith('declared')) return
    const source = name ?? `declared${++this.#declarations}`
    if (value !== '') this.#add(value, { name: source, isLasting: true })
  }

  /** Takes values that stood where a credential does, unless they are dummies. */
  learn(values: string[], source?: Source): void {
    for (const value of values) if (!isDummy(value.trim())) this.#add(value.trim(), source)
  }

  /** The credentials that the app sends are named after their headers. */
  learnRequestHeaders(headers: Iterable<[string, string]>): void {
    for (const [name, value] of headers) {
      this.learn(credentialsInHeaders([[name, value]]), { name: name.toLowerCase(), isLasting: false })
    }
  }

  learnEnvironment(): void {
    for (const [name, whole = ''] of Object.entries(process.env)) {
      for (const [i, value] of credentialsInEnvironment({ [name]: whole }).entries()) {
        this.learn([value], { name: value === whole ? name : `${name}.part${i + 1}`, isLasting: true })
      }
    }
  }

  /** Puts off some learning until `catchUp`. A replay that goes well shows no text, and so never needs it. */
  later(learn: () => void): void {
    this.#unread.push(learn)
  }

  /** Learns all that can be learnt. Call it before a text is written or shown. */
  catchUp(): void {
    for (const learn of this.#unread.splice(0)) learn()
    this.learnEnvironment()
  }

  /** Where a secret came from, as a part of a placeholder's name. */
  sourceOf(value: string): string | undefined {
    return this.#sources.get(value)?.name
  }

  /** This run's secret from that source. */
  valueFrom(source: string): string | undefined {
    return this.#bySource.get(source)
  }

  /** Notes which claims of the known JWTs a request holds, since the app may have read them from its token. */
  noteSent(text: string): void {
    for (const [claim, sent] of this.#claims) if (!sent && text.includes(claim)) this.#claims.set(claim, true)
  }

  wasSent(claim: string): boolean {
    return this.#claims.get(claim) === true
  }

  readonly find: Finder<SecretEdit> = (text, place) => {
    if (place === 'number') return this.#sources.has(text) ? [secretAt(0, text.length, text, NUMBER)] : []
    const edits: SecretEdit[] = []
    for (const [spelling, { value, form }] of this.#spellings) {
      // In a document, only a value that spans several of its strings is not found inside them.
      if (spelling.length > text.length || (place === 'json' && !spelling.includes('"'))) continue
      for (const at of offsetsOfValue(spelling, text)) edits.push(secretAt(at, spelling.length, value, form))
    }
    if (place !== 'text') return edits
    for (const token of this.#tokens) edits.push(...cutShort(token, text))
    for (const { start, end } of keysIn(text)) edits.push(secretAt(start, end - start, text.slice(start, end)))
    return edits
  }

  scrub(text: string): string {
    return rewriteText(text, this.find)
  }

  scrubUrl(url: string): string {
    return withoutUrlCredentials(this.scrub(url))
  }

  #add(value: string, source: Source | undefined): void {
    const isNew = !this.#sources.has(value)
    const named = source && this.#claimSource(source, value)
    // A token that a reply issued stays unnamed when the app sends it back.
    if (isNew || (named?.isLasting && !this.#sources.get(value)?.isLasting)) this.#sources.set(value, named)
    if (!isNew) return
    const forms = value.length >= TELLING_LENGTH ? [...FORMS, 'base64'] : FORMS
    for (const [spelling, form] of spellingsIn(value, forms)) this.#spellings.set(spelling, { value, form })
    if (/^[\w+/=.-]+$/.test(value) && value.length > TELLING_LENGTH) this.#tokens.add(value)
    jsonRewriter((claim) => {
      if (claim.length >= 4) this.#claims.set(claim, false)
      return []
    })(claimsOf(value) ?? null)
  }

  /** A source that has had another value goes on as `name-2`. */
  #claimSource({ name: given, isLasting }: Source, value: string): Source | undefined {
    if (!isLasting && this.#sources.has(value)) return undefined
    const base = given.replace(/[^\w.-]+/g, '_')
    for (let number = 1; number <= MOST_PER_SOURCE; number++) {
      const name = number === 1 ? base : `${base}-${number}`
      if ((this.#bySource.get(name) ?? value) !== value) continue
      this.#bySource.set(name, value)
      return { name, isLasting }
    }
    return undefined
  }
}

/** A source with more values than this, such as a signature's header, has a new one for every request. */
const MOST_PER_SOURCE = 4

/** Drops a URL's login, and hides the parameters that are credentials whatever they hold. */
export function withoutUrlCredentials(url: string): string {
  const path = url.replace(/[?#].*/s, '')
  return url
    .replace(/^(\w+:\/\/)[^/?#]*@/, '$1')
    .replace(/([?&#])([^=?&#]+)=(?!\{\{)([^&#]*)/g, (all, mark, name, value) =>
      isCredentialParameter(name, value, path) ? `${mark}${name}=${HIDDEN}` : all,
    )
}

/** The start that all the keys of one kind have, such as `sk-ant-api03-`. */
const PUBLIC_PREFIX = /^(?:[a-z]+\d{0,2}[-_./])+[a-z]*\d{0,2}$/

/** The start of a token where a text breaks off: in a cut stream, a clipped output, or a message that is sent again as it grows. */
function cutShort(token: string, text: string): SecretEdit[] {
  return offsetsOf(token.slice(0, TELLING_LENGTH), text).flatMap((start) => {
    let length = TELLING_LENGTH
    while (length < token.length && text[start + length] === token[length]) length++
    const goesOnDifferently = /\w/.test(text[start + length] ?? '')
    if (length === token.length || goesOnDifferently || PUBLIC_PREFIX.test(token.slice(0, length))) return []
    return secretAt(start, length, token, `first${length}`)
  })
}

function secretAt(start: number, length: number, value: string, form?: string): SecretEdit {
  const text = form === NUMBER ? placeholder(SECRET, NUMBER) : HIDDEN
  return { ...editAt(start, length, () => text), secret: true, value, form }
}
