// Replies are Anthropic's, once the framing has taken each event out of its base64. Bedrock adds a guardrail's verdict:
//
//   {"type":"message_stop","amazon-bedrock-guardrailAction":"INTERVENED"}
//
// The stop reason beside it is a plain end or missing, so the verdict is taken for the finish reason.
import { asObject, type JsonObject } from '../../../core/json/values.ts'
import { type CompletionResponse, completionResponse } from '../../model/completion.ts'
import { AnthropicAccumulator, readReply as readMessage } from '../anthropic/reply.ts'

export const GUARDRAIL_INTERVENED = 'INTERVENED'

const isGuarded = (data: JsonObject) => data['amazon-bedrock-guardrailAction'] === GUARDRAIL_INTERVENED

const asGuarded = (completion: CompletionResponse | undefined) =>
  completionResponse({ ...completion, finish_reason: GUARDRAIL_INTERVENED })

export class InvokeAccumulator extends AnthropicAccumulator {
  #guarded = false

  override push(data: JsonObject, eventName: string | null): void {
    this.#guarded ||= isGuarded(data) || isGuarded(asObject(data.message))
    super.push(data, eventName)
  }

  override completion(): CompletionResponse {
    return this.#guarded ? asGuarded(super.completion()) : super.completion()
  }
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  return isGuarded(body) ? asGuarded(readMessage(body)) : readMessage(body)
}
