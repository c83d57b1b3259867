import { join } from 'node:path'
import { checkedText } from '../cassette/file.ts'
import type { Recording } from '../cassette/log.ts'
import { writeAtomically } from '../core/files.ts'
import type { Json } from '../core/json/values.ts'
import type { Advice } from '../engine/explain/advice.ts'
import type { Matcher } from '../engine/match/matcher.ts'
import { type AcceptedChange, Replay } from '../engine/replay/replay.ts'
import { replayedOutcome } from '../engine/tool-values.ts'
import { ACCEPT_VARIABLE, type CassetteOptions } from './options.ts'
import type { Session } from './session.ts'

/** What one cassette leaves for `respool accept`: its new text, or why it has none. */
export type StagedCassette = { path: string } & ({ text: string; changes: AcceptedChange[] } | { refused: string })

export class ReplaySession implements Session {
  readonly mode = 'replay'
  readonly replay: Replay
  readonly handle: Session['handle']
  readonly bindings: Session['bindings']
  readonly #path: string
  readonly #stage = process.env[ACCEPT_VARIABLE]

  constructor(path: string, recording: Recording, matcher: Matcher, options: CassetteOptions, advice: Advice) {
    const { speed, hooks } = options
    this.#path = path
    this.replay = new Replay(recording, matcher, { path, speed, advice, accepting: Boolean(this.#stage) })
    this.replay.hooks = hooks
    this.handle = this.replay.handle
    this.bindings = () => matcher.bindings
  }

  get fault() {
    return this.replay.miss
  }

  get calls() {
    return this.replay.used.length
  }

  traffic() {
    return { exchanges: this.replay.used, variables: this.replay.recording.variables }
  }

  async tool(name: string, args: Json[]): Promise<unknown> {
    return replayedOutcome(this.replay.tool(name, args))
  }

  async finish(): Promise<void> {
    const { replay } = this
    replay.stop()
    const unused = replay.unused()
    if (unused) throw unused
    if (replay.accepted.length === 0) return
    this.#leave({ path: this.#path, text: checkedText(this.#path, replay.recording), changes: replay.accepted })
  }

  async abandon(): Promise<void> {
    this.replay.stop()
    if (this.fault) this.#leave({ path: this.#path, refused: this.fault.message })
  }

  #leave(staged: StagedCassette): void {
    if (this.#stage) writeAtomically(join(this.#stage, `${crypto.randomUUID()}.json`), JSON.stringify(staged))
  }
}
