import type { RecordedRequest } from '../cassette/exchange.ts'
import { RespoolError } from '../core/errors.ts'
import type { Replay } from '../engine/replay.ts'
import type { Wire } from '../wire/contract.ts'
import { ProviderError } from '../wire/provider-error.ts'
import { outcomeOf } from '../wire/read-reply.ts'
import { wireOf } from '../wire/registry.ts'
import { modelRequest, readReply } from './http-provider.ts'
import type { Provider } from './provider.ts'

export interface ReplayProviderOptions {
  /** Replays only the calls that asked for this model, as each provider of a recorded `fallback` chain must. */
  model?: string
}

/**
 * A provider that answers from a cassette in replay mode. It finds the recorded call with the same system prompt,
 * messages and tools, and reads that call's bytes as it would a live reply.
 */
export function replayProvider(
  cassette: { readonly mode: string; readonly replay?: Replay | undefined },
  options: ReplayProviderOptions = {},
): Provider {
  const { replay } = cassette
  if (!replay) {
    const advice = 'To record, use httpProvider({ ..., fetch: cassette.fetch }), which replays too.'
    throw new RespoolError('usage', `replayProvider needs an open cassette in replay mode. ${advice}`)
  }
  const modelOf = (wire: Wire, { url, json }: RecordedRequest) =>
    wire.readRequest(new URL(url), { ...(json as object), messages: [] }).model

  return {
    apiSchema: replay.recording.exchanges.map(({ request }) => wireOf(request)).find(Boolean)?.name,
    async complete(request) {
      const signal = request.signal ?? null
      signal?.throwIfAborted()
      const written = new Map<Wire, RecordedRequest['json']>()
      const asSent = (recorded: RecordedRequest) => {
        const wire = wireOf(recorded)
        if (!wire || (options.model !== undefined && modelOf(wire, recorded) !== options.model)) return undefined
        if (!written.has(wire)) {
          const { body } = wire.writeRequest(modelRequest(request, { model: modelOf(wire, recorded) }), {
            baseUrl: wire.client.baseUrl,
            apiKey: undefined,
          })
          written.set(wire, JSON.parse(JSON.stringify(body)))
        }
        return { ...recorded, json: written.get(wire) }
      }
      const { exchange, reply, response } = await replay.byContent(asSent, signal).catch((error) => {
        throw error instanceof RespoolError && error.code === 'miss' ? new ProviderError('miss', error.message) : error
      })
      const wire = wireOf(exchange.request) as Wire
      try {
        return await readReply(wire, await response, null, signal)
      } catch (error) {
        signal?.throwIfAborted()
        // A recorded reset or abort arrives as `fetch` would raise it, and the recording can classify it.
        throw error instanceof ProviderError ? error : outcomeOf(wire, reply)
      }
    },
  }
}
