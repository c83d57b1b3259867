// Taking a changed system prompt, tool definition or option into a recording, whose replies stay as they are.
import type { RecordedRequest } from '../../cassette/log.ts'
import { isObject, type Json, own } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { jsonRewriter } from '../../values/edit/rewrite.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { modelRequestOf } from '../explain/differences.ts'
import type { Nearest } from '../explain/nearest.ts'
import type { Matcher } from '../match/matcher.ts'

/** Why the recorded reply cannot stand for the live request, or `undefined` if it can. */
export function whyNotAcceptable(
  live: RecordedRequest,
  nearest: Nearest | undefined,
  matcher: Matcher,
): string | undefined {
  const [wire, request] = [wireOf(live), modelRequestOf(live, matcher)]
  const recorded = nearest && modelRequestOf(nearest.exchange.request, matcher)
  if (!wire || !request || !recorded) return 'the request is not a recorded model call'
  const sections = new Set(nearest.differences.map(({ section }) => section))
  if (sections.has('model')) return 'the model changed'
  if (sections.has('URL')) return 'the request goes to another URL'
  if (sections.has('messages') || nearest.used) return 'the conversation itself diverged'
  if (request.stream !== recorded.stream) return 'the recorded reply is not in the form that the request now asks for'
  const outcome = outcomeOf(wire, nearest.exchange.response)
  const offers = (tools: { name: string }[], name: string) => tools.some((tool) => tool.name === name)
  const calls = outcome instanceof ProviderError ? [] : outcome.tool_calls
  const gone = calls.find(({ name }) => offers(recorded.tools, name) && !offers(request.tools, name))
  return gone && `the recording calls the tool ${excerpt(gone.name)}, which is gone`
}

/** The live body as it would be stored. Parts that still match keep their recorded text and placeholders. */
export function acceptedBody(recorded: Json | undefined, live: Json, matcher: Matcher): Json {
  const hide = jsonRewriter(matcher.bindings.hideInRequest)
  const merge = (old: Json | undefined, fresh: Json): Json => {
    if (old !== undefined && matcher.same(old, fresh)) return old
    if (Array.isArray(old) && Array.isArray(fresh)) {
      // A system message comes or goes at the start, so lists are lined up by their ends.
      return fresh.map((item, i) => merge(old[i + old.length - fresh.length], item))
    }
    if (!isObject(old) || !isObject(fresh)) return hide(fresh)
    return Object.fromEntries(
      Object.entries(fresh).map(([key, member = null]) => [hide(key), merge(own(old, key), member)]),
    )
  }
  return merge(recorded, live)
}
