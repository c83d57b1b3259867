import { type Exchange, isExchange, type Recording, type ToolRecord } from '../../cassette/log.ts'
import { requestRewriter, rewriteResponse } from '../../cassette/redact.ts'
import { isObject, type Json, jsonEqual, keysOfBoth, own, parseJson } from '../../core/json/values.ts'
import { editAt, type Finder, offsetsOfValue } from '../../values/edit/edits.ts'
import { jsonRewriter, searchable } from '../../values/edit/rewrite.ts'
import { isServerIssued } from '../../wire/model/opaque.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import type { Matcher } from '../match/matcher.ts'
import { liveRequest } from '../match/matcher.ts'
import { Queue } from '../match/queue.ts'
import { filledResponse } from '../replay/fill-placeholders.ts'

/**
 * Whether a run that was just recorded would replay from an older recording and get the same answers,
 * once the ids that the server issued anew are mapped to the old ones. `matcher` is for the older recording.
 */
export function replaysFrom(old: Recording, log: readonly (Exchange | ToolRecord)[], matcher: Matcher): boolean {
  const { bindings } = matcher
  const { secrets } = bindings
  const [exchanges, tools] = [new Queue(old.exchanges), new Queue(old.tools)]
  const oldIds = new Map<string, string>()
  const findIds: Finder = (text, place) => {
    const whole = oldIds.get(text)
    if (whole !== undefined && place !== 'number') return [editAt(0, text.length, () => whole)]
    const ids = place === 'text' ? [...oldIds] : []
    return ids.flatMap(([id, oldId]) => offsetsOfValue(id, text).map((at) => editAt(at, id.length, () => oldId)))
  }
  const withOldIds = requestRewriter(findIds, secrets)

  const replays = (entry: Exchange | ToolRecord) => {
    if (!isExchange(entry)) {
      const args = entry.args.map(jsonRewriter(findIds))
      const record = old.tools[tools.take((it) => it.name === entry.name && matcher.same(it.args, args)) ?? -1]
      const outcome = ({ result, error, unfinished }: ToolRecord) => ({ result, error, unfinished })
      return record !== undefined && matcher.same(outcome(record), outcome(entry))
    }
    const live = liveRequest(withOldIds(entry.request))
    const recorded = old.exchanges[exchanges.take(({ request }) => matcher.matches(request, live)) ?? -1]
    if (!recorded) return false
    const before = meaningOf({ ...recorded, response: filledResponse(recorded, bindings) })
    const after = meaningOf({ ...entry, response: rewriteResponse(entry, secrets.find) })
    return equalButForIds(before, after, oldIds, wireOf(entry.request) !== undefined)
  }
  return log.every(replays) && exchanges.unused().length + tools.unused().length === 0
}

/** A reply without its fragmenting, timing and token counts. */
function meaningOf({ request, response }: Exchange): Json {
  const { status, end, frames } = response
  const wire = wireOf(request)
  const outcome = wire && outcomeOf(wire, response)
  if (outcome instanceof ProviderError) return { status, end, kind: outcome.kind, message: outcome.message }
  if (outcome) return { status, end, completion: { ...outcome, usage: null, ttft_ms: null } as unknown as Json }
  const { text } = searchable(Buffer.concat(frames))
  return { status, end, body: parseJson(text) ?? text }
}

/** A long mix of letters and digits, or a time. */
const looksIssued = (value: Json | undefined) => /^(?=.*[\dA-Z])\S{8,}$/.test(String(value))

/** Notes in `oldIds` the ids that differ. Outside a model's reply, a member that is named like an id may be data. */
function equalButForIds(a: Json, b: Json, oldIds: Map<string, string>, isModelReply: boolean): boolean {
  function equal(old: Json | undefined, fresh: Json | undefined): boolean {
    if (Array.isArray(old) && Array.isArray(fresh)) {
      return old.length === fresh.length && old.every((item, i) => equal(item, fresh[i]))
    }
    if (!isObject(old) || !isObject(fresh)) return jsonEqual(old, fresh)
    return keysOfBoth(old, fresh).every((key) => equalMember(key, own(old, key), own(fresh, key), old.type))
  }

  function equalMember(key: string, old: Json | undefined, fresh: Json | undefined, type: unknown): boolean {
    // An id among a tool's arguments is the model's choice, not the server's.
    if (key === 'arguments') return jsonEqual(old, fresh)
    const isScalar = typeof old === typeof fresh && typeof old !== 'object'
    if (!isScalar || !isServerIssued(key, type) || !(isModelReply || looksIssued(old))) return equal(old, fresh)
    if (typeof fresh === 'string' && fresh !== old && fresh !== '') oldIds.set(fresh, String(old))
    return true
  }

  return equal(a, b)
}
