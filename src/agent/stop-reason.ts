import type { CompletionResponse } from '../wire/completion.ts'
import { WIRES } from '../wire/registry.ts'

const NORMAL = ['end_turn', 'max_tokens', 'tool_use', 'stop_sequence', 'refusal', 'pause_turn']

/** A completion's finish reason, normalised. A test double speaks no wire, so any wire that knows its word will do. */
export function stopReasonOf(completion: CompletionResponse, apiSchema: string): string | null {
  const wire = WIRES.find(({ name }) => name === (completion.native?.wire ?? apiSchema))
  if (wire) return wire.stopReason(completion)
  const word = completion.finish_reason
  if (word === null || NORMAL.includes(word)) return word
  return WIRES.map((it) => it.stopReason(completion)).find((reason) => NORMAL.includes(reason ?? '')) ?? word
}
