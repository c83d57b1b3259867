// Two tests of one run that record to the same file would overwrite each other, and one session cannot tell that from
// recording again. So a test claims the file before its first live call, and the second test is refused.
import { hash } from 'node:crypto'
import { linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { claims } from '../api/claims.ts'
import { RespoolError } from '../core/errors.ts'
import { followLinks } from '../core/files.ts'
import { printable, shownPath } from '../core/text/printable.ts'
import { currentTestRun, type TestInfo } from './test-run.ts'

type Claimant = Pick<TestInfo, 'id' | 'name'>

/** Checks the recordings of the test file that is about to run. */
export function claimRecordings(testFile: string, firstToClaim: FirstToClaim): void {
  const outsideTests = { id: crypto.randomUUID(), name: `${shownPath(testFile)}, outside its tests` }
  claims.runnerCheck = (path) => {
    const { id, name } = currentTestRun()?.test ?? outsideTests
    const first = firstToClaim(followLinks(path), { id, name })
    if (first.id === id) return
    const advice = 'Give each its own path. Projects that run the same test file each need their own "dir".'
    const both = `  First:     ${first.name}\n  Refused:   ${name}`
    throw new RespoolError(
      'refused',
      `${shownPath(path)}: two tests record to this file. ${advice}\n${printable(both)}`,
    )
  }
}

/** Claims something, such as a file, and gives whoever claimed it first. */
export type FirstToClaim = (key: string, claimant: Claimant) => Claimant

/** `folder` is shared by the workers of one run, and emptied between runs. With none, claims hold within one test file. */
export const claimsIn = (folder: string | undefined): FirstToClaim =>
  folder === undefined ? claimsInMemory() : claimsInFolder(folder)

function claimsInMemory(): FirstToClaim {
  const firsts = new Map<string, Claimant>()
  return (key, claimant) => {
    const first = firsts.get(key) ?? claimant
    firsts.set(key, first)
    return first
  }
}

function claimsInFolder(folder: string): FirstToClaim {
  return (key, claimant) => {
    const [draft, claim] = [join(folder, crypto.randomUUID()), join(folder, hash('sha256', key))]
    mkdirSync(folder, { recursive: true })
    writeFileSync(draft, JSON.stringify(claimant))
    try {
      // Of several workers only one can make the link, and none ever reads a claim that is half written.
      linkSync(draft, claim)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    }
    return JSON.parse(readFileSync(claim, 'utf8'))
  }
}
