// Text is often the only tie between two model calls: one is sent what the other said or was told.
import { isObject, type Json, parseJson } from '../../core/json/values.ts'
import type { Message, ModelRequest, ToolResult } from '../../wire/model/request.ts'

/** A shorter text may be found in another by chance. */
const SHORTEST_QUOTE = 8

/** Whether one of `texts` is `quote`, or holds it and not by chance. */
export function quotes(texts: string[], quote: string | null | undefined): boolean {
  const words = quote?.trim()
  if (!words) return false
  return texts.some((text) => (words.length < SHORTEST_QUOTE ? text.trim() === words : text.includes(words)))
}

/** Every string in a value. */
export function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value]
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(stringsIn) : []
}

export const toolResults = (messages: Message[]): ToolResult[] =>
  messages.flatMap((it) => (it.role === 'tool' ? it.results : []))

/** The strings of a result, also those inside JSON text, where quotes and line ends are escaped. */
export const stringsInResult = (result: ToolResult | undefined): string[] =>
  stringsIn(result?.content).flatMap((text) => [text, ...(/^\s*[[{"]/.test(text) ? stringsIn(parseJson(text)) : [])])

export const resultTexts = (messages: Message[]): string[] =>
  toolResults(messages).flatMap((result) => stringsIn(result.content))

export const userTexts = (messages: Message[]): string[] =>
  messages.flatMap((it) => (it.role === 'user' ? it.content : []))

/** The instructions and messages of a request, without tool calls and their results. */
export const textsOf = ({ system, messages }: ModelRequest): string[] => [
  system ?? '',
  ...messages.flatMap((it) => (it.role === 'tool' ? [] : (it.content ?? []))),
]
