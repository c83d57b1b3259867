// What becomes of a log that is to be written. A plain replay never loads this.

import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { readCassetteIfSound, writeCassette } from '../../cassette/file.ts'
import { fitToRewrite, leaksIn, lineWithSecret, placeOf, refuseLeaks, withoutLeaks } from '../../cassette/leaks.ts'
import type { Recording } from '../../cassette/log.ts'
import { messageOf, RespoolError } from '../../core/errors.ts'
import { readText, removeAbandonedDrafts } from '../../core/files.ts'
import { shownPath } from '../../core/text/printable.ts'
import type { Secrets } from '../../values/secrets/secrets.ts'
import type { Matcher } from '../match/matcher.ts'
import type { SessionSettings } from '../settings.ts'
import { isSameRun } from './same-run.ts'
import { checkTarget, whyNotSaved } from './save-guard.ts'

/** Gives what the file now holds: `fresh`, or with `mayKeep` the old recording if that is the same run. */
export function save(
  { path, advice }: SessionSettings,
  fresh: Recording,
  matcher: Matcher,
  mayKeep: boolean,
): Recording {
  checkTarget(path)
  const old = readCassetteIfSound(path)
  refuseLoss(path, fresh, old)
  const { secrets } = matcher.bindings
  refuseLeaks(path, fresh, secrets, advice.leaveOut)
  const keep =
    mayKeep &&
    old &&
    isSameRun(old, fresh, matcher) &&
    leaksIn(old, secrets).next().done &&
    !lineWithSecret(readText(path, 'cassette'), old, secrets)
  if (!keep) writeCassette(path, fresh)
  removeAbandonedDrafts(path)
  return keep ? old : fresh
}

/** The same for an update, which differs from the recording that it replayed. */
export function saveUpdate(settings: SessionSettings, fresh: Recording, secrets: Secrets): Recording {
  const { path, recording: old, advice } = settings
  checkTarget(path)
  refuseLoss(path, fresh, old)
  const recording = fitToRewrite(path, fresh, secrets, advice.leaveOut)
  writeCassette(path, recording)
  removeAbandonedDrafts(path)
  return recording
}

function refuseLoss(path: string, fresh: Recording, old: Recording | undefined): void {
  const problem = whyNotSaved(fresh, old)
  if (!problem) return
  const kept = existsSync(path) ? 'The file is unchanged' : 'Nothing was saved'
  throw new RespoolError('refused', `${shownPath(path)}: ${problem} ${kept}.`)
}

/** A recording that is not saved was still paid for, so it is kept, away from the cassettes. */
export function setAside(path: string, redacted: () => Recording, secrets: Secrets): void {
  const notice = `respool: ${shownPath(path)} was not saved.`
  try {
    const aside = join(mkdtempSync(join(tmpdir(), 'respool-unsaved-')), basename(path))
    const { recording, leaks } = withoutLeaks(redacted(), secrets)
    writeCassette(aside, recording)
    if (leaks[0]) console.error(`respool: a secret is in ${placeOf(leaks[0])}, so the copy has no such part.`)
    console.error(`${notice} What was recorded is in ${aside}`)
  } catch (error) {
    console.error(`${notice} What was recorded could not be kept elsewhere either: ${messageOf(error)}`)
  }
}
