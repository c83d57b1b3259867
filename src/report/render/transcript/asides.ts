import { type Entry, type Exchange, exchangesOf, type ToolEntry, toolEntriesOf } from '../../../cassette/log.ts'
import { describeTagged } from '../../../core/json/tagged.ts'
import { asObject, type Json } from '../../../core/json/values.ts'
import {
  askedIn,
  commandIn,
  exitIn,
  isMcpCall,
  mcpOutcomeOf,
  serverOf,
  toolsListedIn,
} from '../../../wire/mcp/calls.ts'
import { isResponse, messagesReceived, messagesSent, paramsOf } from '../../../wire/mcp/messages.ts'
import { START_URL, serverUrlOf } from '../../../wire/mcp/stdio.ts'
import { mcpUrlsIn } from '../../../wire/mcp/traffic.ts'
import type { ToolSpec } from '../../../wire/model/request.ts'
import { isEmbeddingPath } from '../../../wire/other-calls.ts'
import { withoutLocalPort } from '../../actions.ts'
import type { ModelCall } from '../../calls/model-calls.ts'
import { isToldByTurns } from '../../calls/socket-calls.ts'
import { unreadCallsIn } from '../../unread-calls.ts'
import { bodyAsText, formatCount, formatValue, oneLine } from '../format.ts'
import { type Passage, passage, toolChanges } from './passage.ts'

/** An entry that is part of no conversation. */
export interface Aside {
  entry: Entry
  passages: Passage[]
}

export interface AsideGroup {
  title: string
  entries: Aside[]
}

/** `calls` are the model calls that a wire has read. */
export function asidesOf(entries: Entry[], calls: ModelCall[]): AsideGroup[] {
  const told = new Set(calls.flatMap(({ exchange, later, compacts }) => (compacts ? later : [exchange, ...later])))
  const compactions = new Set(calls.filter((call) => call.compacts).map((call) => call.exchange))
  const [paid, traffic]: [Aside[], Aside[]] = [[], []]
  const exchanges = exchangesOf({ entries })
  const mcpUrls = mcpUrlsIn(exchanges)
  const untold = exchanges.filter((it) => !told.has(it) && !isToldByTurns(it))
  const others = untold.filter(({ request }) => !mcpUrls.has(request.url))
  const unread = unreadCallsIn(others)
  const fetches = new Set([...unread.values()].flatMap((call) => call.fetches))
  for (const entry of others) {
    const [sent, received] = trafficPassages(entry)
    // Vectors and compacted histories are unreadable, and differ on every recording.
    const brief = received.role === 'result' ? { ...received, text: '' } : received
    if (compactions.has(entry)) {
      paid.push({ entry, passages: [{ ...sent, text: '' }, passage('note', 'compacted the history'), brief] })
    } else if (unread.has(entry)) {
      const isEmbedding = isEmbeddingPath(new URL(entry.request.url).pathname)
      paid.push({ entry, passages: isEmbedding ? [sent, brief] : [sent, received, NOT_UNDERSTOOD] })
    } else (fetches.has(entry) ? paid : traffic).push({ entry, passages: [sent, received] })
  }
  const tools = toolEntriesOf({ entries }).map((entry) => ({ entry, passages: toolPassages(entry) }))
  return [
    { title: 'Other model calls', entries: paid },
    ...mcpAsidesOf(untold.filter(({ request }) => mcpUrls.has(request.url))),
    { title: 'Other traffic', entries: traffic },
    { title: 'Wrapped tools', entries: tools },
  ].filter((group) => group.entries.length > 0)
}

/** A group for each server. Its lists of tools are told as a model's are: at first whole, and then what changes. */
function mcpAsidesOf(exchanges: Exchange[]): AsideGroup[] {
  return [...Map.groupBy(exchanges, serverUrlOf)].map(([url, own]) => {
    let known: ToolSpec[] | undefined
    const entries = own.map((entry) => {
      const listed = toolsListedIn(entry)
      if (!listed) return { entry, passages: mcpPassages(entry) }
      const isNextPage = 'cursor' in asObject(askedIn(entry.request)?.args)
      const tools = isNextPage ? [...(known ?? []), ...listed] : listed
      const [label, changes] = [known && !isNextPage ? 'tools changed' : 'tools', toolChanges(tools, known ?? [])]
      known = tools
      return { entry, passages: changes ? [passage('setup', label, changes)] : [] }
    })
    return { title: `MCP server ${oneLine(serverOf(url))}`, entries: entries.filter((it) => it.passages.length > 0) }
  })
}

function mcpPassages(entry: Exchange): Passage[] {
  const { request, response } = entry
  if (request.url === START_URL) return [passage('setup', 'command', commandIn(request))]
  const [sent] = messagesSent(request)
  if (sent && isResponse(sent))
    return [passage('note', 'the client answers', formatValue(sent.result ?? sent.error ?? null))]
  const said = messagesReceived(response).flatMap((message) => {
    const { _meta, progressToken, ...params } = paramsOf(message)
    const text = Object.keys(params).length > 0 ? formatValue(params) : ''
    return isResponse(message) ? [] : passage('note', `the server sends ${formatValue(message.method ?? null)}`, text)
  })
  const [asked, exit] = [isMcpCall(request) && askedIn(request), exitIn(response)]
  if (!asked) return exit ? [...said, passage('failure', 'failed', exit)] : said
  const outcome = mcpOutcomeOf(entry)
  const ending = outcome.ok
    ? passage('result', 'result', formatValue(outcome.output))
    : passage('failure', 'failed', outcome.error)
  return [passage('call', `call ${asked.name}`, formatValue(asked.args)), ...said, ending]
}

const NOT_UNDERSTOOD = passage(
  'note',
  'not understood',
  'No wire reads this call, so its reply is compared as a whole.',
)

/** Enough to recognise a body. `--json` has all of it. */
const BODY_LENGTH = 2000

function bodyText(parts: Uint8Array[], json?: Json): string {
  const bytes = Buffer.concat(parts)
  const text = json === undefined ? bodyAsText(bytes) : formatValue(json)
  if (text === undefined) return `[${formatCount(bytes.length)} bytes]`
  if (text.length <= BODY_LENGTH) return text
  return `${text.slice(0, BODY_LENGTH).toWellFormed()}… [${formatCount(text.length)} characters in all]`
}

function trafficPassages({ request, response: { status, end, frames } }: Exchange): [Passage, Passage] {
  const url = withoutLocalPort(request.url)
  const ending = [status > 0 ? `HTTP ${status}` : 'no response', ...(end === 'complete' ? [] : [end])].join(', ')
  return [
    passage('call', `${request.method} ${url}`, bodyText(request.bytes ? [request.bytes] : [], request.json)),
    passage(status === 0 || status >= 400 ? 'failure' : 'result', ending, bodyText(frames)),
  ]
}

function toolPassages({ name, args, result, error }: ToolEntry): Passage[] {
  const shown = (value: Json) => formatValue(describeTagged(value))
  const outcome = error
    ? passage('failure', 'failed', `${error.name}: ${error.message}`)
    : passage('result', 'result', result === undefined ? '' : shown(result))
  return [passage('call', `call ${name}`, args.map(shown).join('\n')), outcome]
}
