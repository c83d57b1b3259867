// The words that the rest of this folder shares. A mutation is one thing that a provider might do to a reply.
// A variation is a mutation of one call, and a plan is the variations of one run:
//
//   [{ index: 0, kind: 'line-ends' }, { index: 1, kind: 'fault', fault: { kind: 'status', status: 429 } }]

export const BREAKS = ['cut', 'reset', 'overload'] as const

/** A fault in a reply that has begun. */
export interface Break {
  kind: (typeof BREAKS)[number]
  /** How many events arrive first. */
  after: number
  /** Half of the next event arrives too. */
  partway?: boolean
  /** The deltas are split first, so that the break can fall inside one that was recorded whole. */
  finer?: boolean
}

/** `refused` is a connection that is lost before any reply. */
export type Fault = { kind: 'status'; status: number } | { kind: 'refused' } | Break

/** A slice of the places where a variation could apply. Without one, it applies at all of them. */
export type Span = [from: number, to: number]

/** Where chunks end: inside multi-byte characters, inside what separates events, or at places that `salt` picks. */
export type CutAim = 'characters' | 'separators' | 'anywhere'

/** A mutation of a reply's events. */
export type Reshaping =
  | { kind: 'split-deltas'; size: number; span?: Span }
  | { kind: 'merge-deltas' }
  | { kind: 'pings'; span?: Span }
  | { kind: 'quirk'; name: string }

/** A mutation of the bytes that carry them. */
export type Rechunking =
  | { kind: 'comments'; span?: Span }
  | { kind: 'line-ends' }
  | { kind: 'merge-chunks'; span?: Span }
  | { kind: 'split-bytes'; aim: CutAim; salt: number; span?: Span }

export type Mutation = Reshaping | Rechunking | { kind: 'late' } | { kind: 'fault'; fault: Fault }

/** A mutation of one reply. `index` is the exchange's place in the recording, from 0. */
export type Variation = Mutation & { index: number }

/** What one run changes. It has at most one fault. */
export type Plan = Variation[]

/** The result of a mutation. */
export interface Mutated<T> {
  /** What the reply, its events or its chunks became. */
  to: T
  /** A clause for the failure's message, such as "lines end in CRLF". */
  says: string
  /** At how many places it applied, if it has a span that could be narrowed. */
  places?: number
}

export const within = <T>(places: T[], span: Span | undefined): T[] => (span ? places.slice(...span) : places)
