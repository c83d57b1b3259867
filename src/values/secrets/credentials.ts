// Finds credentials by what stands around them. Every format is taken apart into named values, and `underName` judges
// each in the same way (see evidence.ts). A value may be a format again:
//
//   {"stdout":"3\tDB=postgres://app:Xk29vLq7@db"}     JSON, with a text in it, with a URL in that, whose password is taken
//
// Every pattern here starts at a literal or at the start of a word, so a long line costs no more than many short ones.

import { isObject, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'
import { LIMITS } from '../../core/limits.ts'
import { isModelPath } from '../../wire/registry.ts'
import { SUBPROTOCOL_HEADER, subprotocolsIn } from '../../wire/sockets/subprotocols.ts'
import { type Claim, claimOf, isExample, isSecret, looksAtLeast, SHORTEST, type Site } from './evidence.ts'

// Named values

const SCHEME = /^(?:(?:bearer|basic|token|bot|key|api-?key|digest|oauth|negotiate|ssws)(?: +|%20)|AWS4-\S+ )/i

function underName(name: string, value: string, site: Site): string[] {
  const claim = claimOf(name)
  return claim ? underClaim(claim, value.trim(), site, name) : []
}

function underClaim(claim: Claim, value: string, site: Site, name = ''): string[] {
  if (claim === 'cookies') return inPairs(/^set-?cookie/i.test(name) ? value.replace(/;.*/s, '') : value, site)
  const scheme = (site === 'sent' && /auth/i.test(name) ? /^[\w-]+ +/ : SCHEME).exec(value)?.[0]
  if (scheme && claim !== 'password') return inAuthorization(scheme, value.slice(scheme.length), site)
  // The name of a signature's header is proof enough, where a bare `sig` is not.
  const isSignature = claim === 'parameter' && /sig/i.test(name) && site === 'sent'
  const whole = isSecret(isSignature ? 'token' : claim, value, site) ? [value] : []
  if (claim === 'password' || claim === 'parameter' || (site === 'text' && whole.length === 0)) return whole
  // A list of keys, or `id:secret`.
  const items = value.split(/[\s,;:|]+/)
  return items.length > 1 ? [...whole, ...items.filter((item) => isSecret('key', item, site))] : whole
}

/** What follows `Bearer` or `Basic`: one token, a login in base64, or parameters. */
function inAuthorization(scheme: string, rest: string, site: Site): string[] {
  const parameters = captured(rest, /(?:Credential|Signature|Token|response)="?([\w+.%-]+)/gi)
  if (parameters.length > 0) return parameters.filter((value) => isSecret('secret', value, site))
  const token = site === 'sent' ? rest : rest.replace(/\s.*/s, '')
  const login = /^basic/i.test(scheme) ? /^([ -9;-~]*):([ -~]*)$/.exec(Buffer.from(token, 'base64').toString()) : null
  if (login) return [token, ...inLogin(login[1] as string, login[2] as string)]
  return isSecret('secret', token, site) ? [token] : []
}

/** A password that is also the name of the user or the database is no secret, and a token may stand as the user. */
function inLogin(user: string, password: string, database = ''): string[] {
  const isName = (password === user || password === database) && !looksAtLeast('uuid', password)
  if (!isName && isSecret('password', password, 'variable')) return [password]
  return looksAtLeast('hash', user) ? [user] : []
}

/** Cookies, or headers in a variable. Their names say little, and the short ones are preferences such as a locale. */
function inPairs(pairs: string, site: Site): string[] {
  return pairs.split(/[;,]/).flatMap((pair) => {
    const value = pair.replace(/^[^=]*=/, '').replace(/^\s*"?|"$/g, '')
    const isLong = value.length >= 16 && looksAtLeast(site === 'sent' ? 'address' : 'uuid', value)
    return isLong && !SCHEME.test(value) ? withDecoded(value) : []
  })
}

// The environment, headers and URLs

/** Names of URLs that have their key in the path. */
const KEYED_URL = /hook|(?:^|_)(?:rpc|mcp)(?:_|$)/i

export function credentialsInVariable(name: string, value: string): string[] {
  const json = jsonIn(value)
  const claim = claimOf(name)
  const found =
    json === undefined
      ? [...inVariable(name, value), ...inText(value, 'variable')]
      : new JsonWalk().credentialsIn(json, 'variable', claim && claim !== 'parameter' ? 'key' : undefined)
  return [...new Set(found)]
}

function inVariable(name: string, value: string): string[] {
  if (/headers$/i.test(name)) return inPairs(value, 'variable')
  const path = /^https?:\/\/[^/]+([^?#]*)/.exec(value)?.[1]
  if (path === undefined) return underName(name, value, 'variable')
  const isKeyed = KEYED_URL.test(name) || claimOf(name) !== undefined
  return isKeyed ? path.split('/').filter((segment) => segment.length >= 16 && looksAtLeast('uuid', segment)) : []
}

export function credentialsInHeaders(headers: Iterable<[string, string]>): string[] {
  // A header's `token` is seldom the app's data, so it needs as little as a variable's does.
  return [...headers].flatMap(([name, value]) =>
    name === SUBPROTOCOL_HEADER
      ? subprotocolsIn(value).flatMap(({ credential }) => (credential ? underClaim('secret', credential, 'sent') : []))
      : underName(name, value, claimOf(name) === 'token' ? 'variable' : 'sent'),
  )
}

/** Whether a URL's parameter is left out when requests are compared. On a model's API, a `key` is never data. */
export function isCredentialParameter(name: string, value: string, path: string): boolean {
  const claim = claimOf(name)
  if (claim === 'password' || claim === 'secret') return true
  return claim !== undefined && (isModelPath(path) || underName(name, value, 'sent').length > 0)
}

export function credentialsInUrl(url: URL): string[] {
  const onModel = isModelPath(url.pathname) ? [...url.searchParams].filter(([name]) => claimOf(name)) : []
  return [...inUrls(url.href, 'sent'), ...onModel.flatMap(([, value]) => underClaim('secret', value, 'sent'))]
}

const LOGIN = /:\/\/([^\s/:@"'`]*)(?::(?!\d+[?#,])([^\s/"'`]*))?@[\w.:,[\]-]*(?:\/([\w-]+))?/g
const PARAMETER = /(?:[?&#]|&amp;|\\u0026)([\w.-]{1,64})=([^\s&#?"'`<>()[\]\\]*[^\s&#?"'`<>()[\]\\.,;])/g
/** The paths of Slack, Discord, Teams, Zapier and Feishu. */
const WEBHOOK =
  /\/(?:(?:services|workflows|triggers)\/T[A-Z\d]+(?:\/[A-Z\d]+){1,2}|api\/(?:v\d+\/)?webhooks\/\d+|IncomingWebhook|hooks\/catch\/\d+|bot\/v2\/hook)\/([\w-]+)/g

function inUrls(text: string, site: Site): string[] {
  const logins = [...text.matchAll(LOGIN)].flatMap(([, user = '', password = '', database]) =>
    inLogin(decoded(user), decoded(password), database).flatMap((it) =>
      it === decoded(password) ? withDecoded(password) : it,
    ),
  )
  const parameters = [...text.matchAll(PARAMETER)].flatMap(([, name = '', raw = '']) => {
    // A URL that is only quoted may be an example, so its values need a look even under a sure name.
    const value = decoded(raw)
    const found = site === 'sent' || looksAtLeast('address', value) ? underName(name, value, 'sent') : []
    return found.flatMap((it) => (it === value ? withDecoded(raw) : it))
  })
  return [...logins, ...parameters, ...captured(text, WEBHOOK).filter((key) => looksAtLeast('mixed', key))]
}

/** The credentials of the pre-signed URLs in a text. No model can make one up. */
export function credentialsInSignedUrls(text: string): string[] {
  const urls = text.match(/https?:\/\/[^\s"'<>]+/g) ?? []
  return urls.filter((url) => /sig(?:nature)?=[^&]{32}/i.test(url)).flatMap((url) => inUrls(url, 'text'))
}

// Text

const QUOTE = /\\{0,3}["'`]/.source
/** A name and what joins it to its value. A written-out `\n` or a colour code may come right before it. */
const NAME = new RegExp(
  `(?:\\\\[nrt]|\\x1b\\[[\\d;]{0,12}m|(?<![\\w.\\\\-]))([\\w.-]{3,80})(${[
    `(?:${QUOTE})?,?\\s{1,40}(?:${QUOTE})?value(?:${QUOTE})?[:=] ?`, // name: DB_PASSWORD, value: …
    `(?:${QUOTE})?\\]?(?:: ?\\w{1,12} (?==))?[ \\t]{0,40}(?:=>|:=|=(?!=)|:(?!:)|\\|\\||\\?\\?)[ \\t]{0,40}`, // Settings and code.
    '"\\r\\n\\r\\n', // A multipart form.
    '>(?<=<[\\w.:-]{3,80}>)(?=[^<\\s]+</)', // XML.
    '(?<=\\s--[\\w-]{3,40}) ', // A flag.
  ].join('|')})`,
  'g',
)
const QUOTED = /(\\{0,3}["'`])((?:\\.|[^\\\n]){0,8192}?)\1/y
const REST_OF_LINE = /(?:[^\r\n"'`\\]|(?<==)"[^\s"]*")*/y
const LAST_ON_LINE = /(?:[^\s"'`\\]|\\(?![nr"])){0,200}[^\s"'`\\,;](?=[ \t]*(?:$|[\r\n]|\\[nr])| +#)/y
const BARE = /[^\s"'`\\,;&<>)}]*/y
const COMMAND_LOGIN = /\s(?:-u|--user|--proxy-user)[ =]?["']?([^\s:"']{0,200}):([^\s"']*)/g
const COMMAND_COOKIES = /\s-b ["']?([\w.-]+=[^\n"']*)/g
const BEARER = /\bBearer ([\w.~+/=-]*[\w=])/g

function inText(text: string, site: Site): string[] {
  // A single word, as an id is, has no room for both a name and a value.
  if (/^ ?[\w.-]*$/.test(text)) return []
  const found = [
    ...inUrls(text, 'text'),
    ...[...text.matchAll(COMMAND_LOGIN)].flatMap(([, user = '', password = '']) =>
      text.includes('curl') ? inLogin(user, password) : [],
    ),
    ...captured(text, COMMAND_COOKIES).flatMap((cookies) => inPairs(cookies, 'text')),
    ...captured(text, BEARER).filter((token) => looksAtLeast('uuid', token)),
    ...inSettings(text, site),
  ]
  return site === 'text' ? found.filter((value) => !isExample(value)) : found
}

/** `NAME=value`, `name: "value"`, `<name>value</name>`, `--name value` and the like. */
function* inSettings(text: string, site: Site): Generator<string> {
  const names = new RegExp(NAME)
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const [, name = '', joint = ''] = match
    const isVariable = /^[A-Z][A-Z\d_]+$/.test(name) && /^(?:=|: |\s+value: )$/.test(joint)
    const claim = claimOf(name)
    if (!claim && !(isVariable && /HOOK|RPC|MCP|HEADERS/.test(name))) continue
    const at = names.lastIndex
    const before = text[at - joint.length - name.length - 1] ?? '\n'
    const read = (pattern: RegExp) => Object.assign(pattern, { lastIndex: at }).exec(text) ?? undefined
    const quoted = read(QUOTED)?.[2]
    const isHeader = claim === 'cookies' || SCHEME.test(text.slice(at, at + 24))
    // A value that ends its line may hold any sign. In a URL, a statement or an element, a sign ends it.
    const isInline = /[&;,?#=({<]/.test(before)
    const last = isHeader ? read(REST_OF_LINE) : isInline ? undefined : read(LAST_ON_LINE)
    const isPairs = site !== 'text' && /[&;,][\w -]{1,40}=/.test(last?.[0] ?? '')
    const value = quoted ?? (isPairs && !isHeader ? undefined : last?.[0]) ?? read(BARE)?.[0] ?? ''
    if (quoted === undefined) names.lastIndex += value.length
    // What has no quotes and is followed by more of a statement is an identifier, unless it looks drawn.
    const next = text[at + value.length] ?? ''
    const isCode = quoted === undefined && (/[,)}]/.test(next) || (next === ';' && joint !== '='))
    if (site === 'text' && isCode && !looksAtLeast('uuid', value)) continue
    // `PASSWORD: 'Forgotten?'` is a constant in code, and `PASSWORD: Eight letters or more` is prose.
    if (isVariable && (joint !== ': ' || last)) yield* inVariable(name, value)
    else if (joint === '=' && site === 'field')
      yield* underName(name, decoded(value), site).flatMap(() => withDecoded(value))
    else yield* underName(name, value, site)
  }
}

// JSON

const jsonIn = (text: string) => (/^\s*[[{]/.test(text) ? parseJson(text) : undefined)

/** Requests share their members, and the items of those that are lists. */
const DEEPEST_SHARED = 2

/** Walks JSON values and the texts in them. What it has been through before gives nothing again. */
export class JsonWalk {
  readonly #seenObjects = new WeakSet<object>()
  readonly #seenTexts = new Set<string>()
  readonly #onText: ((text: string) => void) | undefined

  /** `onText` is given each text that is new. */
  constructor(onText?: (text: string) => void) {
    this.#onText = onText
  }

  /** `inherited` is the claim for strings that have none of their own, as in `API_KEYS={"eu":"…"}`. */
  credentialsIn(root: Json | undefined, site: Site, inherited?: Claim): string[] {
    const found: string[][] = []
    const visit = (value: Json | undefined, name: string, site: Site, depth: number): void => {
      if (typeof value === 'string') {
        const claim = claimOf(name) ?? inherited
        if (claim)
          found.push(underClaim(claim, value.trim(), site, name).filter((it) => site !== 'text' || !isExample(it)))
        if (value.length < SHORTEST || this.#seenTexts.has(value)) return
        this.#seenTexts.add(value)
        this.#onText?.(value)
        const json = jsonIn(value)
        if (json === undefined) found.push(inText(value, 'text'))
        else visit(json, name, depth === 0 ? site : 'text', depth + 1)
      } else if (typeof value === 'object' && value && depth < LIMITS.depth && !this.#seenObjects.has(value)) {
        if (depth <= DEEPEST_SHARED) this.#seenObjects.add(value)
        if (isObject(value)) {
          for (const key of Object.keys(value)) visit(value[key], nameOf(key, value, name), site, depth + 1)
        } else if (Array.isArray(value)) {
          // A header may be a pair, as in `[["x-api-key", "…"]]`.
          const first = value.length === 2 && typeof value[0] === 'string' && /^[\w-]{1,40}$/.test(value[0]) && value[0]
          for (const [i, item] of value.entries())
            visit(item, i === 1 && first && !claimOf(name) ? first : name, site, depth + 1)
        }
      }
    }
    visit(root, '', site, 0)
    return found.flat()
  }

  /** A body in any format. */
  credentialsInBody(text: string, site: Site): string[] {
    const isForm = /^[\w.%[\]-]+=\S*$/.test(text) || text.startsWith('--')
    if (!isForm) return this.credentialsIn(text, site)
    const grant = text.includes('grant_type=') ? captured(text, /(?:^|&)code=([^&]+)/g) : []
    const codes = grant.filter((code) => isSecret('secret', code, 'sent')).flatMap(withDecoded)
    return [...codes, ...inText(text, text.startsWith('--') ? 'text' : 'field')]
  }
}

/** The name that says most about a member. Some take theirs from a sibling or from their parent. */
function nameOf(key: string, siblings: JsonObject, parent: string): string {
  const named = (it: Json | undefined) => (typeof it === 'string' && it.length <= 80 ? it : undefined)
  if (key === 'value' || key === 'Value') return named(siblings.name ?? siblings.Name ?? siblings.key) ?? parent
  if (key === 'key' && claimOf(named(siblings.type) ?? '') === 'secret') return 'secret'
  if (key === 'code' && 'grant_type' in siblings) return 'secret'
  return key === 'token' ? `${parent}.token` : key
}

const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1] as string)

/** A percent-encoded value, and its spelling too where encoding it again would give another. */
function withDecoded(raw: string): string[] {
  const value = decoded(raw)
  return raw === value || raw === encodeURIComponent(value.toWellFormed()) ? [value] : [value, raw]
}

/** Percent-decoding that leaves a stray `%` alone. */
export function decoded(text: string): string {
  return text.includes('%')
    ? (new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get('') ?? text)
    : text
}
