import { statSync } from 'node:fs'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { readText, writeAtomically } from '../../../core/files.ts'
import { shownPath } from '../../../core/text/printable.ts'
import type { AcceptedEdit } from '../../../engine/replay/replayer.ts'
import { ACCEPT_VARIABLE, type StagedCassette } from '../../../engine/stage.ts'
import { type OfflineRun, runOffline } from '../../process/run-offline.ts'

/** One distinct edit, and how far it reaches. */
export interface CountedEdit extends AcceptedEdit {
  calls: number
  cassettes: number
}

export interface Refusal {
  path: string
  reason: string
}

/** Only `accepted` has written anything. */
export type AcceptResult =
  | { outcome: 'accepted'; changes: CountedEdit[]; paths: string[] }
  | { outcome: 'refused'; refusals: Refusal[] }
  | { outcome: 'failed' | 'interrupted'; code: number }

type Edit = Extract<StagedCassette, { text: string }> & { stagedAt: number }

/** Runs a test command offline, and takes its prompt edits into all its cassettes or into none. */
export async function accept(command: string[]): Promise<AcceptResult> {
  const { code, interrupted, staged } = await runOffline<StagedCassette>(command, ACCEPT_VARIABLE)
  if (interrupted) return { outcome: 'interrupted', code }

  const { edits, refusals } = oneForEachCassette(staged)
  if (refusals.length > 0) return { outcome: 'refused', refusals }
  if (code !== 0) return { outcome: 'failed', code }
  writeAll(edits)
  return { outcome: 'accepted', changes: counted(edits), paths: edits.map(({ path }) => path) }
}

/** A cassette may have been staged several times, by repeats or by tests that share it. */
function oneForEachCassette(staged: OfflineRun<StagedCassette>['staged']): { edits: Edit[]; refusals: Refusal[] } {
  const edits: Edit[] = []
  const refusals: Refusal[] = []
  for (const [path, versions] of Map.groupBy(staged, ({ path }) => path)) {
    const refused = versions.find((version) => 'refused' in version)
    const reason = refused?.refused ?? whyUnsafe(versions as Edit[])
    if (reason) refusals.push({ path, reason })
    else edits.push(versions[0] as Edit)
  }
  return { edits, refusals }
}

function whyUnsafe(versions: Edit[]): string | undefined {
  const [{ path, text, stagedAt }] = versions as [Edit]
  if (versions.some((version) => version.text !== text)) {
    return 'It was replayed more than once, with different edits. Give each test its own cassette, and mask what varies.'
  }
  const modifiedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity
  const isNewer = modifiedAt === Infinity || (modifiedAt > stagedAt && modifiedAt <= Date.now() + 1000)
  return isNewer ? 'The file changed while the command ran. Run this again.' : undefined
}

/** Each write is atomic. If one fails, those before it are undone. */
function writeAll(edits: Edit[]): void {
  const written: { path: string; before: string }[] = []
  try {
    for (const { path, text } of edits) {
      const before = readText(path, 'cassette')
      writeAtomically(path, text)
      written.push({ path, before })
    }
  } catch (cause) {
    for (const { path, before } of written) writeAtomically(path, before)
    throw new RespoolError('write-failed', `${messageOf(cause)}\nNo cassette was changed.`, { cause })
  }
}

function counted(edits: Edit[]): CountedEdit[] {
  const all = edits.flatMap(({ path, changes }) => changes.map((change) => ({ ...change, path })))
  return [...Map.groupBy(all, ({ headline, diff }) => `${headline}\n${diff}`).values()]
    .map((same) => {
      const [{ headline, diff }] = same as [AcceptedEdit & { path: string }]
      return { headline, diff, calls: same.length, cassettes: new Set(same.map(({ path }) => path)).size }
    })
    .sort((a, b) => b.calls - a.calls)
}

/** A refusal in two or three lines. The test's own failure shows the rest. */
export function briefly({ path, reason }: Refusal): string {
  const lines = reason.split('\n\n', 1)[0]?.split('\n') ?? []
  return [shownPath(path), ...lines.map((line) => `  ${line}`)].join('\n')
}
