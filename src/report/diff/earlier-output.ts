// A prompt may hold what the model or a tool said earlier in the run: a sub-agent's task, or a summary. When that differs
// between two runs it is behaviour, and nobody edited a prompt. So it is taken out before prompts are compared:
//
//   reply    "<notes>…</notes>\n<summary>\nBoth files are read.\n</summary>"
//   prompt   "So far:\nBoth files are read.\nGo on."   →   "So far:\n[earlier output]\nGo on."
import type { Conversation } from '../conversations/conversation.ts'
import type { ModelCall } from '../conversations/model-calls.ts'
import { resultTexts, stringsIn } from '../conversations/quotes.ts'

/** A shorter output could be in a prompt by chance. */
const SHORTEST_QUOTE = 12
const QUOTE = '[earlier output]'
const QUOTES = /\[earlier output\](?:\s*\[earlier output\])+/g

/** A harness may quote only some lines of an output, or what is inside one of its tags. */
const linesOf = (text: string) => text.split(/\n|<\/?[\w-]+>/).map((line) => line.trim())

/** What was said in one recording. Each text has the place of the model call after which a prompt can quote it. */
export class Outputs {
  readonly #wholes = new Map<string, number>()
  readonly #lines = new Map<string, number>()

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
  }

  /** The outputs that came before `call`. */
  before({ index }: ModelCall): EarlierOutputs {
    return {
      wholes: [...this.#wholes].flatMap(([text, at]) => (at < index ? text : [])),
      hasLine: (line) => (this.#lines.get(line) ?? index) < index,
    }
  }
}

interface EarlierOutputs {
  wholes: string[]
  hasLine(line: string): boolean
}

function keepEarliest(places: Map<string, number>, text: string, at: number): void {
  if (text !== '') places.set(text, Math.min(at, places.get(text) ?? at))
}

/** `text` with one mark for each stretch that quotes an output of either recording. */
export function withoutOutputs(text: string, earlier: EarlierOutputs[]): string {
  const wholes = earlier.flatMap((it) => it.wholes)
  if (wholes.includes(text.trim())) return QUOTE
  const quoted = wholes.filter((it) => it.length >= SHORTEST_QUOTE && text.includes(it))
  const rest = quoted.sort((a, b) => b.length - a.length).reduce((left, it) => left.replaceAll(it, QUOTE), text)
  const isOutput = (line: string) => earlier.some((it) => it.hasLine(line.trim()))
  const lines = rest.split('\n').map((line) => {
    // The first line may follow a label, as in "Summary: …".
    const own = isOutput(line) ? line : line.slice(line.indexOf(': ') + 2)
    return own.trim().length >= SHORTEST_QUOTE && isOutput(own) ? line.slice(0, -own.length) + QUOTE : line
  })
  // A short line is quoted too when it goes on from one that is.
  lines.forEach((line, i) => {
    if (isOutput(line) && (lines[i - 1] || lines[i - 2])?.endsWith(QUOTE)) lines[i] = QUOTE
  })
  return lines.join('\n').replace(QUOTES, QUOTE)
}
