import type { JsonEvent, WireVariations } from '../../variations/contract.ts'
import { overlaid } from '../../variations/stream-edits.ts'
import { anthropicVariations, emptyFirstInput } from '../anthropic/variations.ts'

const { split, merge, unstreamed, rules } = anthropicVariations

/** What a guardrail adds to the events. Unstreamed, the metrics are in headers. */
const additionsTo = ({ data }: JsonEvent) =>
  Object.fromEntries(Object.entries(data).filter(([key]) => /^amazon-bedrock-(?!invocationMetrics)/.test(key)))

export const invokeVariations: WireVariations = {
  split,
  merge,
  unstreamed: {
    members: unstreamed.members,
    url: (url) => url.replace(/\/invoke-with-response-stream(?=\?|$)/, '/invoke'),
    document: (events) => ({ ...unstreamed.document(events), ...overlaid(events.map(additionsTo)) }),
  },
  quirks: [{ ...emptyFirstInput, providers: ['bedrock'] }],
  rules,
}
