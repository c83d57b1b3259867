// The result of a tool that is not wrapped is only in the next request, and an edit there never reaches the agent. An
// update would pay to put the real result back, and the edit would be gone without a word. The golden tells that from
// a tool that has changed: after an edit it agrees with this run, and after a change with the cassette.
import type { RecordedRequest } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { jsonEqual } from '../../core/json/values.ts'
import { goldenPath, readGolden } from '../../report/golden.ts'
import { runsOf, type ToolCallRecord } from '../../report/schema/report.ts'
import type { Matcher } from '../match/matcher.ts'

/** The name of the tool whose newest result was edited by hand in `recorded`, if one was. `matcher` may be bound further. */
export function editedResultIn(
  recorded: RecordedRequest,
  live: RecordedRequest,
  matcher: Matcher,
  cassette: string,
): string | undefined {
  const [before, now] = [recorded, live].map((request) => matcher.modelRequestOf(request)?.messages)
  const [old, fresh] = [before?.at(-1), now?.at(-1)]
  if (old?.role !== 'tool' || fresh?.role !== 'tool' || before?.length !== now?.length) return undefined
  const changed = old.results.flatMap(({ id, name, content }, i) => {
    const sent = fresh.results[i]
    return sent && sent.id === id && !matcher.same(content, sent.content)
      ? { name, stored: content, sent: sent.content }
      : []
  })
  const calls = changed.length > 0 ? callsInGolden(cassette) : []
  const edited = changed.find(({ name, stored, sent }) => {
    const outputs = calls.filter((call) => call.name === name).map(({ output }) => output)
    return !outputs.some((output) => jsonEqual(output, stored)) && outputs.some((output) => matcher.same(output, sent))
  })
  return edited?.name ?? undefined
}

function callsInGolden(cassette: string): ToolCallRecord[] {
  try {
    const golden = readGolden(goldenPath(cassette))
    // A harness's own Report need not have its results as they were sent.
    return golden && !('differs_from_traffic' in golden) ? runsOf(golden).flatMap(({ tool_calls }) => tool_calls) : []
  } catch (error) {
    if (error instanceof RespoolError) return []
    throw error
  }
}
