// A prompt may hold what the model or a tool said earlier in the run: a sub-agent's task, or a summary. When that differs
// between two runs it is behaviour, and nobody edited a prompt. So it is taken out before prompts are compared:
//
//   reply    "<notes>…</notes>\n<summary>\nBoth files are read.\n</summary>"
//   prompt   "So far:\nBoth files are read.\nGo on."   →   "So far:\n[earlier output]\nGo on."
import { oncePerText } from '../../core/remember.ts'
import type { ModelCall } from '../calls/model-calls.ts'
import type { Conversation } from '../conversations/conversation.ts'
import { resultTexts, stringsIn } from '../conversations/quotes.ts'

/** A shorter output could be in a prompt by chance. */
const SHORTEST_QUOTE = 12
const QUOTE = '[earlier output]'
const QUOTES = /\[earlier output\](?:\s*\[earlier output\])+/g

/** A harness may quote only some lines of an output, or what is inside one of its tags. */
const linesOf = (text: string) => text.split(/\n|<\/?[\w-]+>/).map((line) => line.trim())

/** The outputs that one model call could have been told. */
interface EarlierOutputs {
  has(text: string): boolean
  hasLine(line: string): boolean
  /** Those that are long enough to be quotes, and that `text` holds. */
  quotedIn(text: string): string[]
}

/** What was said in one recording. Each text has the place of the model call after which a prompt can quote it. */
export class Outputs {
  readonly #wholes = new Map<string, number>()
  readonly #lines = new Map<string, number>()
  readonly #quotedIn: (text: string) => string[]

  constructor(conversations: Conversation[]) {
    for (const { calls } of conversations) {
      calls.forEach(({ reply, index }, at) => {
        const said = stringsIn([reply?.text ?? null, ...(reply?.tool_calls ?? []).map((call) => call.arguments)])
        for (const text of [...said, ...resultTexts(calls[at + 1]?.added ?? [])]) {
          keepEarliest(this.#wholes, text.trim(), index)
          for (const line of linesOf(text)) keepEarliest(this.#lines, line, index)
        }
      })
    }
    this.#quotedIn = oncePerText(searchFor([...this.#wholes.keys()].filter((it) => it.length >= SHORTEST_QUOTE)))
  }

  before({ index }: ModelCall): EarlierOutputs {
    const has = (text: string) => (this.#wholes.get(text) ?? index) < index
    return {
      has,
      hasLine: (line) => (this.#lines.get(line) ?? index) < index,
      quotedIn: (text) => this.#quotedIn(text).filter(has),
    }
  }
}

function keepEarliest(places: Map<string, number>, text: string, at: number): void {
  if (text !== '') places.set(text, Math.min(at, places.get(text) ?? at))
}

/** A number that is the same for equal stretches of `SHORTEST_QUOTE` characters, and is quicker to get than a slice. */
function hashAt(text: string, start: number): number {
  let hash = 0
  for (let i = start; i < start + SHORTEST_QUOTE; i++) hash = (hash * 31 + text.charCodeAt(i)) & 0x1ffffff
  return hash
}

/** Gives the function that finds which of `quotes` a text holds. It reads the text once, however many they are. */
function searchFor(quotes: string[]): (text: string) => string[] {
  const byStart = Map.groupBy(quotes, (quote) => hashAt(quote, 0))
  return (text) => {
    const found = new Set<string>()
    for (let at = 0; byStart.size > 0 && at <= text.length - SHORTEST_QUOTE; at++) {
      const alike = byStart.get(hashAt(text, at))
      if (alike) for (const quote of alike) if (text.startsWith(quote, at)) found.add(quote)
    }
    return [...found]
  }
}

/** `text` with one mark for each stretch that quotes an output of either recording. */
export function withoutOutputs(text: string, earlier: EarlierOutputs[]): string {
  if (earlier.some((it) => it.has(text.trim()))) return QUOTE
  const quoted = earlier.flatMap((it) => it.quotedIn(text))
  const rest = quoted.sort((a, b) => b.length - a.length).reduce((left, it) => left.replaceAll(it, QUOTE), text)
  const isOutput = (line: string) => earlier.some((it) => it.hasLine(line.trim()))
  const lines = rest.split('\n').map((line) => {
    // The first line may follow a label, as in "Summary: …".
    const own = isOutput(line) ? line : line.replace(/^.*?: /s, '')
    return own.trim().length >= SHORTEST_QUOTE && isOutput(own) ? line.slice(0, -own.length) + QUOTE : line
  })
  // A short line is quoted too when it goes on from one that is.
  lines.forEach((line, i) => {
    if ((lines[i - 1] || lines[i - 2])?.endsWith(QUOTE) && isOutput(line)) lines[i] = QUOTE
  })
  return lines.join('\n').replace(QUOTES, QUOTE)
}
