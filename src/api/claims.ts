// Two tests that record to one path would overwrite each other. Recording the same path again later is how a cassette is
// renewed, so this process can tell only when two recordings overlap. A test runner knows more, and adds its own check.
import { RespoolError } from '../core/errors.ts'
import { followLinks } from '../core/files.ts'
import { shownPath } from '../core/text/printable.ts'

interface Claims {
  /** The last save of each file, by its real path. */
  saves: Map<string, { by: string }>
  /** Called with a cassette's path before its first live call. It throws if another test has recorded that file. */
  runnerCheck?: ((path: string) => void) | undefined
}

// A test runner may load this module more than once.
const KEY = Symbol.for('respool.claims.1')
const holder = globalThis as { [KEY]?: Claims }
holder[KEY] ??= { saves: new Map() }
export const claims: Claims = holder[KEY]

/** Call this when a recording opens. What it returns runs the save, unless another recording has saved the file since. */
export function claimPath(path: string, by: string): <T>(save: () => T) => T {
  claims.runnerCheck?.(path)
  const file = followLinks(path)
  const before = claims.saves.get(file)
  return (save) => {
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
  }
}

/** The place in the user's code that called `entryPoint`, as `file:line:column`. */
export function callerOf(entryPoint: (...args: never[]) => unknown): () => string {
  const trace: { stack?: string } = {}
  Error.captureStackTrace(trace, entryPoint)
  return () => trace.stack?.split('\n')[1]?.replace(/^\s*at (?:.*\()?(?:file:\/\/)?|\)$/g, '') ?? 'an unknown caller'
}
