// Two cassettes may store the same prompt differently, when one has a rule or a placeholder that the other lacks, or
// numbers its placeholders in another order. This takes such differences out, and leaves the real ones:
//
//   stored   Never use {{tmp2}} as pid 4312       reconciled   Never use {{tmp}} as pid {{learnt.pid}}
//            Always use {{tmp1}} as pid {{learnt.pid}}         Always use {{tmp}} as pid {{learnt.pid}}

import type { Recording } from '../../cassette/log.ts'
import { alignedBlocks } from '../../core/align.ts'
import { escapeRegExp } from '../../core/text/escape-regexp.ts'
import { MASK, placeholder, placeholdersIn, SECRET } from '../../values/placeholders.ts'
import { parsePattern, partsOfLearnt } from '../../values/rules.ts'

type Known = Pick<Recording, 'rules' | 'variables'>
type Texts = [before: string, after: string]

const PLACEHOLDER = '\\{\\{[^{}]+\\}\\}'
const WORDS = new RegExp(`\\s*(?:(?:${PLACEHOLDER}|[^\\s",])+|[",])|\\s+`, 'g')
const ONE_WORD = '[^\\s"\'<>,;]+'
const PLAIN_WORD = /^\s*\p{L}+\p{P}?$/u
const CLOCK_WORDS =
  '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*|[AaPp][Mm]|GMT|UTC|at'

/** What may stand in the other cassette where one has a built-in placeholder, besides another placeholder. */
const BUILT_IN: [name: RegExp, value: string][] = [
  [/^(?:time|expiry|unix(?:_[mun]s)?)$/, `(?:[\\d\\s:.,/+TZ-]|${CLOCK_WORDS}|\\{\\{today[^{}]*\\}\\}){1,60}`],
  [/^today$/, '(?!)'],
  [/^uuid$/, '[\\da-fA-F-]{8,36}'],
  [/^tmp$/, '[^\\s"\']*(?:tmp|[Tt]emp|folders)[^\\s"\']*'],
  [new RegExp(`^(?:${MASK}|${SECRET})$`), ONE_WORD],
]

/** A longer passage is a rewrite, and not a value. */
const LONGEST_VALUE = 2000

const unnumbered = (name: string) => name.replace(/(?<=^(?:tmp|today|uuid))\d+$|\.\d+$/, '')

/** Gives the function that reconciles a text of the first cassette with one of the second. */
export function reconciler(first: Known, second: Known): (before: string, after: string) => Texts {
  const [namesA, namesB] = [first, second].map(({ variables }) => new Set(Object.keys(variables).map(unnumbered)))
  const isName = (name: string) =>
    [namesA, namesB].some((names) => names?.has(unnumbered(name))) || BUILT_IN.some(([it]) => it.test(name))
  const patterns = [first, second].flatMap(({ rules }) => [
    ...Object.values(rules?.masks ?? {}).flatMap((all) => all.map((it) => [parsePattern(it), MASK] as const)),
    ...Object.entries(rules?.variables ?? {}).flatMap(([name, all]) =>
      all.map((it) => [parsePattern(it), name] as const),
    ),
  ])

  function normalised(text: string): string {
    // Placeholders are at the odd places. A pattern such as /\d+/ must not look inside one.
    const applied = (whole: string, [pattern, name]: (typeof patterns)[number]) =>
      whole
        .split(new RegExp(`(${PLACEHOLDER})`))
        .map((part, i) => (i % 2 ? part : part.replace(pattern, (value) => value && placeholder(name))))
        .join('')
    return patterns
      .reduce(applied, text)
      .replace(/(?<=\{\{)[\w.-]+(?=[:}])/g, (name) => (isName(name) ? unnumbered(name) : name))
  }

  /** The pattern of a placeholder's values, or `undefined` if only that very placeholder will do. */
  function valuesOf(name: string): string | undefined {
    const builtIn = BUILT_IN.find(([it]) => it.test(name))
    if (builtIn) return builtIn[1]
    const learnt = Object.entries({ ...first.rules?.learnt, ...second.rules?.learnt })
    const [, rule] = learnt.find(([key]) => name === `learnt.${key}`) ?? []
    if (rule) return partsOfLearnt(rule.pattern).token
    if (name === 'root' || name === 'home' || (namesA?.has(name) && namesB?.has(name))) return undefined
    // A variable's fingerprint starts with the length of its value, which may be several words.
    const length = Number.parseInt(first.variables[name] ?? second.variables[name] ?? '', 10)
    return length > 0 ? `${ONE_WORD}|.{${length}}` : ONE_WORD
  }

  function standsFor(template: string, text: string): boolean {
    const found = placeholdersIn(template, isName)
    if (found.length === 0 || template.length + text.length > LONGEST_VALUE) return false
    const pieces = found.map(({ start, end, name }, i) => {
      const values = valuesOf(name)
      const here = values === undefined ? escapeRegExp(template.slice(start, end)) : `(?:${values}|${PLACEHOLDER})`
      return escapeRegExp(template.slice(found[i - 1]?.end ?? 0, start)) + here
    })
    return new RegExp(`^${pieces.join('')}${escapeRegExp(template.slice(found.at(-1)?.end))}$`).test(text)
  }

  const agreed = (a: string, b: string): Texts => (standsFor(a, b) ? [a, a] : standsFor(b, a) ? [b, b] : [a, b])

  return (before, after) => {
    const [a, b] = [normalised(before), normalised(after)]
    if (a === b || !(a + b).includes('{{')) return [a, b]
    const pieces = alignedBlocks(a.match(WORDS) ?? [], b.match(WORDS) ?? []).flatMap(
      ({ same, before, after }): Texts[] => {
        const whole: Texts = same ? [before.join(''), after.join('')] : agreed(before.join(''), after.join(''))
        // Next to a real edit, a word is taken for a value only if it is no plain word, and its place leaves no doubt.
        if (whole[0] === whole[1] || before.length !== after.length) return [whole]
        return before.map((word, i): Texts => {
          const words: Texts = [word, after[i] as string]
          return words.some((it) => PLAIN_WORD.test(it)) ? words : agreed(...words)
        })
      },
    )
    return [pieces.map(([it]) => it).join(''), pieces.map(([, it]) => it).join('')]
  }
}
