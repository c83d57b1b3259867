// Whether a named value is a secret. Neither half decides alone: the name makes a claim, the value has a look, and the
// place where the two were found says how much of a look that claim needs.
//
//   PRIMARY_KEY=customer_id     the claim `key` needs a UUID or better in the environment, and these are words
//   DB_PASSWORD=sunshine        the claim `password` needs no more than words there
//   password: sunshine          in a text it needs more, or `password: string` would be a secret too
import { SECRET } from '../placeholders.ts'

const setOf = (words: string) => new Set(words.trim().split(/\s+/))

/** `x-apiKey2` has the words x, api, key and 2. */
const wordsOf = (text: string) => text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []

// Names

/**
 * What a name says of its value. `password` and `secret` say so outright. A `token` or a `key` may as well be data, and
 * a `parameter` such as `sig`, `code` or a bare `key` nearly always is, except in a request's URL or headers.
 */
export type Claim = 'password' | 'secret' | 'token' | 'key' | 'parameter' | 'cookies'

const CLAIMS: [Claim, RegExp][] = [
  ['password', /^(?:[a-z]*passwords?|passwd|passphrase|pass|pwd)$/],
  ['secret', /^(?:[a-z]*secrets?|[a-z]*apikeys?|credentials?|authorization|bearer)$/],
  ['token', /^(?:[a-z]*tokens?|auth|pat|jwt|dsn|assertion|verifier|sessionid)$/],
  ['key', /^(?:access|app|secret|private|license|master|auth)?keys?$/],
  ['parameter', /^(?:sig|signature|code|appid)$/],
  ['cookies', /^cookies?$/],
]
const ANY_CLAIM =
  /pass|pwd|secret|key|credential|auth|bearer|token|pat|jwt|dsn|assert|verif|sess|sig|code|appid|cookie/i

/** Before `key` or `token`, these leave no doubt. */
const UNLOCKING = setOf(`api app access secret private auth authorization oauth bearer refresh security subscription
  master signing encryption`)
const UNLOCKING_TOKEN = setOf('id session subject bot')

/** Before a key or a token, these say that it finds things, or is there for all to see. */
const FINDING = setOf(`page paging pagination next prev previous continuation cursor sync resume delta marker start
  cache surrogate idempotency websocket sort partition row object issue step plan ratelimit limit dedup routing
  public pub publishable site first second last`)
/** These say so wherever they stand in a name. */
const NEVER_SECRET = setOf('public ratelimit max min')

/** A name that ends in one of these is about a secret, and does not hold one. */
const ABOUT = setOf(`file path dir sock url uri host domain endpoint region provider issuer audience scope scopes user
  username email name type mode method model header prefix encoding algorithm strategy version limit count budget length
  size ttl timeout expiry expiration in at id ids arn ref hash digest sha fingerprint address`)

/** The same few names come with every request and every event. */
const claimsByName = new Map<string, Claim | undefined>()
const MOST_REMEMBERED = 2000

export function claimOf(name: string): Claim | undefined {
  if (!ANY_CLAIM.test(name)) return undefined
  if (claimsByName.size >= MOST_REMEMBERED) claimsByName.clear()
  if (!claimsByName.has(name)) claimsByName.set(name, claimInWords(name))
  return claimsByName.get(name)
}

function claimInWords(name: string): Claim | undefined {
  const words = wordsOf(name)
    .map((word) => word.toLowerCase())
    .filter((word) => !/^\d/.test(word))
  const claims = words.map((word) => CLAIMS.find(([, pattern]) => pattern.test(word))?.[0])
  const at = claims.findLastIndex(Boolean)
  const [claim, word = '', before = ''] = [claims[at], words[at], words[at - 1]]
  if (!claim || name === 'PWD' || ABOUT.has(words.at(-1) ?? '')) return undefined
  const isOutright = claim === 'secret' || claim === 'cookies' || (claim === 'password' && word !== 'pass')
  const isUnlocking = UNLOCKING.has(before)
    ? claim === 'key' || claim === 'token'
    : claim === 'token' && UNLOCKING_TOKEN.has(before)
  const isFinding =
    FINDING.has(before) || words.some((it) => NEVER_SECRET.has(it)) || /^(?:next|page)+token$/.test(word)
  if (isFinding && !isOutright && !isUnlocking) return undefined
  // In `API_KEY_STAGING` and `PASSWORD_POLICY` the subject is something else, so the value has to show more.
  if (at < words.length - 1) return isOutright || isUnlocking || claim === 'token' ? 'key' : undefined
  if (isUnlocking || `${before} ${word}` === 'device code') return 'secret'
  if (word === 'code' && before !== '' && !UNLOCKING.has(before)) return undefined
  return name.toLowerCase() === 'key' ? 'parameter' : claim
}

// Values

/** From the least like a secret to the most. `mixed` is what people choose as a password, such as `hunter2`. */
const LOOKS = ['ordinary', 'phrase', 'words', 'address', 'mixed', 'uuid', 'hash', 'random'] as const
type Look = (typeof LOOKS)[number]

/** What people put together when a client insists on a key, a schema's types, and the passwords that servers come with. */
const DUMMY_WORDS = setOf(`sk api key token secret password passwd pass pwd test testing dummy fake mock example sample
  placeholder your here my no not needed required optional used unused none empty local lm studio change me changeme
  changeit respool openai anthropic undefined null true false enabled disabled always never
  redacted hidden masked string text varchar boolean number
  user username admin root guest default dev development postgres postgresql mysql mariadb mongo mongodb redis rabbitmq
  minioadmin elastic neo4j foo bar mypassword yourpassword mysecretpassword`)

const isAllDummyWords = (value: string) =>
  (value.toLowerCase().match(/[^\s<>_-]+/g) ?? []).every((word) => DUMMY_WORDS.has(word))

/** Dummies such as `test`, `ollama` or `placeholder` are words too, and hiding them would eat ordinary text. */
export function isDummy(value: string): boolean {
  if (value.includes(`{{${SECRET}`) || isAllDummyWords(value)) return true
  if (/^(?:[a-z]+|[A-Z][a-z]+|[A-Z]+)$/.test(value)) return value.length < 14
  return value.length < 8 && !(value.length >= 6 && /\d/.test(value) && /[a-z]/i.test(value))
}

/** No value that is shorter is taken for a secret. */
export const SHORTEST = 6
/** Where a secret will go, or went: `$KEY`, `${key}`, `<key>`, `%KEY%`, `sk-...`, `****`. */
const STAND_IN = /^\$[A-Za-z_]+\d?$|[$#]\{|\$\(|\{\{|^[<[{(]|\{\w*\}|<[\w -]+>|^%\w+%$|\.\.\.|…|\*{3}|x{5}|X{5}/
/** A call, an index, a generic type or a member: `varchar(255)`, `env["KEY"]`, `process.env.S3_KEY`. */
const CODE = /^[!&*@$]?[A-Za-z_][A-Za-z_$]{2,}\d{0,3}(?:[([<]|(?:\??\.|::|->)#?[A-Za-z_$]{2}[\w$]{0,40}(?:$|[^\w-]))/
const URL_OR_PATH = /^[\w+]+:\/\/|^(?:~|\.{0,2}|[A-Za-z]:|[a-z][a-z_-]{2,})[\\/][\w.@ \\/-]+$|\.[a-z]{2,4}$/
/** One such key in 64 starts with a slash. */
const BASE64_KEY = /^(?=(?:[^A-Z]*[A-Z]){6})[A-Za-z\d/]{32,}$/
/** An account or a transaction on a chain, in hex or in base58. */
const ADDRESS = /^(?:0x[\da-fA-F]+|(?=.*[G-Zg-z])(?:[13T](?=.{33}$)|(?=.{43,44}$|.{87,88}$))[1-9A-HJ-NP-Za-km-z]+)$/
const UUID = /^(?:[a-z]+[:_-])?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
const HASH = /^(?:[\da-f]{40}|[\da-f]{64}|sha\d+[:-].+)$/i
/** Digits that belong to a word, as in `base64`, `Uint8Array` and `v2`. */
const DIGITS_OF_A_WORD = /(?<=[a-z])(?:8|16|32|64|128|256|512)(?!\d)|(?<![a-z\d])v\d(?![a-z\d])/gi

function lookOf(value: string): Look {
  if (value.length < SHORTEST || isAllDummyWords(value) || STAND_IN.test(value)) return 'ordinary'
  if (URL_OR_PATH.test(value) && !BASE64_KEY.test(value)) return 'ordinary'
  if (CODE.test(value) && !isRandom(value.replace(/[([<].*/s, ''))) return 'ordinary'
  if (/\s/.test(value)) return 'phrase'
  if (ADDRESS.test(value)) return 'address'
  if (UUID.test(value)) return 'uuid'
  if (HASH.test(value)) return 'hash'
  if (isRandom(value)) return 'random'
  return /[a-z]\d|\d[a-z]|[!#$%&*+=?@^~]./i.test(value.replace(DIGITS_OF_A_WORD, '')) && /\w/.test(value)
    ? 'mixed'
    : 'words'
}

const isPronounceable = (word: string) =>
  word.length >= 3 && /[aeiouy]/i.test(word) && !/[^aeiouy]{5}|q[^ul]/i.test(word)

/** Drawn characters keep changing between cases and digits, and few of them fall into words. */
function isRandom(value: string): boolean {
  if (!/^[\w+/=.~:|%!$*@#&^-]{12,}$/.test(value)) return false
  const words = wordsOf(value)
  const [length, letters] = [words.join('').length, value.replace(/[^a-z]/gi, '').length]
  const spoken = words.filter(isPronounceable).join('').length / length
  const changes = words.length - (value.match(/[a-z\d]+/gi)?.length ?? 0)
  const digitsInside = value.match(/[a-z]\d+(?=[a-z])/gi)?.length ?? 0
  return (
    digitsInside >= 3 || (changes >= 4 && spoken < (digitsInside > 0 ? 0.75 : 0.6)) || (letters >= 16 && spoken < 0.3)
  )
}

// Both

/**
 * Where a named value was found: `sent` in a request's headers or URL, a `variable` of the environment or of a `.env`
 * file, a `field` of a request's body or a tool's arguments, or any other `text` or data, which may be source code.
 */
export type Site = 'sent' | 'variable' | 'field' | 'text'

/** The least look that makes a secret. */
const NEEDED: Record<Exclude<Claim, 'cookies'>, Partial<Record<Site, Look>>> = {
  password: { sent: 'phrase', variable: 'phrase', field: 'words', text: 'address' },
  secret: { sent: 'ordinary', variable: 'words', field: 'address', text: 'address' },
  token: { sent: 'hash', variable: 'mixed', field: 'hash', text: 'hash' },
  key: { sent: 'uuid', variable: 'uuid', field: 'random', text: 'random' },
  parameter: { sent: 'random', variable: 'random' },
}

export function isSecret(claim: Exclude<Claim, 'cookies'>, value: string, site: Site): boolean {
  const needed = NEEDED[claim][site]
  if (!needed || (claim !== 'password' && isDummy(value))) return false
  return looksAtLeast(needed, value)
}

export function looksAtLeast(look: Look, value: string): boolean {
  return LOOKS.indexOf(lookOf(value)) >= LOOKS.indexOf(look)
}

/** Whether a value in a text only talks about a secret, as `your_acme_key` and `X509Credential` do. */
export function isExample(value: string): boolean {
  const has = (words: Set<string>) => wordsOf(value).some((word) => words.has(word.toLowerCase()))
  return (has(EXAMPLE_WORDS) && !looksAtLeast('uuid', value)) || (has(VAGUE_WORDS) && !looksAtLeast('mixed', value))
}

const EXAMPLE_WORDS = setOf('your example sample dummy fake placeholder here replace key token credential')
/** People put these into real passwords too, such as `Password123!`. */
const VAGUE_WORDS = setOf('my test change password secret')
