import type { Exchange, Recording } from '../../cassette/log.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'

/** Why a recording must not be saved over `old`, if there is a reason. */
export function whyWorthless(fresh: Recording, old: Recording | undefined): string | undefined {
  const oldHasReplies = old?.exchanges.some(({ response }) => response.status >= 200 && response.status < 300)
  if (fresh.exchanges.length === 0 && (fresh.tools.length === 0 || oldHasReplies)) {
    return 'no request was recorded. Check that the calls are awaited, and that the cassette captures them.'
  }
  const failure = neverGotThrough(fresh)
  return failure && old && oldHasReplies && !neverGotThrough(old) ? `every call failed ${failure}` : undefined
}

/** How the calls failed, if all failed for a reason that says nothing about the agent. Model calls decide, if any. */
function neverGotThrough({ exchanges }: Recording): string | undefined {
  const modelCalls = exchanges.filter(({ request }) => wireOf(request))
  const reasons = (modelCalls.length > 0 ? modelCalls : exchanges).map(accessFailure)
  return reasons.includes(undefined) ? undefined : reasons[0]
}

function accessFailure({ request, response }: Exchange): string | undefined {
  if (response.status === 0 && response.end === 'reset') return 'to connect. Check the network and the base URL.'
  const wire = response.status >= 400 ? wireOf(request) : undefined
  const outcome = wire && outcomeOf(wire, response)
  const kind = outcome instanceof ProviderError ? outcome.kind : undefined
  if (kind === 'quota') return `for lack of quota (HTTP ${response.status}).`
  const refused = kind === 'auth' || response.status === 401 || response.status === 403
  return refused ? `to authenticate (HTTP ${response.status}). Check the API key.` : undefined
}
