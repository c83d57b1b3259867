import { relative, sep } from 'node:path'
import { shellWord, unicodeEscape } from '../../core/text/printable.ts'
import { type Advice, adviceFor } from '../../engine/explain/advice.ts'

/** The commands that run one test again, and its file. `others` holds the titles of the file's other tests. */
export function rerunAdvice(file: string, titles: string[], others: () => string[][], flags: string[]): Advice {
  const path = relative('.', file).replaceAll(sep, '/').replace(/^-/, './-')
  const suite = ['npx', 'vitest', 'run', ...flags, path].map(shellWord).join(' ')
  return {
    ...adviceFor(suite),
    // Only a failure needs this, and working it out for every test would take quadratic time.
    get record() {
      return adviceFor(`${suite} -t ${shellWord(patternFor(titles, others()))}`).record
    },
  }
}

/** The bare title where that selects nothing else, since every test that it selects is paid for. */
function patternFor(titles: string[], others: string[][]): string {
  const title = titles.at(-1) ?? ''
  // The command line would read these as a flag or a number.
  const isMisread = title.startsWith('-') || !Number.isNaN(Number(title))
  const isUnique = !others.some((other) => other.join(' > ').includes(title))
  // Vitest 5 joins titles with " > ", and 4.1 with a space.
  return isUnique && !isMisread ? escaped(title) : `^${titles.map(escaped).join('[ >]+')}$`
}

function escaped(title: string): string {
  return title
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, unicodeEscape)
}
