// The secret values that one run knows of, and the search for them and for well-known key forms.

import type { Json } from '../../core/json/values.ts'
import { testEnvironment } from '../../core/realm.ts'
import { PrefixTree } from '../../core/text/prefix-tree.ts'
import { type Edit, editAt, type Finder, standsAlone } from '../edit/edits.ts'
import { rewriteText } from '../edit/rewrite.ts'
import { spellingsIn } from '../forms.ts'
import { NUMBER, placeholder, SECRET } from '../placeholders.ts'
import { credentialsInHeaders, credentialsInVariable, isCredentialParameter, JsonWalk } from './credentials.ts'
import type { Site } from './evidence.ts'
import { keysIn, publicPrefixOf } from './key-patterns.ts'
import { Origins } from './origins.ts'
import { SentTexts } from './sent-texts.ts'

/** With a number, the source of a secret that the user declared. */
export const DECLARED = 'declared'

const HIDDEN = placeholder(SECRET)

/** A secret in a text. Its own replacement is a bare `{{secret}}`, which is right for a message. */
export interface SecretEdit extends Edit {
  value: string
  /** How the text spells it: see forms.ts. */
  form: string | undefined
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
  readonly origins = new Origins()
  readonly sent = new SentTexts((text) => this.find(text, 'text').map(({ value }) => value))
  readonly #walk = new JsonWalk((text) => this.origins.appSaid(text))
  /** The environment as it was last read. */
  readonly #environment = new Map<string, string>()
  readonly #sources = new Map<string, Source | undefined>()
  readonly #bySource = new Map<string, string>()
  readonly #spellings = new PrefixTree<Pick<SecretEdit, 'value' | 'form'>>()
  readonly #unread: (() => void)[] = []
  #declarations = 0
  /** Some secret has a quote in it, and so could span the strings of a document. */
  #hasQuotes = false

  /** Grows with every secret that becomes known. */
  get count(): number {
    return this.#sources.size
  }

  get values(): string[] {
    return [...this.#sources.keys()]
  }

  /** The user's word makes a value a secret, however short. An unset one keeps its number, for the runs that have it. */
  declare(value: string): void {
    if (this.sourceOf(value)?.startsWith(DECLARED)) return
    const name = DECLARED + ++this.#declarations
    if (value === '') return
    this.sent.noteDeclared(value)
    this.#add(value, { name, isLasting: true })
  }

  /** Takes values that credentials.ts has found. */
  learn(values: string[], source?: Source): void {
    for (const value of values) if (value !== '') this.#add(value, source)
  }

  /** Takes the credentials in a value and in its texts, except those that a model made up. */
  learnJson(value: Json, site: Site): void {
    this.#learnFromContext(this.#walk.credentialsIn(value, site))
  }

  /** The same for a body in any format. */
  learnBody(text: string, site: Site): void {
    this.#learnFromContext(this.#walk.credentialsInBody(text, site))
  }

  #learnFromContext(values: string[]): void {
    this.learn(values.filter((value) => !this.#sources.has(value) && !this.origins.isMadeUp(value)))
  }

  /** The credentials that the app sends are named after their headers. */
  learnRequestHeaders(headers: Iterable<[string, string]>): void {
    for (const [name, value] of headers) {
      this.learn(credentialsInHeaders([[name, value]]), { name: name.toLowerCase(), isLasting: false })
    }
  }

  learnEnvironment(env: NodeJS.ProcessEnv = testEnvironment()): void {
    for (const [name, whole = ''] of Object.entries(env)) {
      if (this.#environment.get(name) === whole) continue
      this.#environment.set(name, whole)
      let parts = 0
      for (const value of credentialsInVariable(name, whole)) {
        this.learn([value], { name: value === whole.trim() ? name : `${name}.part${++parts}`, isLasting: true })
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

  readonly find: Finder<SecretEdit> = (text, place) => {
    if (place === 'number') return this.#sources.has(text) ? [secretAt(0, text.length, text, NUMBER)] : []
    if (place === 'json' && !this.#hasQuotes) return []
    const edits: SecretEdit[] = []
    for (const { start, length, item, isWhole } of this.#spellings.findIn(text, TELLING_LENGTH)) {
      const { value, form } = item
      if (!isWhole) {
        const isCut = place === 'text' && form === undefined && isCutShort(value, length, text[start + length])
        if (isCut) edits.push(secretAt(start, length, value, `first${length}`))
        continue
      }
      // In a document, only a value that spans several of its strings is not found inside them.
      if (place === 'json' && !text.slice(start, start + length).includes('"')) continue
      if (standsAlone(text, start, start + length)) edits.push(secretAt(start, length, value, form))
    }
    if (place !== 'text') return edits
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
    this.#hasQuotes ||= value.includes('"')
    const forms = value.length >= TELLING_LENGTH ? [...FORMS, 'base64'] : FORMS
    for (const [spelling, form] of spellingsIn(value, forms)) this.#spellings.add(spelling, { value, form })
    this.sent.watchClaimsOf(value)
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

/** A start that is only words, as `acme-live-v2` is. */
const WORDS = /^(?:[a-z]+\d{0,2}[-_./])+[a-z]*\d{0,2}$/

/** Whether a text breaks off in a token: in a cut stream, a clipped output, or a message that is sent again as it grows. */
function isCutShort(token: string, length: number, next = ''): boolean {
  if (/\w/.test(next) || !/^[\w+/=.-]+$/.test(token)) return false
  return length > publicPrefixOf(token).length && !WORDS.test(token.slice(0, length))
}

function secretAt(start: number, length: number, value: string, form?: string): SecretEdit {
  const text = form === NUMBER ? placeholder(SECRET, NUMBER) : HIDDEN
  return { ...editAt(start, length, () => text), secret: true, value, form }
}
