// Notes, while recording, what other entries did while each was under way.
//
//   call 1  ├──────────────────┤     event 1 after call 3 began
//   call 2    ├────┤                 event 1 after call 3 ended
//   call 3           ├─────┤
//
// Only the latest entry to begin and the latest to end are named. The rest follows, since entries are stored in the
// order in which they began, and each end names the one before it. So the notes grow no faster than the run.
import type { Entry, Wait } from '../../cassette/log.ts'
import { now } from '../../core/clock.ts'

/** One entry's place on the timeline. */
export interface Track {
  /** The app is about to get this frame. A reply's head counts as its first frame. */
  frame(index: number): void
  /** Gives the whole milliseconds since the entry began. */
  end(): number
}

/** An entry began or ended, so many milliseconds into this run. */
export interface SeenStep {
  id: number
  kind: Wait['until']
  time: number
}

export class Timeline {
  /** All that has happened, in order. */
  readonly steps: SeenStep[] = []
  readonly #start = now()
  readonly #latest: Partial<Record<Wait['until'], number>> = {}
  #nextId: number

  /** The ids of the `recorded` entries are taken. */
  constructor(recorded: readonly Entry[]) {
    this.#nextId = recorded.reduce((next, { id = 0 }) => Math.max(next, id + 1), 0)
  }

  /** For a replayed entry, which others may wait for and which is not changed. What this gives notes its end, once. */
  pass({ id }: Entry): () => void {
    this.#take(id as number, 'began')
    let isOver = false
    return () => {
      if (!isOver) this.#take(id as number, 'ended')
      isOver = true
    }
  }

  /** With `eachEvent`, every frame keeps its waits. Otherwise only the last frame that waited does. */
  begin(entry: Entry, eachEvent = false): Track {
    const [id, began] = [this.#nextId++, now()]
    entry.id = id
    entry.at = Math.round(began - this.#start)
    this.#take(id, 'began')
    const seen = { ...this.#latest }

    const note = (frame?: number) => {
      for (const until of ['began', 'ended'] as const) {
        const other = this.#latest[until]
        if (other === undefined || other === seen[until]) continue
        seen[until] = other
        entry.waits ??= []
        const earlier = entry.waits.findLastIndex((wait) => wait.until === until)
        const isReplaced = earlier >= 0 && frame !== undefined && (!eachEvent || entry.waits[earlier]?.frame === frame)
        if (isReplaced) entry.waits.splice(earlier, 1)
        entry.waits.push({ ...(frame !== undefined && { frame }), entry: other, until })
      }
    }
    return {
      frame: note,
      end: () => {
        note()
        this.#take(id, 'ended')
        return Math.round(now() - began)
      },
    }
  }

  #take(id: number, kind: SeenStep['kind']): void {
    this.#latest[kind] = id
    this.steps.push({ id, kind, time: Math.round(now() - this.#start) })
  }
}
