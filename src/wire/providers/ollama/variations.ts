import { asArray, asObject, asString, type JsonObject } from '../../../core/json/values.ts'
import type { JsonEvent, WireVariations } from '../../variations/contract.ts'
import { mergeEvents, overlaid, plainDeltas } from '../../variations/stream-edits.ts'
import { fragments } from './reply.ts'

const messageOf = ({ data }: JsonEvent) => asObject(data.message)
const callsOf = (line: JsonEvent) => asArray(messageOf(line).tool_calls)

function deltaPath(line: JsonEvent) {
  const [only, ...others] = fragments(line.data)
  return others.length > 0 || line.data.done || callsOf(line).length > 0 ? undefined : only?.path
}

/** The second line with the calls of the first, if calls are all that the first has. */
function withCallsOf(first: JsonEvent, second: JsonEvent): JsonEvent | undefined {
  if (callsOf(first).length === 0 || fragments(first.data).length > 0) return undefined
  const message = { ...messageOf(second), tool_calls: [...callsOf(first), ...callsOf(second)] }
  return { ...second, data: { ...second.data, message } }
}

/** Several lines as one, or their messages as one. */
function joined(pieces: JsonObject[]): JsonObject {
  const whole = overlaid(pieces)
  for (const key of ['content', 'thinking', 'response'])
    if (key in whole) whole[key] = pieces.map((piece) => asString(piece[key])).join('')
  return whole
}

function document(lines: JsonEvent[]): JsonObject {
  const reply = joined(lines.map(({ data }) => data))
  return reply.message ? { ...reply, message: joined(lines.map(messageOf)) } : reply
}

const texts = plainDeltas(deltaPath, ['created_at'])

export const ollamaVariations: WireVariations = {
  split: texts.split,
  merge: (first, second) =>
    callsOf(second).length > 0 && !second.data.done ? withCallsOf(first, second) : texts.merge(first, second),
  unstreamed: { members: ['stream', 'options.num_predict'], document },
  quirks: [
    {
      name: 'content-with-finish',
      says: 'the last tool calls come in the line that is done',
      providers: ['ollama'],
      apply: (events) => mergeEvents(events, (a, b) => (b.data.done ? withCallsOf(a, b) : undefined)),
    },
  ],
  rules: { signatures: () => [] },
}
