// Whether a difference looks like a value that changes in every run. This only chooses the advice, and never a match.
import { sharedEnds } from '../../core/text/shared-ends.ts'
import type { Advice } from './advice.ts'
import { dotted, type Mismatch } from './mismatches.ts'

interface Look {
  what: string
  pattern: RegExp
  /** The name for a rule, where the pattern is narrow enough to be suggested as one. */
  name?: string
}

/** The more specific come first. */
const LOOKS: Look[] = [
  { what: 'a UUID', name: 'uuid', pattern: /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i },
  { what: 'a timestamp', name: 'timestamp', pattern: /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?/ },
  { what: 'a time of day', name: 'time', pattern: /\b\d\d?:\d\d:\d\d(?:\.\d+)?(?:\s[AP]M)?/ },
  { what: 'a timestamp', name: 'timestamp', pattern: /\b1\d{9}(?:\d{3}|\.\d+)?\b/ },
  { what: 'a port', name: 'port', pattern: /(?<=(?:localhost|\d\.\d{1,3}|\]):|\bport\W{1,3})\d{4,5}\b/i },
  { what: 'a process id', name: 'pid', pattern: /(?<=\bpid\W{1,3})\d+/i },
  { what: 'a duration', name: 'duration', pattern: /\b\d+(?:\.\d+)? ?(?:ms|µs|s|secs?|(?:milli)?seconds?)\b/ },
  { what: 'a duration', name: 'duration', pattern: /(?<=(?:duration|elapsed|time)\w{0,8}\W{1,3})\d+(?:\.\d+)?/i },
  { what: 'a hash', pattern: /(?<![a-z\d])[\da-f]{6,}(?![a-z\d])/i },
  { what: 'an id', pattern: /(?<![a-z\d])(?=[a-z]*\d[a-z\d]*[a-z]|(?:[a-z]*\d){4})[a-z\d]{6,}/i },
]

/** The live side is shown with its placeholders, which stand here for text of their form. */
const SAMPLES: [RegExp, string][] = [
  [/\{\{today\d*\}\}/g, '2000-01-01'],
  [/\{\{time\d+:[^}]*\}\}/g, '00:00:00'],
  [/\{\{unix\w+\}\}/g, '1000000000'],
  [/\{\{uuid\d+\}\}/g, '00000000-0000-0000-0000-000000000000'],
]

/** How far around the first difference a value can reach. */
const REACH = 80

export interface Noise {
  advice: string[]
  /** People write such values into prompts too, so it may be an edit after all. */
  couldBeEdit: boolean
}

/** The sides are as they are shown. `isRepeated` says whether a reply holds a text. */
export function noiseIn(mismatch: Mismatch, advice: Advice, isRepeated: (text: string) => boolean): Noise | undefined {
  const { recorded, live, path } = mismatch
  const learn = `  Learn what varies:        ${advice.learn}`
  if (typeof recorded === 'number' && typeof live === 'number') {
    if (!path || !/time(?!out)|seed|_at$|stamp/i.test(dotted(path))) return undefined
    const ignore = `  Or leave it out:          ${advice.ignore(dotted(path))}`
    return { advice: ['This may be a number that changes in every run.', learn, ignore], couldBeEdit: true }
  }
  const found = typeof recorded === 'string' && typeof live === 'string' ? lookOf(recorded, live) : undefined
  if (!found) return undefined
  const { what, name, pattern, token } = found
  // A mask leaves replies alone, so the agent would be handed the recorded value.
  const rule = name && advice[isRepeated(token) ? 'variable' : 'mask'](name, pattern)
  return {
    advice: [
      `This looks like ${what} that changes in every run.`,
      learn,
      ...(rule ? [`  Or write the rule:        ${rule}`] : []),
    ],
    couldBeEdit: name === 'duration' || name === 'time',
  }
}

function lookOf(recorded: string, live: string): (Look & { token: string }) | undefined {
  // Where the recording has a placeholder there is a rule already, and this run's value broke it.
  const { head } = sharedEnds(recorded, live)
  const opened = recorded.lastIndexOf('{{', head)
  if (opened >= 0 && recorded.indexOf('}}', opened) + 2 > head) return undefined

  const [a, b] = [recorded, live].map((text) =>
    SAMPLES.reduce((it, [placeholder, sample]) => it.replace(placeholder, sample), text),
  ) as [string, string]
  const at = sharedEnds(a, b).head
  const from = Math.max(0, at - REACH)
  const tokenOf = (pattern: RegExp, text: string) =>
    text
      .slice(from, at + REACH)
      .matchAll(new RegExp(pattern, `${pattern.flags}g`))
      .find((match) => from + match.index <= at && at <= from + match.index + match[0].length)?.[0]
  for (const look of LOOKS) {
    const [token, other] = [tokenOf(look.pattern, a), tokenOf(look.pattern, b)]
    if (token && other && token !== other && /\d/.test(token + other)) return { ...look, token }
  }
  return undefined
}
