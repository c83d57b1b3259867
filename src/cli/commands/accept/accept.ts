import { shownPath } from '../../../core/text/printable.ts'
import type { AcceptedEdit } from '../../../engine/replay/replayer.ts'
import type { StagedCassette, Versioned } from '../../../engine/stage.ts'
import { type OfflineRun, type Refusal, refusalIfChanged, runOffline } from '../../process/run-offline.ts'
import { writeAll } from '../../write-all.ts'

/** One distinct edit, and how far it reaches. */
export interface CountedEdit extends AcceptedEdit {
  calls: number
  cassettes: number
}

/** Only `accepted` has written anything. */
export type AcceptResult =
  | { outcome: 'accepted'; changes: CountedEdit[]; paths: string[] }
  | { outcome: 'refused'; refusals: Refusal[] }
  | { outcome: 'failed' | 'interrupted'; code: number }

type Edit = Extract<StagedCassette, { text: string }> & Versioned

/** Runs a test command offline, and takes its prompt edits into all its cassettes or into none. */
export async function accept(command: string[]): Promise<AcceptResult> {
  const { code, interrupted, staged } = await runOffline<StagedCassette>(command, 'accept')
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
  const [first] = versions as [Edit]
  if (versions.some((version) => version.text !== first.text)) {
    return 'It was replayed more than once, with different edits. Give each test its own cassette, and mask what varies.'
  }
  return refusalIfChanged(first)?.reason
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
