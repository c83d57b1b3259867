// What an agent did besides its turns and tool calls.

import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { type Entry, type Exchange, isExchange, type RecordedRequest, type ToolEntry } from '../cassette/log.ts'
import { describeTagged } from '../core/json/tagged.ts'
import { canonicalJson, type Json } from '../core/json/values.ts'
import { mcpUrlsIn } from '../wire/mcp/traffic.ts'
import { isEmbeddingPath, type OtherReply, readOtherReply } from '../wire/other-calls.ts'
import { ProviderError } from '../wire/reply/provider-error.ts'
import type { ModelCall } from './calls/model-calls.ts'
import { isToldByTurns } from './calls/socket-calls.ts'
import { mcpActionsOf } from './mcp.ts'
import type { Action } from './schema/report.ts'
import { reportUsage, succeeded } from './schema/usage.ts'
import { countsTokens, unreadCallsIn } from './unread-calls.ts'

/** The actions among `entries`, which hold no side traffic. `calls` are the model calls that a wire has read. */
export function actionsOf(entries: readonly Entry[], calls: ModelCall[]): Action[] {
  const exchanges = entries.filter(isExchange)
  const read = new Set<Entry>(calls.flatMap(({ exchange, later }) => [exchange, ...later]))
  const compactions = new Map<Entry, ModelCall>(calls.filter((call) => call.compacts).map((it) => [it.exchange, it]))
  const unread = unreadCallsIn(exchanges.filter((exchange) => !read.has(exchange)))
  const fetches = new Set([...unread.values()].flatMap((call) => call.fetches))
  const mcpUrls = mcpUrlsIn(exchanges)
  const actions = entries.flatMap((entry) => {
    if (!isExchange(entry)) return toolAction(entry)
    if (mcpUrls.has(entry.request.url)) return mcpActionsOf(entry)
    const compaction = compactions.get(entry)
    if (compaction) return compactionAction(compaction)
    const call = unread.get(entry)
    if (call) return modelCallAction(entry, [...call.replies.values()])
    if (isToldByTurns(entry)) return []
    return read.has(entry) || fetches.has(entry) || countsTokens(entry) ? [] : httpAction(entry)
  })
  // As in a conversation, a failed try does not count once another has worked.
  const isGood = (action: Action) => action.kind === 'model_call' && succeeded(action)
  const lastGood = new Map(actions.flatMap((it, at) => (it.kind === 'model_call' && isGood(it) ? [[it.url, at]] : [])))
  return actions.filter((it, at) => it.kind !== 'model_call' || isGood(it) || at > (lastGood.get(it.url) ?? -1))
}

function toolAction({ name, args, result = null, error, unfinished }: ToolEntry): Action {
  const ok = !error && !unfinished
  return { kind: 'wrapped_tool', name, args: args.map(describeTagged), ok, output: ok ? describeTagged(result) : null }
}

function httpAction({ request, response }: Exchange): Action {
  const { method, url } = request
  return { kind: 'http', method, url: withoutLocalPort(url), status: response.status, body: bodyOf(request) }
}

/** `replies` are the call's own, and those in which its result was fetched. */
function modelCallAction({ request, response }: Exchange, replies: OtherReply[]): Action & { kind: 'model_call' } {
  const { usage } = replies.findLast((it) => it.usage) ?? {}
  const digests = replies.map((it) => it.digest)
  const ids = new Set(replies.flatMap((it) => it.ids))
  const segments = withoutLocalPort(request.url).split('/')
  return {
    kind: 'model_call',
    // The id of a thread or a conversation is new in every recording.
    url: segments.map((segment) => (ids.has(segment) ? '{id}' : segment)).join('/'),
    status: response.status,
    model: replies.find((it) => it.model)?.model ?? null,
    usage: usage ? reportUsage(usage) : null,
    understood: isEmbeddingPath(new URL(request.url).pathname),
    digest: hash('sha256', digests.sort().join()).slice(0, 16),
  }
}

function compactionAction({ exchange, request, outcome }: ModelCall): Action {
  const reply = readOtherReply(new URL(exchange.request.url).pathname, exchange.request.json, exchange.response)
  const action = { ...modelCallAction(exchange, [reply]), understood: true }
  if (outcome instanceof ProviderError) return action
  return { ...action, model: outcome.model ?? request.model, usage: outcome.usage && reportUsage(outcome.usage) }
}

/** A test's server has a new port in every run. */
export const withoutLocalPort = (url: string) =>
  url.replace(/^(\w+:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])):\d+/, '$1')

/** A longer body is given by its hash, so that a golden stays readable. */
const LONGEST_BODY = 2000

function bodyOf({ json, bytes }: RecordedRequest): Json {
  if (json === undefined && !bytes?.length) return null
  const raw = Buffer.from(bytes ?? canonicalJson(json))
  // The boundary of a multipart body is random.
  const boundary = /^--[^\r\n]{8,}(?=\r\n)/.exec(raw.toString('latin1', 0, 100))?.[0]
  const body = boundary ? Buffer.from(raw.toString('latin1').replaceAll(boundary, '--'), 'latin1') : raw
  if (body.length > LONGEST_BODY || !isUtf8(body)) return `<sha256 ${hash('sha256', body).slice(0, 16)}>`
  return json === undefined ? body.toString() : json
}
