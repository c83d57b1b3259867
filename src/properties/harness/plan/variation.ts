export const BREAKS = ['cut', 'reset', 'overload'] as const

export interface Break {
  kind: (typeof BREAKS)[number]
  /** How many events arrive first. */
  after: number
  /** Half of the next event arrives too. */
  partway?: boolean
  /** The events are counted with their deltas split, which opens places that the recording lacks. */
  finer?: boolean
}

/** `refused` is a connection that is lost before any reply. */
export type Fault = { kind: 'status'; status: number } | { kind: 'refused' } | Break

/** A slice of the places where a variation could apply. Without one, it applies at all of them. */
export type Span = [from: number, to: number]

/** Where chunks end: inside multi-byte characters, inside what separates events, or at places that `salt` picks. */
export type Aim = 'characters' | 'separators' | 'anywhere'

/** A change of the events. */
export type Reshaping =
  | { kind: 'split-deltas'; size: number; span?: Span }
  | { kind: 'merge-deltas' }
  | { kind: 'pings'; span?: Span }
  | { kind: 'quirk'; name: string }

/** A change of the bytes that carry them. */
export type Rechunking =
  | { kind: 'comments'; span?: Span }
  | { kind: 'line-ends' }
  | { kind: 'merge-chunks'; span?: Span }
  | { kind: 'split-bytes'; aim: Aim; salt: number; span?: Span }

export type Change = Reshaping | Rechunking | { kind: 'late' } | { kind: 'fault'; fault: Fault }

/** One change of one reply. `index` is the exchange's place in the recording, from 0. */
export type Variation = Change & { index: number }

/** What one run changes. It has at most one fault. */
export type Plan = Variation[]

/** What a change came to, where it changed anything. */
export interface Changed<T> {
  to: T
  /** A clause for the failure's message. */
  says: string
  /** At how many places it applied, if it has a span that could be narrowed. */
  places?: number
}

export const within = <T>(places: T[], span: Span | undefined): T[] => (span ? places.slice(...span) : places)
