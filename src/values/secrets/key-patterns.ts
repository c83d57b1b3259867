import type { Span } from '../../core/json/spans.ts'
import { runFinder } from '../../core/text/runs.ts'
import { runsOn } from '../edit/edits.ts'

/** Credentials whose issuers give them a recognisable form: the start that all of a kind share, and the rest. */
const FORMS: [prefix: RegExp, rest: RegExp][] = [
  // Model providers and the services around them.
  [/c?sk-(?:ant-[a-z]{3,5}\d\d-|(?:proj|svcacct|admin|or-v1|lf)-)?/, /[\w-]{20,}/],
  [/ek_/, /[\da-f]{32}(?![A-Za-z\d])/],
  [/(?:hf|gsk|r8|fw|vc[piark])_/, /[A-Za-z\d]{24,}/],
  [/tgp_v1_|lsv2_(?:pt|sk)_|nvapi-|tvly-(?:dev-|prod-)?|pcsk_/, /[\w-]{20,}/],
  [/(?:xai|pplx)-/, /[A-Za-z\d]{32,}/],
  // Google.
  [/AIza/, /[\w-]{35,}/],
  [/AQ\./, /[\w-]{40,}/],
  [/ya29\./, /[\w.-]{20,}[\w-]/],
  [/GOCSPX-/, /[\w-]{24,}/],
  // Other clouds.
  [/AKIA|ASIA|ABIA|ACCA/, /[A-Z\d]{16}(?![A-Za-z\d])/],
  [/ABSK|bedrock-api-key-/, /[A-Za-z\d+/]{40,}={0,2}/],
  [/LTAI/, /[A-Za-z\d]{20}(?![A-Za-z\d])/],
  [/do[opr]_v1_|dapi|shp(?:at|ca|pa|ss)_|sbp_/, /[\da-f]{32,}/],
  [/cf(?:k|ut|at)_/, /[A-Za-z\d]{48}/],
  [/hv[sbr]\./, /[\w-]{90,}/],
  [/tskey-[a-z]{2,20}-|sb_secret_/, /[\w-]{24,}/],
  // Code and packages.
  [/ghs_/, /\d{1,20}_[\w-]{8,4096}\.[\w-]{8,}\.[\w-]{8,}/],
  [/(?:gh[pousr]|npm)_/, /[A-Za-z\d]{24,}/],
  [/glpat-/, /[\w-]{20,}(?:\.\w\w\.\w{9}|\.\w{9})?/],
  [/github_pat_|dckr_pat_/, /[\w-]{20,}/],
  [/pypi-(?=AgE)/, /[\w-]{50,}/],
  // Other services.
  [/xox[abeoprs]-|xapp-/, /[\w-]{20,}/],
  [/[sr]k_(?:live|test)_/, /\w{16,}/],
  [/whsec_|glc_|ops_(?=eyJ)/, /[A-Za-z\d+/]{32,}={0,3}/],
  [/lin_api_|ntn_|glsa_/, /[A-Za-z\d]{32}\w*/],
  [/figd_|ATATT3/, /[\w=-]{40,}/],
  [/SG\./, /[\w-]{22}\.[\w-]{43}/],
  [/AGE-SECRET-KEY-1/, /[A-Z\d]{58}/],
]

const JWT = /eyJ(?<![\w-]{12})[\w-]{8,4096}\.eyJ[\w-]{8,}\.[\w-]{8,}/
/** The lines may be numbered or quoted, so anything may follow. But with no base64 nearby, this is code that names the marker. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[\s\S]{0,120}?[A-Za-z\d+/]{32})(?:[^-]|-(?!--)){40,8192}(?:-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?/g

const KEY = new RegExp(
  [...FORMS.map(([prefix, rest]) => `(?:${prefix.source})${rest.source}`), JWT.source].join('|'),
  'g',
)
/** Every `KEY` is a run of at least 20 of these characters. Only such runs are searched, which skips most of a text. */
const KEY_CHARACTERS = /[\w+/=.-]+/y
const nextLongRun = runFinder(/[\w+/=.-]/, 20)
const PUBLIC_PREFIX = new RegExp(
  `^(?:${FORMS.map(([prefix, rest]) => `(?:${prefix.source})(?=${rest.source})`).join('|')})`,
)

/** Slugs such as `sk-learn-pipeline-tutorial` have the prefix of a key, but are made of words. */
const WORDS = /^[a-z]{1,14}(?:[-_]{1,2}(?:[a-z]{1,14}|v?\d{1,2})){2,}$/
const BLOB = /^(?:data:[\w/+.;=-]+;base64,)?[\w+/-]{100}[\w+/-]*={0,2}$/
const AMID_BASE64 = /^[A-Za-z\d+/]{63}[+/]$/
const END_OF_WORD = /[^\w-]|-----|$/g

export function keysIn(text: string): Span[] {
  const keys: Span[] = []
  let isBlob: boolean | undefined
  for (let at = nextLongRun(text); at >= 0; at = nextLongRun(text, KEY_CHARACTERS.lastIndex)) {
    KEY_CHARACTERS.lastIndex = at
    const [run = ''] = KEY_CHARACTERS.exec(text) ?? []
    KEY.lastIndex = 0
    for (let match = KEY.exec(run); match; match = KEY.exec(run)) {
      const start = at + match.index
      // Enough base64 spells a key's prefix by chance.
      if (start > 0) isBlob ??= BLOB.test(text)
      if (isBlob) return keys
      if (!startsToken(text, start)) KEY.lastIndex = endOfWord(run, match.index)
      else if (!WORDS.test(match[0])) keys.push({ start, end: at + KEY.lastIndex })
    }
  }
  if (!text.includes('-----BEGIN')) return keys
  const files = [...text.matchAll(PRIVATE_KEY)].map(({ 0: key, index }) => ({ start: index, end: index + key.length }))
  const isInFile = ({ start }: Span) => files.some((file) => start >= file.start && start < file.end)
  return [...keys.filter((key) => !isInFile(key)), ...files].sort((a, b) => a.start - b.start)
}

function startsToken(text: string, at: number): boolean {
  return !runsOn(text, at, /[\w-]/) && !AMID_BASE64.test(text.slice(Math.max(0, at - 64), at))
}

function endOfWord(text: string, at: number): number {
  END_OF_WORD.lastIndex = at + 1
  return END_OF_WORD.exec(text)?.index ?? text.length
}

/** The start that all the keys of one kind share, such as `sk-ant-api03-`. Empty for a secret of no known form. */
export function publicPrefixOf(secret: string): string {
  return PUBLIC_PREFIX.exec(secret)?.[0] ?? ''
}
