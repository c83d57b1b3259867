// A Responses stream says each text up to five times: in deltas, in its `done` event, in the finished part, in the
// finished item and in the final response. One SDK shows the deltas and another the final response, so they must agree.

import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { sharedEnds } from '../../../core/text/shared-ends.ts'
import type { Disagreement } from '../../contract.ts'
import { jsonText } from '../../model/messages.ts'
import { STREAMED_TEXTS, type StreamedText } from './reply.ts'

/** A text, or a piece of one. All that have one `place` are of the same text. */
interface Copy {
  place: string
  text: Json | undefined
}

export function disagreement(events: JsonObject[]): Disagreement | undefined {
  const said = new Map<string, string>()
  for (const [event, data] of events.entries()) {
    const type = asString(data.type)
    for (const { place, text } of copiesIn(type, data)) {
      if (typeof text !== 'string') continue
      const before = said.get(place)
      if (type.endsWith('.delta')) said.set(place, (before ?? '') + text)
      else if (before === undefined) said.set(place, text)
      else if (before !== text) {
        const from = Math.max(0, sharedEnds(before, text).head - 20)
        const quote = (it: string) => JSON.stringify(excerpt(it.slice(from), 50))
        return { event, problem: `${type} has ${quote(text)} where the events before it have ${quote(before)}` }
      }
    }
  }
  return undefined
}

const placeOf = ({ member, part }: StreamedText, item: Json | undefined, index: Json | undefined) =>
  `${jsonText(item ?? 0)} ${part ? `${part.type} ${jsonText(index ?? 0)}` : member}`

function copiesIn(type: string, data: JsonObject): Copy[] {
  const item = data.output_index
  const index = data.content_index ?? data.summary_index
  const streamed = STREAMED_TEXTS.get(type.replace(/\.(?:delta|done)$/, ''))
  if (streamed) return [{ place: placeOf(streamed, item, index), text: data.delta ?? data[streamed.member] }]
  if (type.endsWith('_part.done')) return copiesInPart(asObject(data.part), item, index)
  if (type === 'response.output_item.done') return copiesInItem(asObject(data.item), item)
  return asArray(asObject(data.response).output).flatMap((it, i) => copiesInItem(asObject(it), i))
}

const TEXTS = [...STREAMED_TEXTS.values()]

function copiesInPart(part: JsonObject, item: Json | undefined, index: Json | undefined): Copy[] {
  const streamed = TEXTS.find((it) => it.part && it.part.type === part.type)
  return streamed ? [{ place: placeOf(streamed, item, index), text: part[streamed.member] }] : []
}

function copiesInItem(content: JsonObject, item: Json | undefined): Copy[] {
  const streamed = TEXTS.find((it) => !it.part && it.item === content.type)
  if (streamed) return [{ place: placeOf(streamed, item, 0), text: content[streamed.member] }]
  return [content.content, content.summary].flatMap((parts) =>
    asArray(parts).flatMap((part, i) => copiesInPart(asObject(part), item, i)),
  )
}
