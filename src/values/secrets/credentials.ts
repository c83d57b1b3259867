// Where credentials are to be found: in the environment, and in the parts of a request or reply that carry them.

import { asObject, asString, isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import { isModelPath } from '../../wire/registry.ts'

/** A pattern for any of these words, which are patterns themselves. */
const anyOf = (...lines: string[]) => `(?:${lines.join(' ').replaceAll(' ', '|')})`

/** Keys that find things, and unlock nothing. */
const LOOKUP_KEY = `${anyOf('cache surrogate idempotency websocket sort partition issue step plan')}[-_]?key`

const SECRET_WORD = anyOf(
  '\\w*(?:KEY|TOKEN|SECRET|PASSWORD)S? PASSWD PASS PASSPHRASE (?<=_)PWD CREDENTIALS? AUTH PAT DSN',
)
const SECRET_VARIABLE = new RegExp(`(?:^|_)${SECRET_WORD}(?:_|$)`, 'i')
const SETTING_WORD = anyOf(
  'FILE PATH DIR SOCK URL URI HOST DOMAIN ENDPOINT REGION PROVIDER ISSUER AUDIENCE SCOPES? USER USERNAME EMAIL',
  'NAME TYPE MODE METHOD MODEL HEADER PREFIX ENCODING ALGORITHM STRATEGY VERSION',
  'LIMIT COUNT BUDGET LENGTH SIZE TTL TIMEOUT EXPIRY EXPIRATION EXPIRES_(?:IN|AT)',
  LOOKUP_KEY,
)
/** Variables that are about a secret and do not hold one. */
const SETTING_VARIABLE = new RegExp(`(?:^|_)${SETTING_WORD}$|PUBLIC|^GIT_CONFIG_KEY|(?:MAX|MIN)_\\w*TOKENS`, 'i')

const FILE_PATH = /^(?:~|\.{0,2}|[A-Za-z]:)(?:[\\/][\w.@ -]+)+[\\/]?$/
/** One such key in 64 starts with a slash. */
const BASE64_KEY = /^(?=(?:[^A-Z]*[A-Z]){6})[A-Za-z\d/]{32,}$/
const URL_PASSWORD = /^[\w+]+:\/\/[^\s/:@]*:([^\s/]+)@/
const CONNECTION_PASSWORD = /[;?&] ?(?:password|pwd|accountkey|sharedaccesskey)=([^\s;&]+)/i

export function credentialsInEnvironment(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    const password = (URL_PASSWORD.exec(value) ?? CONNECTION_PASSWORD.exec(value))?.[1]
    if (password) return [password, decoded(password)]
    if (!SECRET_VARIABLE.test(name) || SETTING_VARIABLE.test(name)) return []
    return FILE_PATH.test(value) && !BASE64_KEY.test(value) ? [] : [value]
  })
}

const SECRET_HEADER = /auth(?!enticate|or(?!iz))|key$|token$|secret|passw|credential|signature$/i
const SETTING_HEADER = new RegExp(`${anyOf('scopes? expiration', LOOKUP_KEY)}$`, 'i')

export function credentialsInHeaders(headers: Iterable<[string, string]>): string[] {
  return [...headers].flatMap(([name, value]) => {
    if (/cookie$/i.test(name)) {
      const cookies = /^set-/i.test(name) ? value.split(';', 1) : value.split(';')
      // Short cookies are preferences, such as a locale.
      return cookies.map((cookie) => cookie.replace(/^[^=]*=/, '')).filter((content) => content.length >= 16)
    }
    if (!SECRET_HEADER.test(name) || SETTING_HEADER.test(name)) return []
    const parameters = captured(value, /(?:Credential|Signature|Token)="?([\w+.-]+)/gi)
    const token = value.replace(/^[\w-]+ +/, '')
    const login = /^basic /i.test(value) ? Buffer.from(token, 'base64').toString() : ''
    return [token, ...parameters, login.replace(/^[^:]*:(?=.)|:$/, '')]
  })
}

const SECRET_PARAMETER = new RegExp(
  `^${anyOf(
    'key token auth authorization secret password sig signature x-(?:amz|goog)-(?:signature|credential|security-token)',
    '(?:x-)?(?:api|app|access|secret|subscription)[-_]?key (?:api|app|client)[-_]?secret',
    '(?:access|auth|api|id|private|refresh)[-_]?token',
  )}$`,
  'i',
)

const MAY_BE_DATA = /^(?:key|token|auth|sig|signature)$/i

/** `path` is that of the URL. A name such as `key` may as well hold data, except on a model's API. */
export function isCredentialParameter(name: string, value: string, path: string): boolean {
  if (!SECRET_PARAMETER.test(name)) return false
  return (
    !MAY_BE_DATA.test(name) ||
    isModelPath(path) ||
    /^(?=.*\d)(?=.*[a-z])[\w%+/=.~-]{16,}$/i.test(value.replace(/.*\.\w{1,4}$/, ''))
  )
}

export function credentialsInUrl(url: URL): string[] {
  const inQuery = [...url.searchParams]
    .filter(([name, value]) => isCredentialParameter(name, value, url.pathname))
    .map(([, value]) => value)
  return [decoded(url.password || url.username), ...inQuery]
}

const FIELD = anyOf(
  '(?:access|refresh|id|subject|session|security|authorization|auth)_?token (?:client|api)_?secret secret_?access_?key',
  '(?:client_)?assertion code_verifier device_code private_key (?:x-)?api[-_]?key password authorization',
)
const SECRET_FIELD = new RegExp(`^${FIELD}$`, 'i')
/** A field of a form, of a multipart form, or of an XML document. */
const TEXT_FIELD = new RegExp(`(?:(?:^|&)(?:${FIELD}|token)=|; name="${FIELD}"\r\n\r\n|<${FIELD}>)([^&<\\s]+)`, 'gi')

/** The credential fields of a JSON body, looked for `levels` deep. */
export function credentialsInJson(value: Json | undefined, levels: number, parentKey = ''): string[] {
  if (levels === 0 || !(isObject(value) || Array.isArray(value))) return []
  return Object.entries(value).flatMap(([key, member]) => {
    if (typeof member !== 'string') return credentialsInJson(member, levels - 1, key)
    const credential = member.replace(/^Bearer /i, '')
    if (parentKey === 'headers' && !SECRET_FIELD.test(key)) return credentialsInHeaders([[key, member]])
    // A field with such a name may as well hold a sentence: a label, or a test's assertion.
    if (/^\S+ \S+ /.test(credential) && !/^(?:password|private_key)$/i.test(key)) return []
    return isCredentialField(key === 'value' ? parentKey : key, credential, asObject(value)) ? [credential] : []
  })
}

function isCredentialField(key: string, value: string, siblings: JsonObject): boolean {
  if (key === 'token') return value.length >= 20 && !/\s/.test(value)
  if (key === 'code') return 'grant_type' in siblings
  return SECRET_FIELD.test(key === 'key' ? asString(siblings.type) : key)
}

/** The credential fields of a body that is not JSON. */
export function credentialsInText(text: string): string[] {
  const grant = text.includes('grant_type=') ? captured(text, /(?:^|&)code=([^&]+)/g) : []
  return [...captured(text, TEXT_FIELD), ...grant].flatMap((value) => [value, decoded(value)])
}

const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] as string)

/** Percent-decoding that leaves a stray `%` alone. */
export function decoded(text: string): string {
  return text.includes('%')
    ? (new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get('') ?? text)
    : text
}
