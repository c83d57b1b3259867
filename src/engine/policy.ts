/** All that differs between the modes. */
export interface Policy {
  /** What `cassette.mode` says. */
  mode: 'replay' | 'record' | 'update' | 'live'
  /** Whether the cassette's entries answer the calls that match them. If not, the run starts from an empty recording. */
  replays: boolean
  /** What becomes of a call that the recording has no match for. */
  unmatched: 'fail' | 'live' | 'accept' | 'learn'
  /** What becomes of the log when the run has succeeded. */
  atEnd: 'nothing' | 'save' | 'stage'
  /** What goes live goes to a script, so it may carry a dummy key. */
  isScripted?: true
}

export const POLICIES = {
  replay: { mode: 'replay', replays: true, unmatched: 'fail', atEnd: 'nothing' },
  record: { mode: 'record', replays: false, unmatched: 'live', atEnd: 'save' },
  update: { mode: 'update', replays: true, unmatched: 'live', atEnd: 'save' },
  live: { mode: 'live', replays: false, unmatched: 'live', atEnd: 'nothing' },
  script: { mode: 'live', replays: false, unmatched: 'live', atEnd: 'nothing', isScripted: true },
  accept: { mode: 'replay', replays: true, unmatched: 'accept', atEnd: 'stage' },
  learn: { mode: 'replay', replays: true, unmatched: 'learn', atEnd: 'stage' },
  prove: { mode: 'replay', replays: true, unmatched: 'fail', atEnd: 'stage' },
  relink: { mode: 'replay', replays: true, unmatched: 'fail', atEnd: 'nothing' },
  list: { mode: 'replay', replays: true, unmatched: 'fail', atEnd: 'nothing' },
} satisfies Record<string, Policy>
