// A provider that answers from a cassette. It has no wire of its own, so the session's matcher sees its request written
// on the wire of each recorded call in turn, and compares only the system prompt, the messages and the tools.
import { exchangesOf, type RecordedRequest } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { toJson } from '../../core/json/schema.ts'
import { asObject, type Json, type JsonObject, jsonEqual, keysOfBoth } from '../../core/json/values.ts'
import { checkOptions, is } from '../../core/validate.ts'
import type { ContentRequest } from '../../engine/match/live-request.ts'
import { sessionOf } from '../../engine/session-of.ts'
import type { Wire } from '../../wire/contract.ts'
import { wholeCompletion } from '../../wire/model/continuation.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { completionOf } from '../../wire/reply/read-reply.ts'
import { modelRequest } from './model-request.ts'
import type { Provider } from './provider.ts'
import { ServedTurns } from './served-turns.ts'

/** Which recorded calls a `replayProvider` answers from. */
export interface ReplayProviderOptions {
  /** Replays only the calls that asked for this model, as each provider of a recorded `fallback` chain must. */
  model?: string
}

/**
 * A provider that answers from a cassette in replay mode. It finds the recorded call with the same system prompt,
 * messages and tools, whatever its wire, model and options.
 *
 * @example
 * await withCassette('hello.yaml', {}, (cassette) => runAgent({ provider: replayProvider(cassette), prompt: 'Hi' }))
 */
export function replayProvider(cassette: { readonly mode: string }, options: ReplayProviderOptions = {}): Provider {
  const session = sessionOf(cassette, 'replayProvider')
  checkOptions('replayProvider', options, { model: is.string })
  if (!session.replays) {
    const advice = 'To record, use httpProvider({ ..., fetch: cassette.fetch }), which replays too.'
    throw new RespoolError('usage', `replayProvider needs an open cassette in replay mode. ${advice}`)
  }
  const served = new ServedTurns()

  return {
    apiSchema: exchangesOf(session.recording)
      .map(({ request }) => wireOf(request))
      .find(Boolean)?.name,
    async complete(request) {
      const completion = await wholeCompletion(async () => {
        const live = contentRequest(modelRequest(request), served, options.model)
        request.signal?.throwIfAborted()
        const exchange = await session.complete(live, request.signal ?? null).catch((error) => {
          throw error instanceof RespoolError && error.code === 'miss'
            ? new ProviderError('miss', error.message)
            : error
        })
        return completionOf(wireOf(exchange.request) as Wire, exchange.response)
      })
      served.add(completion)
      return completion
    },
  }
}

const NO_SETTINGS = { model: null, stream: true, options: {}, outputSchema: null, thread: undefined }

function contentRequest(live: ModelRequest, served: ServedTurns, onlyModel: string | undefined): ContentRequest {
  const reduce = served.reducerFor(live.messages)
  /** Where the server held the history, the live request too is only what came after that reply. */
  const continuing = (previous: string | null): ModelRequest => {
    const added = previous === null ? undefined : served.after(previous, live.messages)
    return added ? { ...live, messages: added, previous } : live
  }
  const bodies = new Map<string, Json>()

  return {
    kind: 'content',
    compared: (request) => ({ ...reduce(request), ...NO_SETTINGS }),
    inPlaceOf(recorded) {
      const wire = wireOf(recorded)
      if (!wire) return undefined
      const { model, previous } = settingsOf(wire, recorded)
      if (onlyModel !== undefined && model !== onlyModel) return undefined
      const request = { ...continuing(previous), model }
      const key = `${wire.name} ${model} ${request.previous}`
      if (!bodies.has(key)) bodies.set(key, write(wire, request))
      return { ...recorded, json: bodies.get(key) }
    },
    takenInto(recorded) {
      const [wire, body] = [wireOf(recorded) as Wire, asObject(recorded.json)]
      const old = wire.readRequest(new URL(recorded.url), body)
      const edited = write(wire, { ...old, system: live.system, tools: live.tools })
      return { ...recorded, json: withEdit(body, write(wire, old), edited) }
    },
  }
}

/** The history is left out, since reading it is slow. */
const settingsOf = (wire: Wire, { url, json, headers }: RecordedRequest) =>
  wire.readRequest(new URL(url), { ...asObject(json), messages: [], prompt: [] }, headers)

const write = (wire: Wire, request: ModelRequest) =>
  asObject(toJson(wire.writeRequest(request, { baseUrl: wire.client.baseUrl, apiKey: undefined }).body))

/**
 * Makes in `body` the edit that turns `before` into `after`. Those two are spelled as we would write them, and `body` as
 * its own harness did. A list keeps its harness's spelling of the items after the edit, such as the history.
 */
function withEdit(body: JsonObject, before: JsonObject, after: JsonObject): JsonObject {
  const members = keysOfBoth(body, after).map((key) => {
    const [own, old, fresh] = [body[key], before[key], after[key]]
    if (jsonEqual(old, fresh)) return [key, own]
    if (!Array.isArray(own) || !Array.isArray(old) || !Array.isArray(fresh)) return [key, fresh]
    let kept = 0
    while (kept < Math.min(own.length, old.length, fresh.length) && jsonEqual(old.at(-1 - kept), fresh.at(-1 - kept)))
      kept++
    return [key, [...fresh.slice(0, fresh.length - kept), ...own.slice(own.length - kept)]]
  })
  return Object.fromEntries(members.filter(([, value]) => value !== undefined))
}
