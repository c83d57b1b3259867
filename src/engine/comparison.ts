// What comparing two requests gives.
import type { Json, JsonPath } from '../core/json.ts'
import { excerpt } from '../core/printable.ts'

export type Section = 'URL' | 'model' | 'system prompt' | 'tools' | 'messages' | 'options' | 'body'

export interface Difference {
  section: Section
  /** A sentence without its full stop. */
  headline: string
  /** The two sides at the place where they differ. `undefined` is absence. */
  recorded: Json | undefined
  live: Json | undefined
  /** Where that is in the body, when it has such a place. */
  path?: JsonPath
  /** A value on the cassette's line for this, where the recorded side itself would not be found. */
  landmark?: string
}

export interface Comparison {
  /** In the order in which a model would meet them. */
  differences: Difference[]
  /** How many messages are the same from the start, and how many differ or are on one side only. */
  sharedMessages: number
  otherMessages: number
}

export const dotted = (path: JsonPath): string => excerpt(path.join('.'), 120)
