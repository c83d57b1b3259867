import { asArray, asNumber, asObject, type Json, type JsonObject, type JsonPath } from '../../../core/json/values.ts'
import type { Fragment } from '../../contract.ts'
import { fragmentAt, tokenFragments } from '../../model/fragment-list.ts'
import { REASONING_TEXTS } from './vendor-members.ts'

export function chatFragments(chunk: JsonObject): Fragment[] {
  const fragments: Fragment[] = []
  asArray(chunk.choices).forEach((item, position) => {
    const { index, delta, text, logprobs } = asObject(item)
    const choice = asNumber(index) ?? 0
    for (const [key, value] of Object.entries(asObject(delta))) {
      if (value || value === 0)
        fragments.push(...inDelta(key, `${choice}.${key}`, ['choices', position, 'delta', key], value))
    }
    // Together repeats each delta as `text`.
    if (text) fragments.push(...fragmentAt(`${choice}.text`, ['choices', position, 'text'], text))
    if (!logprobs) return
    for (const [key, list] of Object.entries(asObject(logprobs))) {
      const [channel, path] = [`${choice}.logprobs.${key}`, ['choices', position, 'logprobs', key]]
      const bare = (token: Json, i: number) => fragmentAt(channel, [...path, i], token)
      for (const fragment of key === 'tokens' ? asArray(list).flatMap(bare) : tokenFragments(channel, path, list)) {
        fragments.push(fragment)
      }
    }
  })
  return fragments
}

function inDelta(key: string, channel: string, path: JsonPath, value: Json): Fragment[] {
  switch (key) {
    case 'content':
      return inContent(channel, path, value)
    case 'refusal':
    case 'reasoning':
    case 'reasoning_content':
    case 'reasoning_text':
      return fragmentAt(channel, path, value)
    case 'function_call':
      return fragmentAt(channel, [...path, 'arguments'], asObject(value).arguments)
    case 'audio':
      return fragmentAt(channel, [...path, 'transcript'], asObject(value).transcript)
    case 'tool_calls':
      return asArray(value).flatMap((call, i) => inCall(channel, [...path, i], asObject(call)))
    case 'reasoning_details':
    case 'thinking_blocks':
      return asArray(value).flatMap((block, i) =>
        REASONING_TEXTS.flatMap((text) => fragmentAt(`${channel}.${text}`, [...path, i, text], asObject(block)[text])),
      )
    default:
      return []
  }
}

function inContent(channel: string, path: JsonPath, content: Json | undefined): Fragment[] {
  if (typeof content === 'number') return [{ channel, path }]
  if (!Array.isArray(content)) return fragmentAt(channel, path, content)
  return content.flatMap((part, i) => [
    ...fragmentAt(channel, [...path, i, 'text'], asObject(part).text),
    ...inContent(`${channel}.thinking`, [...path, i, 'thinking'], asObject(part).thinking),
  ])
}

function inCall(channel: string, path: JsonPath, call: JsonObject): Fragment[] {
  const own = `${channel}.${asNumber(call.index) ?? 0}`
  return [
    ...fragmentAt(own, [...path, 'function', 'arguments'], asObject(call.function).arguments),
    ...fragmentAt(own, [...path, 'custom', 'input'], asObject(call.custom).input),
  ]
}
