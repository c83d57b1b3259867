// Two tests that record to one path would overwrite each other. Recording the same path again later is how a cassette is
// renewed, so this process can tell only when two recordings overlap. A test runner knows more, and adds its own check.

import { AsyncLocalStorage } from 'node:async_hooks'
import { RespoolError } from '../core/errors.ts'
import { followLinks } from '../core/files.ts'
import { processWide } from '../core/realm.ts'
import { shownPath } from '../core/text/printable.ts'
import type { Claim } from '../engine/settings.ts'

interface Claims {
  /** The last save of each file, by its real path. */
  saves: Map<string, { by: string }>
  /** Called with a cassette's path before its first live call. It throws if another test has recorded that file. */
  runnerCheck?: ((path: string) => void) | undefined
}

export const claims = processWide<Claims>('claims.1', () => ({ saves: new Map() }))

/** Call this when a run that may save opens. Its save is refused if another recording has saved the file since. */
export function claimOn(path: string, by: string): Claim {
  const file = followLinks(path)
  const before = claims.saves.get(file)
  // A child's call comes in another async context than its test's.
  const inOpener = AsyncLocalStorage.snapshot()
  let isTaken = false
  const take = () => {
    if (!isTaken) inOpener(() => claims.runnerCheck?.(path))
    isTaken = true
  }
  return {
    take,
    guardSave(save) {
      take()
      const last = claims.saves.get(file)
      if (last && last !== before) {
        const both = `  Saved:       ${last.by}\n  Not saved:   ${by}`
        throw new RespoolError(
          'refused',
          `${shownPath(path)}: two recordings share this file. Give each its own.\n${both}`,
        )
      }
      const saved = save()
      claims.saves.set(file, { by })
      return saved
    },
  }
}

/** The place in the user's code that called `entryPoint`, as `file:line:column`. */
export function callerOf(entryPoint: (...args: never[]) => unknown): () => string {
  const trace: { stack?: string } = {}
  Error.captureStackTrace(trace, entryPoint)
  return () => trace.stack?.split('\n')[1]?.replace(/^\s*at (?:.*\()?(?:file:\/\/)?|\)$/g, '') ?? 'an unknown caller'
}
