// Where credentials are to be found: in the environment, and in the parts of a request or reply that carry them.
import { isObject, type Json } from '../core/json.ts'

const SECRET_VARIABLE =
  /(?:^|_)(?:\w*(?:KEY|TOKEN|SECRET|PASSWORD)S?|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|AUTH|PAT|DSN)(?:_|$)/i
/** Variables that are about a secret and do not hold one. */
const SETTING_VARIABLE =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|HOST|DOMAIN|ENDPOINT|NAME|TYPE|MODE|METHOD|MODEL|REGION|LIMIT|COUNT|HEADER|PROVIDER|USER)$|PUBLIC|^GIT_CONFIG_KEY|(?:MAX|MIN)_\w*TOKENS/i
const FILE_PATH = /^(?:~|\.{0,2}|[A-Za-z]:)(?:[\\/][\w.@ -]{1,24})+[\\/]?$/
const URL_PASSWORD = /^[\w+]+:\/\/[^\s/:@]*:([^\s/]+)@/

export function credentialsInEnvironment(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    const password = URL_PASSWORD.exec(value)?.[1]
    if (password) return [password, decoded(password)]
    return SECRET_VARIABLE.test(name) && !SETTING_VARIABLE.test(name) && !FILE_PATH.test(value) ? [value] : []
  })
}

const SECRET_HEADER =
  /auth(?!enticate|ority)|(?<!idempotency-|websocket-)key$|token$|secret|passw|credential|signature$/i

export function credentialsInHeaders(headers: Iterable<[string, string]>): string[] {
  return [...headers].flatMap(([name, value]) => {
    if (/cookie$/i.test(name)) {
      const cookies = /^set-/i.test(name) ? value.split(';', 1) : value.split(';')
      // Short cookies are preferences, such as a locale.
      return cookies.map((cookie) => cookie.replace(/^[^=]*=/, '')).filter((content) => content.length >= 16)
    }
    if (!SECRET_HEADER.test(name)) return []
    const signed = [...value.matchAll(/(?:Credential|Signature)="?([\w+]+)/gi)].map((match) => match[1] as string)
    const token = value.replace(/^[\w-]+ +/, '')
    const login = /^basic /i.test(value) ? Buffer.from(token, 'base64').toString() : ''
    return [token, ...signed, login.replace(/^[^:]*:(?=.)|:$/, '')]
  })
}

const SECRET_PARAMETER =
  /^(?:key|(?:x-)?(?:api|access|subscription)[-_]?key|(?:access|auth|api|id|refresh)[-_]?token|token|auth|authorization|secret|client_secret|password|sig|signature|x-(?:amz|goog)-(?:signature|credential|security-token))$/i

export const isCredentialParameter = (name: string): boolean => SECRET_PARAMETER.test(name)

export function credentialsInUrl(url: URL): string[] {
  const inQuery = [...url.searchParams].filter(([name]) => isCredentialParameter(name)).map(([, value]) => value)
  return [decoded(url.password || url.username), ...inQuery]
}

const FIELD =
  '(?:access|refresh|id|subject|session|security|authorization|auth)_?token|(?:client|api)_?secret|(?:client_)?assertion|code_verifier|device_code|secret_?access_?key|private_key|(?:x-)?api[-_]?key|password|authorization'
const SECRET_FIELD = new RegExp(`^(?:${FIELD})$`, 'i')
const FORM_OR_XML_FIELD = new RegExp(`(?:(?:^|&)(?:${FIELD})=|<(?:${FIELD})>)([^&<\\s]+)`, 'gi')

/** The credential fields of a JSON body, looked for `levels` deep. */
export function credentialsInJson(value: Json | undefined, levels: number): string[] {
  if (levels === 0 || !(isObject(value) || Array.isArray(value))) return []
  return Object.entries(value).flatMap(([key, member]) => {
    if (typeof member !== 'string') return credentialsInJson(member, levels - 1)
    const isToken = key === 'token' && /^\S{20,}$/.test(member)
    const isGrant = key === 'code' && 'grant_type' in value
    return isToken || isGrant || SECRET_FIELD.test(key) ? [member.replace(/^Bearer /i, '')] : []
  })
}

/** The credential fields of a form or an XML document. */
export function credentialsInText(text: string): string[] {
  const fields = [...text.matchAll(FORM_OR_XML_FIELD)].map((match) => match[1] as string)
  const grant = text.includes('grant_type=') ? (/(?:^|&)code=([^&]+)/.exec(text)?.slice(1) ?? []) : []
  return [...fields, ...grant].flatMap((value) => [value, decoded(value)])
}

/** Percent-decoding that leaves a stray `%` alone. */
export function decoded(text: string): string {
  return text.includes('%')
    ? (new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get('') ?? text)
    : text
}
