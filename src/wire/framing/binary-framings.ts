import { awsEventStream } from './aws-event-stream.ts'
import type { Framing } from './framing.ts'

/** Framings whose text form is not their bytes, so that a stored stream has to name them. */
export const BINARY_FRAMINGS: readonly Framing[] = [awsEventStream]
