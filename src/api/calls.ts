import { type JsonObject, parseJson } from '../core/json/values.ts'
import type { Session } from '../engine/session.ts'
import { modelCallsOf } from '../report/calls/model-calls.ts'
import type { CompletionResponse } from '../wire/model/completion.ts'
import type { ModelRequest } from '../wire/model/request.ts'
import type { WireName } from '../wire/registry.ts'
import { ProviderError } from '../wire/reply/provider-error.ts'

/** One call to a model: what the agent sent, in no vendor's terms, and what it got back. */
export interface ModelCall extends Pick<ModelRequest, 'model' | 'system' | 'messages' | 'tools'> {
  /** The protocol that it was made in. */
  wire: WireName
  /** The request's JSON, as it was sent. */
  body: JsonObject
  /** `null` if the call failed, or its reply has not ended. */
  completion: CompletionResponse | null
}

export function callsOf(session: Session): ModelCall[] {
  if (session.failure) throw session.failure
  return modelCallsOf(session.actualExchanges).map(({ wire, request, exchange, outcome }) => {
    const { model, system, messages, tools } = request
    const completion = outcome instanceof ProviderError ? null : outcome
    const call = { wire: wire.name, model, system, messages, tools, body: exchange.request.json, completion }
    // A copy, since a test that sorts a list must not change what is saved. This way keeps big integers exact.
    return parseJson(JSON.stringify(call)) as unknown as ModelCall
  })
}
