/** All that differs between the modes. */
export interface Policy {
  /** What `cassette.mode` says. */
  mode: 'replay' | 'record' | 'live'
  /** What becomes of a call that the recording has no match for. */
  unmatched: 'fail' | 'live' | 'accept' | 'learn'
  /** What becomes of the log when the run has succeeded. */
  atEnd: 'nothing' | 'save' | 'stage'
}

/** `record` and `live` start from an empty recording, so none of their calls has a match. */
export const POLICIES = {
  replay: { mode: 'replay', unmatched: 'fail', atEnd: 'nothing' },
  record: { mode: 'record', unmatched: 'live', atEnd: 'save' },
  live: { mode: 'live', unmatched: 'live', atEnd: 'nothing' },
  accept: { mode: 'replay', unmatched: 'accept', atEnd: 'stage' },
  learn: { mode: 'replay', unmatched: 'learn', atEnd: 'stage' },
  prove: { mode: 'replay', unmatched: 'fail', atEnd: 'stage' },
} satisfies Record<string, Policy>
