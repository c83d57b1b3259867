// What `respool learn` says at its end.
import { excerpt, plural, printable, shellWord, shownPath } from '../../../core/text/printable.ts'
import { diffOf } from '../../../engine/explain/describe.ts'
import type { Learnt, Observation } from '../../../values/learn/evidence.ts'
import { warn } from '../../terminal.ts'
import type { LearnResult } from './learn.ts'
import type { Lesson } from './lesson.ts'

const MOST_CHANGES = 5
const MOST_EXAMPLES = 4

/** Gives the exit code. */
export function printOutcome(result: LearnResult, command: string[]): number {
  switch (result.outcome) {
    case 'learnt': {
      const { lessons } = result
      for (const { path, learnt } of lessons)
        console.log(printable(`\n${shownPath(path)}\n${learnt.map(ruleLines).join('\n')}`))
      const rules = plural(lessons.flatMap(({ learnt }) => learnt).length, 'rule')
      const done = `Learnt ${rules} for ${plural(lessons.length, 'cassette')}, and a strict replay passed.`
      warn(`\n${lessons.length === 0 ? 'Nothing to learn: every run matched its cassettes.' : done}`)
      return 0
    }
    case 'changed':
      for (const lesson of result.lessons) for (const text of changeTexts(lesson)) console.log(printable(`\n${text}`))
      warn(
        '\nThat is the same in every run and differs from the recording, so it is a real change. No cassette was changed.',
      )
      warn('  If it is intended, record again, or take a prompt edit in with `respool accept`.')
      warn(`  If only the machine differs:  npx respool learn --unchanged -- ${command.map(shellWord).join(' ')}`)
      return 1
    case 'refused':
      warn(
        `\n${result.refusals.map(({ reason, path }) => (reason.includes(shownPath(path)) ? reason : `${shownPath(path)}: ${reason}`)).join('\n\n')}`,
      )
      warn(`\nNo rule can make up for that, so no cassette was changed.`)
      return 1
    case 'unproved': {
      const why = result.refusals.length > 0 ? 'missed' : `failed with exit code ${result.code}`
      warn(`\nThe strict replay ${why}, so no cassette was changed.`)
      return 1
    }
    case 'failed':
      warn(
        `The command failed with exit code ${result.code} before it replayed a cassette. Run it by itself to see why.`,
      )
      return 1
    case 'interrupted':
      warn('\nThe command was interrupted, so no cassette was changed.')
      return result.code
  }
}

function ruleLines({ name, rule: { pattern, key, id }, examples }: Learnt): string {
  const notes = `${key === undefined ? '' : ` in "${key}"`}${id ? ', an id' : ''}`
  const shown = examples.slice(0, MOST_EXAMPLES).map((it) => excerpt(it))
  return `  ${name}: ${pattern}${notes}\n    such as ${shown.join(', ')}`
}

function changeTexts({ path, recording, realChanges }: Lesson): string[] {
  const texts = realChanges.map((change) => {
    const [recorded, live] = [change.recorded, change.live].map((token) => lineWith(token, change))
    return [diffOf({ recorded, live }), recording.entries[change.entry]?.line] as const
  })
  const distinct = [...new Map(texts.toReversed())].reverse()
  const shown = distinct.slice(0, MOST_CHANGES).map(([diff, line]) => `${shownPath(path)}:${line}\n${diff}`)
  return distinct.length > MOST_CHANGES
    ? [...shown, `And ${plural(distinct.length - MOST_CHANGES, 'more change')}.`]
    : shown
}

function lineWith(token: string, { key, before, after }: Observation): string {
  const line = before.replace(/.*\n/s, '') + token + after.replace(/\n.*/s, '')
  return line === token && key ? `${key}: ${token}` : line
}
