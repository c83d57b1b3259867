import type { Json, JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent } from '../../contract.ts'
import { ndjson } from '../../framing/text-framings.ts'
import { toolArguments } from '../../model/completion.ts'
import { compact } from '../../model/messages.ts'
import { unnamedEvent } from '../../scripted/encoding.ts'
import { isGenerate } from './request.ts'

/** Fixed, so that the same reply is always the same bytes. */
const CREATED = '2026-01-01T00:00:00.000000Z'

interface Said {
  content?: string | null
  thinking?: string | null
  tool_calls?: Json[]
}

function lineOf(reply: ReplyContent, { content, ...rest }: Said, url: URL | undefined): JsonObject {
  const said = isGenerate(url)
    ? { response: content ?? '', ...compact(rest) }
    : { message: { role: 'assistant', content: content ?? '', ...compact(rest) } }
  return { model: reply.model, created_at: CREATED, ...said, done: false }
}

function ending({ stop, usage }: ReplyContent): JsonObject {
  return {
    done: true,
    done_reason: stop === 'max_tokens' ? 'length' : 'stop',
    total_duration: 3_000_000,
    load_duration: 1_000_000,
    prompt_eval_count: usage.prompt_tokens,
    prompt_eval_duration: 1_000_000,
    eval_count: usage.completion_tokens,
    eval_duration: 1_000_000,
  }
}

function callsOf(reply: ReplyContent): Json[] {
  return reply.tool_calls.map(({ id, name, arguments: args }, index) => ({
    id,
    function: { index, name, arguments: toolArguments(args) },
  }))
}

export const encoder: Encoder = {
  framing: () => ndjson,

  events(reply, split, url) {
    const pieces: Said[] = [
      ...(reply.reasoning ? split(reply.reasoning) : []).map((thinking) => ({ thinking })),
      ...(reply.text ? split(reply.text) : []).map((content) => ({ content })),
      ...callsOf(reply).map((call) => ({ tool_calls: [call] })),
    ]
    const lines = [...pieces.map((said) => lineOf(reply, said, url)), { ...lineOf(reply, {}, url), ...ending(reply) }]
    return lines.map(unnamedEvent)
  },

  document: (reply, url) => ({
    ...lineOf(reply, { content: reply.text, thinking: reply.reasoning, tool_calls: callsOf(reply) }, url),
    ...ending(reply),
  }),

  httpError: (_status, message) => ({ headers: {}, body: { error: message } }),
  streamError: (status, message) => unnamedEvent({ error: message, status }),
}
