// How an MCP request differs from a recorded one: "The argument path changed", and not "the body changed at params.…".
import type { RecordedRequest } from '../../cassette/log.ts'
import type { JsonPath } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { askedIn, commandIn, mcpInWords } from '../../wire/mcp/calls.ts'
import { START_URL } from '../../wire/mcp/stdio.ts'
import { answeredId } from '../../wire/mcp/traffic.ts'
import type { Matcher } from '../match/matcher.ts'

/** Whether two requests ask one server for the same tool or method, so that the one may be a change of the other. */
export function askAlike(recorded: RecordedRequest, live: RecordedRequest, matcher: Matcher): boolean {
  const [a, b] = [recorded, live].map((request) => askedIn(request)?.name ?? answeredId(request))
  return matcher.sameRoute(recorded, live) && matcher.same(a, b)
}

/** For two requests that ask alike, and differ at `path`. */
export function mcpHeadline(live: RecordedRequest, path: JsonPath): string {
  if (live.url === START_URL) return 'The command line of an MCP server changed'
  const place = (from: number) => excerpt(path.slice(from).join('.'), 120)
  if (askedIn(live)?.isTool && path[1] === 'arguments') {
    return `${path.length > 2 ? `The argument ${place(2)}` : 'The arguments'} changed in ${mcpInWords(live)}`
  }
  return `${path.length > 0 ? `The member ${place(0)}` : 'The text'} changed in ${mcpInWords(live)}`
}

/** A sentence on a request's arguments, if it has any. */
export function argumentsOf(request: RecordedRequest): string[] {
  const args = JSON.stringify(askedIn(request)?.args ?? {})
  return args === '{}' ? [] : [`Its arguments are ${excerpt(args, 200)}.`]
}

/** A request with its arguments, to stand beside another. */
export function mcpText(request: RecordedRequest): string {
  const asked = askedIn(request)
  if (asked) return `${asked.name}(${JSON.stringify(asked.args)})`
  return request.url === START_URL ? commandIn(request) : mcpInWords(request)
}
