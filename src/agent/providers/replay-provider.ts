import type { RecordedRequest } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { toJson } from '../../core/json/schema.ts'
import { asObject } from '../../core/json/values.ts'
import type { Replay } from '../../engine/replay/replay.ts'
import type { Wire } from '../../wire/contract.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { readReply } from './http-provider.ts'
import { modelRequest } from './model-request.ts'
import type { Provider } from './provider.ts'
import { ServedTurns } from './served-turns.ts'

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
  const replay = cassette?.replay
  if (!replay) {
    const advice = 'To record, use httpProvider({ ..., fetch: cassette.fetch }), which replays too.'
    throw new RespoolError('usage', `replayProvider needs an open cassette in replay mode. ${advice}`)
  }
  const served = new ServedTurns()

  return {
    apiSchema: replay.recording.exchanges.map(({ request }) => wireOf(request)).find(Boolean)?.name,
    async complete(request) {
      const live = modelRequest(request)
      const signal = request.signal ?? null
      signal?.throwIfAborted()
      const { exchange, reply, response } = await replay
        .byContent(writerOf(live, served, options), served.essenceBeside(live.messages), signal)
        .catch((error) => {
          throw error instanceof RespoolError && error.code === 'miss'
            ? new ProviderError('miss', error.message)
            : error
        })
      const wire = wireOf(exchange.request) as Wire
      try {
        const completion = await readReply(wire, await response, null, signal)
        served.add(completion)
        return completion
      } catch (error) {
        signal?.throwIfAborted()
        // A recorded reset or abort arrives as `fetch` would raise it, and the recording can classify it.
        throw error instanceof ProviderError ? error : outcomeOf(wire, reply)
      }
    },
  }
}

/** Gives the live request as it would be sent in a recorded one's place. `undefined` for one that cannot answer it. */
function writerOf(live: ModelRequest, served: ServedTurns, options: ReplayProviderOptions) {
  const bodies = new Map<string, RecordedRequest['json']>()
  return (recorded: RecordedRequest): RecordedRequest | undefined => {
    const wire = wireOf(recorded)
    if (!wire) return undefined
    // The history is not needed for this, and reading it is slow.
    const { model, previous } = wire.readRequest(new URL(recorded.url), { ...asObject(recorded.json), messages: [] })
    if (options.model !== undefined && model !== options.model) return undefined
    const added = previous === null ? undefined : served.after(previous, live.messages)
    const key = `${wire.name} ${model} ${added && previous}`
    if (!bodies.has(key)) {
      const request = { ...live, model, ...(added && { messages: added, previous }) }
      const { body } = wire.writeRequest(request, { baseUrl: wire.client.baseUrl, apiKey: undefined })
      bodies.set(key, toJson(body))
    }
    return { ...recorded, json: bodies.get(key) }
  }
}
