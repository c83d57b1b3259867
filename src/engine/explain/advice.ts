import { relative } from 'node:path'
import { shellWord } from '../../core/text/printable.ts'
import { sharedEnds } from '../../core/text/shared-ends.ts'
import { dotted, type Mismatch } from './mismatches.ts'

/** How a message tells its reader to fix things. That depends on what ran the cassette. */
export interface Advice {
  /** The command that records this cassette again. */
  record: string
  /** The command that takes a prompt edit into it. */
  accept: string
  mask(name: string, pattern: RegExp): string
  variable(name: string): string
  ignore(path: string): string
  sideTraffic(pattern: string): string
  /** A sentence, without its full stop, on giving a run a variable or mask that the cassette has. */
  declare(kind: 'mask' | 'variable', name: string): string
}

/** `test` runs the one test, and `suite` every test that shares its prompts. */
export function adviceFor(test = thisCommand(), suite = test): Advice {
  return {
    record: `RESPOOL_MODE=record ${test}`,
    accept: `npx respool accept -- ${suite}`,
    mask: (name, pattern) => `cassette.mask('${name}', /${pattern.source}/${pattern.flags})`,
    variable: (name) => `cassette.variable('${name}', ${name})`,
    ignore: (path) => `ignore: [${quoted(path)}]`,
    sideTraffic: (pattern) => `sideTraffic: [${quoted(pattern)}]`,
    declare: (kind, name) => `Call cassette.${kind}('${name}', ...) before this request`,
  }
}

const quoted = (text: string) => JSON.stringify(text).replace(/^"([^']*)"$/, "'$1'")

function thisCommand(): string {
  if (process.env.VITEST) return 'npx vitest run'
  const script = process.argv[1]
  if (!script) return '<your test command>'
  return `node ${process.env.NODE_TEST_CONTEXT ? '--test ' : ''}${shellWord(relative('.', script))}`
}

interface Noise {
  what: string
  name: string
  pattern: RegExp
  /** The model may repeat it, so it may need to be a variable. */
  echoed?: boolean
}

/** The more specific come first. */
const NOISE: Noise[] = [
  { what: 'a UUID', name: 'uuid', pattern: /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i, echoed: true },
  { what: 'a timestamp', name: 'timestamp', pattern: /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?/ },
  { what: 'a time of day', name: 'time', pattern: /\b\d\d?:\d\d:\d\d(?:\.\d+)?(?:\s[AP]M)?/ },
  { what: 'a timestamp', name: 'timestamp', pattern: /\b1\d{9}(?:\d{3}|\.\d+)?\b/ },
  { what: 'a port', name: 'port', pattern: /(?<=(?:localhost|\d\.\d{1,3}|\]):|\bport\W{1,3})\d{4,5}\b/i, echoed: true },
  { what: 'a duration', name: 'duration', pattern: /\b\d+(?:\.\d+)? ?(?:ms|µs|s|secs?|(?:milli)?seconds?)\b/ },
  { what: 'a duration', name: 'duration', pattern: /(?<=(?:duration|elapsed)\w{0,8}\W{1,3})\d+(?:\.\d+)?/i },
]

/** How far around the first difference a value can reach. */
const REACH = 60

/** Lines of advice, if the difference is a value that changes in every run. The sides are as they are shown. */
export function noiseAdvice({ recorded, live, path }: Mismatch, advice: Advice): string[] {
  if (typeof recorded !== 'string' || typeof live !== 'string') {
    const varies =
      path && typeof recorded === 'number' && typeof live === 'number' && /time|seed|_at$|stamp/i.test(dotted(path))
    return varies ? [`If it changes in every run, leave it out of matching: ${advice.ignore(dotted(path))}`] : []
  }
  // A timestamp starts with today's date, which is shown as its placeholder.
  const [a, b] = [recorded, live].map((text) => text.replace(/\{\{today\d*\}\}/g, '2000-01-01')) as [string, string]
  const at = sharedEnds(a, b).head
  const from = Math.max(0, at - REACH)
  const covers = (pattern: RegExp, text: string) =>
    text
      .slice(from, at + REACH)
      .matchAll(new RegExp(pattern, `${pattern.flags}g`))
      .some((match) => from + match.index <= at && at <= from + match.index + match[0].length)
  const noise = NOISE.find(({ pattern }) => covers(pattern, a) && covers(pattern, b))
  if (!noise) return []
  return [
    `This looks like ${noise.what} that changes in every run.`,
    `  Ignore it:                ${advice.mask(noise.name, noise.pattern)}`,
    ...(noise.echoed ? [`  If the model repeats it:  ${advice.variable(noise.name)}, then record again`] : []),
  ]
}
