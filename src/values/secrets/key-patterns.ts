import type { Span } from '../../core/json/spans.ts'
import { runsOn } from '../edit/edits.ts'

/** Credentials whose issuers give them a recognisable form. */
const KEY = new RegExp(
  [
    /c?sk-[\w-]{20,}/,
    /[sr]k_(?:live|test)_\w{16,}/,
    /AIza[\w-]{35,}/,
    /ya29\.[\w.-]{20,}[\w-]/,
    /(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/,
    /(?:ABSK|bedrock-api-key-)[A-Za-z\d+/]{40,}={0,2}/,
    /(?:gh[pousr]|hf|gsk|r8|npm|fw|vck)_[A-Za-z\d]{24,}/,
    /(?:github_pat_|tgp_v1_|lsv2_(?:pt|sk)_|glpat-|nvapi-|tvly-|xox[abeprs]-)[\w-]{20,}/,
    /(?:xai|pplx)-[A-Za-z\d]{32,}/,
    /eyJ[\w-]{8,4096}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
    // The lines may be numbered or quoted, so anything may follow. But with no base64 nearby, this is code that names the marker.
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?=[\s\S]{0,120}?[A-Za-z\d+/]{32})(?:[^-]|-(?!--)){40,8192}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'g',
)

/** Slugs such as `sk-learn-pipeline-tutorial` have the prefix of a key, but are made of words. */
const WORDS = /^[a-z]{1,14}(?:[-_]{1,2}(?:[a-z]{1,14}|v?\d{1,2})){2,}$/
const BLOB = /^(?:data:[\w/+.;=-]+;base64,)?[\w+/-]{100,}={0,2}$/
const AMID_BASE64 = /^[A-Za-z\d+/]{63}[+/]$/
const END_OF_WORD = /[^\w-]|-----|$/g

export function keysIn(text: string): Span[] {
  const keys: Span[] = []
  if (text.length < 20) return keys
  let isBlob: boolean | undefined
  KEY.lastIndex = 0
  for (let match = KEY.exec(text); match; match = KEY.exec(text)) {
    const start = match.index
    // Enough base64 spells a key's prefix by chance.
    if (start > 0) isBlob ??= BLOB.test(text)
    if (isBlob) break
    if (!startsToken(text, start)) KEY.lastIndex = endOfWord(text, start)
    else if (!WORDS.test(match[0])) keys.push({ start, end: KEY.lastIndex })
  }
  return keys
}

function startsToken(text: string, at: number): boolean {
  if (text.startsWith('-----', at)) return true
  return !runsOn(text, at, /[\w-]/) && !AMID_BASE64.test(text.slice(Math.max(0, at - 64), at))
}

function endOfWord(text: string, at: number): number {
  END_OF_WORD.lastIndex = at + 1
  return END_OF_WORD.exec(text)?.index ?? text.length
}

/** The start that all the keys of one kind share, such as `sk-ant-api03-`. Empty for a secret of no known form. */
export function publicPrefixOf(secret: string): string {
  if (keysIn(secret)[0]?.start !== 0) return ''
  return /^(?:AIza|AKIA|ASIA|ABSK|(?:[A-Za-z]{1,8}\d{0,2}[-_.])(?:[a-z]{2,8}\d{0,2}[-_]){0,2})/.exec(secret)?.[0] ?? ''
}
