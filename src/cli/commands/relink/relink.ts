// `respool relink`: runs a test command offline to learn which tests lack their cassettes and which cassettes lack their
// tests, then again with each such test trying such a cassette, until every pair is tried or ruled out. That takes two
// or three runs, and one more for each further cassette that starts with the same call.
import { basename } from 'node:path'
import { shownPath } from '../../../core/text/printable.ts'
import type { ListedFile } from '../../../runner/cassette-names.ts'
import { type Unnamed, unnamedCassettes } from '../../../runner/relink/orphans.ts'
import type { StagedTrial } from '../../../runner/relink/trial.ts'
import { runOffline } from '../../process/run-offline.ts'
import { mentionsOf, removeEmptyFolders } from '../prune/prune.ts'
import { planFor, type Seeker, seekersIn, type Trial, type Verdict, verdictOn } from './evidence.ts'
import { moveAll } from './move.ts'

/** Only `done` may have moved anything. `code` is that of the command's last run. */
export type RelinkResult =
  | ({ outcome: 'done'; code: number; doubts: string[] } & Verdict)
  | { outcome: 'interrupted' | 'no tests'; code: number }

/** `onRun` is told before each run how many tests are to try a cassette in it. */
export async function relink(command: string[], onRun: (tests: number) => void): Promise<RelinkResult> {
  const files = new Map<string, ListedFile>()
  const trials: Trial[] = []
  let unnamed: Unnamed[] = []
  let seekers: Seeker[] = []
  let code = 0
  for (let before = ''; ; ) {
    const plan = planFor(seekers)
    const isSettled = seekers.every(({ open }) => open.length === 0)
    // A command that stops at its first failure may have more tests behind those that now have a cassette.
    const mayGoFurther = code !== 0 && seekers.length > 0 && seekers.every(({ fits }) => fits.length > 0)
    if (JSON.stringify(plan) === before || (before && isSettled && !mayGoFurther)) break
    before = JSON.stringify(plan)
    onRun(seekers.filter(({ open }) => open.length > 0).length)
    const run = await runOffline<ListedFile | StagedTrial>(command, 'relink', true, plan)
    code = run.code
    if (run.interrupted) return { outcome: 'interrupted', code }

    const known = files.size
    for (const staged of run.staged) {
      if ('tried' in staged) trials.push(staged)
      else files.set(`${staged.folder}\0${JSON.stringify(staged.tests)}`, staged)
    }
    if (files.size > known) unnamed = unnamedIn([...files.values()])
    const orphans = unnamed.flatMap(({ path, doubt }) => (doubt ? [] : path))
    seekers = seekersIn(trials, orphans)
  }
  if (trials.length === 0) return { outcome: 'no tests', code }

  const verdict = verdictOn(seekers)
  moveAll(verdict.moves)
  const folders = [...files.values()].map(({ cassettes }) => cassettes)
  for (const { from } of verdict.moves) removeEmptyFolders(from, folders)
  return { outcome: 'done', code, doubts: [...new Set(unnamed.flatMap(({ doubt }) => doubt ?? []))], ...verdict }
}

/** A cassette that outlived its test may have been put to use by `withCassette` or a script. */
function unnamedIn(files: ListedFile[]): Unnamed[] {
  const unnamed = unnamedCassettes(files)
  const names = unnamed.flatMap(({ path, doubt }) => (doubt ? [] : basename(path)))
  const mentions = mentionsOf(names, files)
  return unnamed.map(({ path, doubt }) => {
    const mention = mentions.get(basename(path))
    return { path, doubt: doubt ?? (mention && `${shownPath(path)}: ${mention}`) }
  })
}
