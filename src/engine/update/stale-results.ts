// Once a tool has run for real, the world may not be as it was recorded:
//
//   recorded   write(a.js, "old")   run_tests() → "pass"
//   this run   write(a.js, "new")   run_tests() → ?
//
// The second call has the same arguments, but its result answered a reply that is no longer given. So from then on a
// result is replayed only if the reply that asked for it was. The same goes for a tool's own HTTP.
import { type Entry, isExchange } from '../../cassette/log.ts'
import { jsonEqual } from '../../core/json/values.ts'
import type { ToolCall } from '../../wire/model/completion.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'

/** For each entry that a model's reply seems to have asked for, that reply's entry. Both go by their ids. */
export function askersIn(entries: readonly Entry[]): Map<Entry['id'], Entry['id']> {
  const askers = new Map<Entry['id'], Entry['id']>()
  const replies: { id: Entry['id']; calls: ToolCall[] }[] = []
  for (const entry of entries) {
    const wire = isExchange(entry) && wireOf(entry.request)
    if (wire) {
      const outcome = outcomeOf(wire, entry.response)
      if (!(outcome instanceof ProviderError)) replies.push({ id: entry.id, calls: outcome.tool_calls })
      continue
    }
    const latestWith = (fits: (call: ToolCall) => boolean) => replies.findLast(({ calls }) => calls.some(fits))
    // Conversations interleave, so the latest reply is only the last resort.
    const byCall = isExchange(entry)
      ? undefined
      : (latestWith((call) => call.name === entry.name && jsonEqual(call.arguments, entry.args[0] ?? {})) ??
        latestWith((call) => call.name === entry.name))
    const asker = byCall ?? replies.at(-1)
    if (asker?.calls.length) askers.set(entry.id, asker.id)
  }
  return askers
}
