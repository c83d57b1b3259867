import type { Wire } from '../../wire/contract.ts'
import type { CompletionResponse } from '../../wire/model/completion.ts'
import { WIRES } from '../../wire/registry.ts'

const NORMAL = ['end_turn', 'max_tokens', 'tool_use', 'stop_sequence', 'refusal', 'pause_turn']

/**
 * A completion's finish reason, normalised. A test double speaks no wire and a fallback chain several,
 * so after the expected wire, any that knows the word will do.
 */
export function stopReasonOf(completion: CompletionResponse, expected: Wire | undefined): string | null {
  const word = expected ? expected.stopReason(completion) : completion.finish_reason
  if (word === null || NORMAL.includes(word) || completion.native) return word
  return WIRES.map((it) => it.stopReason(completion)).find((reason) => NORMAL.includes(reason ?? '')) ?? word
}

/** The wire that a completion came on, as far as that can be told. */
export function wireBehind(completion: CompletionResponse, apiSchema: string): Wire | undefined {
  return WIRES.find(({ name }) => name === (completion.native?.wire ?? apiSchema))
}
