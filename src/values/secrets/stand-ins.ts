// What an app gets in place of a secret that this run does not know. The cassette keeps the secret's shape, which is
// only what its issuer gives all its keys, and a stand-in is made from that:
//
//   sk-proj-Zq8xT2mLp0Vb7RkW4nYc     text:20:sk-proj-     sk-proj-standin7KqmW2bXcR9Lp

import { createHash, generateKeyPairSync } from 'node:crypto'
import { asObject, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'
import { processWide, testRealm } from '../../core/realm.ts'
import { publicPrefixOf } from './key-patterns.ts'

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
const JWT = /^eyJ[\w-]+\.(eyJ[\w-]+)\.[\w-]*$/

/** A mark with no space in it. `wasSent` says whether a text is in the recorded requests, where it is no secret. */
export function shapeOf(secret: string, wasSent: (text: string) => boolean): string {
  const claims = claimsOf(secret)
  if (claims) return `jwt:${JSON.stringify(publicClaims(claims, '', wasSent)).replaceAll(' ', '\\u0020')}`
  if (secret.startsWith('-----BEGIN')) return 'pem'
  if (UUID.test(secret)) return 'uuid'
  if (/^\d+$/.test(secret)) return `digits:${secret.length}`
  if (/^[\da-f]{16,}$/.test(secret)) return `hex:${secret.length}`
  const prefix = publicPrefixOf(secret)
  return `text:${secret.length - prefix.length}${prefix && `:${prefix}`}`
}

export function claimsOf(token: string): JsonObject | undefined {
  const payload = JWT.exec(token)?.[1]
  return payload === undefined ? undefined : asObject(parseJson(Buffer.from(payload, 'base64url').toString()))
}

/** Claims that say what a token is for, and not whose it is. */
const IMPERSONAL = /^(?:iss|aud|scope|scp|typ|token_use|roles?|permissions|ver)$/
/** These are set anew, from the time of the replay. */
const TIMES = new Map([
  ['iat', -60],
  ['nbf', -60],
  ['auth_time', -60],
  ['exp', 24 * 60 * 60],
])

function publicClaims(value: Json, key: string, wasSent: (text: string) => boolean): Json {
  if (Array.isArray(value)) return value.map((item) => publicClaims(item, key, wasSent))
  if (typeof value === 'string') return IMPERSONAL.test(key) || wasSent(value) ? value : 'standin'
  if (typeof value === 'number') return !TIMES.has(key) && wasSent(String(value)) ? value : 0
  if (typeof value !== 'object' || value === null) return value
  const members = Object.entries(asObject(value))
  return Object.fromEntries(members.map(([name, member = null]) => [name, publicClaims(member, name, wasSent)]))
}

const LONGEST = 8192

/** Every stand-in that this process has made, with the name of its secret. */
export const standInsGiven = processWide('stand-ins.1', () => new Map<string, string>())

/** The same for one `name` in every run, apart from a token's times and a private key. */
export function standInFor(name: string, shape = ''): string {
  const standIn = drawStandIn(name, shape)
  standInsGiven.set(standIn, name)
  return standIn
}

function drawStandIn(name: string, shape: string): string {
  const [, kind, rest = ''] = /^(\w*):?(.*)$/.exec(shape) ?? []
  const length = Math.min(Number.parseInt(rest, 10) || 24, LONGEST)
  const drawn = (alphabet: string, count: number) => {
    const bytes = createHash('shake256', { outputLength: count }).update(name).digest()
    return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('')
  }
  const text = (count: number) => `${count >= 16 ? 'standin' : ''}${drawn(LETTERS_AND_DIGITS, count)}`.slice(0, count)
  switch (kind) {
    case 'jwt':
      return [{ alg: 'RS256', typ: 'JWT' }, withTimes(asObject(parseJson(rest)))]
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .concat(text(43))
        .join('.')
    case 'pem':
      return throwawayKey()
    case 'uuid':
      return drawn(HEX, 30).replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-')
    case 'digits':
      return drawn('123456789', length)
    case 'hex':
      return drawn(HEX, length)
    default:
      return rest.replace(/^\d*:?/, '') + text(length)
  }
}

const HEX = '0123456789abcdef'
const LETTERS_AND_DIGITS = 'ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789'

function withTimes(claims: JsonObject): JsonObject {
  const seconds = Math.floor(testRealm().Date.now() / 1000)
  const times = [...TIMES].flatMap(([name, offset]) => (name in claims ? [[name, seconds + offset]] : []))
  return { ...claims, ...Object.fromEntries(times) }
}

/** An app may parse a private key and sign with it, so this is a real one, which unlocks nothing. */
function throwawayKey(): string {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  return String(privateKey.export({ type: 'pkcs8', format: 'pem' })).trim()
}
