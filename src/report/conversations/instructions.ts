// What a request asks for, going by its words. The English ones only ever add to evidence that needs no language.
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import { userTexts } from './quotes.ts'

/** A job is named at an end of its instructions. In between, any word may occur. */
const END = 200

const LABEL =
  /\b(classif|categori[sz]|rout(e|er|ing)\b|triage|intent\b|title|name (this|the) (chat|conversation|session|thread)|moderat|guardrail)/i
const SUMMARY = /summar|sum (it )?up|compact|condense/i

/** Whether a text opens by asking for a title, a category or a verdict. */
export const asksForLabel = (text: string): boolean => LABEL.test(text.slice(0, END))

/** Whether the system prompt or the last message asks for a summary. The history may come before the request. */
export function asksForSummary({ system, messages }: ModelRequest): boolean {
  const texts = [system ?? '', ...userTexts(messages.slice(-1))]
  return texts.some((text) => SUMMARY.test(`${text.slice(0, END)} ${text.slice(-END)}`))
}

/** A block that a harness puts beside the user's words. Its tag has several words, as in `<project_context>`. */
const INJECTED = /<([a-z]+(?:[-_][a-z]+)+)(?: [^<>\n]*)?>(.*?)<\/\1>/gis
/** A block that holds the user's own words. */
const ASKED = /^<(task|user[-_](?:query|message|prompt|request|input))>(.*?)<\/\1>/ims

/**
 * What the user asked, out of a request's messages: the last of the user's that is more than injected blocks, since
 * those before it are context or examples that many agents share.
 */
export function promptIn(messages: Message[]): string {
  const texts = userTexts(messages).filter(Boolean)
  for (const text of texts.toReversed()) {
    const [block = '', , asked = ''] = ASKED.exec(text) ?? []
    const own = text.replace(block, '').replace(INJECTED, '')
    if (own.trim()) return block || own === text ? text : own.trim()
    if (asked.trim()) return asked.trim()
  }
  // The user's own words are in a block of some other name.
  return [...(texts.at(-1) ?? '').matchAll(INJECTED)].at(-1)?.[2]?.trim() ?? ''
}
