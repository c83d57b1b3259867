// One id is one call, however often a gateway says it. Instead of continuing a call's arguments, some restate them:
//
//   {}   {"q":   1}              a placeholder, and then the arguments
//   {"q":   1}   {"q":1}         the pieces, and then the whole
//   {"q"   {"q":1   {"q":1}      all that there is so far, each time
//
// Each of these is {"q":1}. Others send the whole call a second time, as another part of the reply.
import { JsonTokenizer } from '../../core/json/tokenizer.ts'
import { canonicalJson, jsonEqual, parseJson } from '../../core/json/values.ts'
import type { ToolCall } from './completion.ts'

export const opensObject = (text: string): boolean => /^\s*\{/.test(text)
export const isEmptyObject = (text: string): boolean => /^\s*\{\s*\}\s*$/.test(text)

/** The arguments that a call's pieces spell. Pieces that make whole JSON as they are restate nothing. */
export function joinArguments(pieces: string[]): string {
  const plain = pieces.join('')
  if (pieces.filter(opensObject).length < 2 || parseJson(plain) !== undefined) return plain
  // A nested object can begin like its parent, so growing copies are the last reading to try.
  const afterWholeCopies = lastStatement(pieces, () => false)
  if (parseJson(afterWholeCopies) !== undefined) return afterWholeCopies
  return lastStatement(pieces, (piece, before) => piece.startsWith(before))
}

/** Joins the pieces, and starts again at each object that follows whole JSON or that `restates` the text before it. */
function lastStatement(pieces: string[], restates: (piece: string, before: string) => boolean): string {
  let held = new GrowingJson()
  for (const piece of pieces) {
    if (isEmptyObject(piece) && held.isComplete()) continue
    if (opensObject(piece) && (restates(piece, held.text) || held.isComplete())) held = new GrowingJson()
    held.add(piece)
  }
  return held.text
}

/**
 * The parts of a reply, without each call that another with its id and name stands for: a later copy, or one with no
 * arguments. Calls with different arguments all stay, since some servers give every call the same id.
 */
export function withoutRepeatedCalls<Part>(parts: Part[], callOf: (part: Part) => ToolCall | undefined): Part[] {
  if (parts.length < 2) return parts
  const calls = parts.map(callOf)
  const hasArguments = (call: ToolCall) => !jsonEqual(call.arguments, {})
  const keyOf = ({ id, name }: ToolCall) => JSON.stringify([id, name])
  const withArguments = new Set(calls.flatMap((call) => (call?.id && hasArguments(call) ? keyOf(call) : [])))
  const byId = Map.groupBy(calls, (call) => call?.id)
  const seen = new Set<string>()
  return parts.filter((_, i) => {
    const call = calls[i]
    if (!call?.id || byId.get(call.id)?.length === 1) return true
    if (!hasArguments(call) && withArguments.has(keyOf(call))) return false
    const whole = keyOf(call) + canonicalJson(call.arguments)
    const isNew = !seen.has(whole)
    seen.add(whole)
    return isNew
  })
}

/** JSON text that arrives in pieces. It is parsed only when its brackets are closed, to keep the work linear. */
export class GrowingJson {
  text = ''
  #unscanned = ''
  readonly #token = new JsonTokenizer()

  add(piece: string): void {
    this.text += piece
    this.#unscanned += piece
  }

  isComplete(): boolean {
    const token = this.#token
    token.continueWith(this.#unscanned)
    while (token.next());
    this.#unscanned = ''
    return token.depth === 0 && !token.isOpenString && this.text !== '' && parseJson(this.text) !== undefined
  }
}
