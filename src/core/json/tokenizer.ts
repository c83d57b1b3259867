// The one scanner of JSON text, for work that needs positions, or text that `JSON.parse` would refuse.
// It never fails: whatever is neither a string nor punctuation is a word, and a string may be left open.
//
//   data: {"a": [1, "x      word : { string : [ word , string
//
// It makes no object for a token, since redaction and stream packing run it over every event of a recording.

/** A `word` is a number, a constant, or any other run of characters. */
type TokenKind = 'string' | 'word' | '{' | '}' | '[' | ']' | ',' | ':'

/**
 * A cursor over the tokens of a text. Its members describe the token that `next` last moved to.
 *
 * @example
 * for (const token = new JsonTokenizer(text); token.next(); ) console.log(token.kind, text.slice(token.start, token.end))
 */
export class JsonTokenizer {
  kind: TokenKind = 'word'
  /** A string's span includes its quotes. */
  start = 0
  end = 0
  /** How many brackets are open after this token. */
  depth = 0
  /** The text ended before this string's closing quote. */
  isOpenString = false
  /** The open string ended in the backslash of an escape. */
  #isMidEscape = false
  #text: string

  constructor(text = '') {
    this.#text = text
  }

  /** Goes on with the next piece of a text that arrives in pieces. Offsets then count from the start of that piece. */
  continueWith(piece: string): void {
    this.#text = piece
    this.start = this.end = 0
  }

  /** Moves to the next token. Gives false at the end of the text. */
  next(): boolean {
    const text = this.#text
    let at = this.end
    if (!this.isOpenString) while (at < text.length && isBlank(text, at)) at++
    if (at >= text.length) return false
    this.start = at
    const char = text[at] as string
    if (this.isOpenString) this.#readString(this.#isMidEscape ? at + 1 : at)
    else if (char === '"') this.#readString(at + 1)
    else if (isPunctuation(char)) {
      if (char === '{' || char === '[') this.depth++
      if (char === '}' || char === ']') this.depth--
      this.kind = char
      this.end = at + 1
    } else {
      while (at < text.length && !isBlank(text, at) && text[at] !== '"' && !isPunctuation(text[at])) at++
      this.kind = 'word'
      this.end = at
    }
    return true
  }

  #readString(from: number): void {
    const text = this.#text
    const quote = closingQuote(text, from)
    this.kind = 'string'
    this.isOpenString = quote < 0
    this.#isMidEscape = quote < 0 && isEscaped(text, text.length, from)
    this.end = quote < 0 ? text.length : quote + 1
  }
}

/** The offset of the quote that closes a string whose content starts at `from`, or -1. */
export function closingQuote(text: string, from: number): number {
  let quote = text.indexOf('"', from)
  while (quote >= 0 && isEscaped(text, quote, from)) quote = text.indexOf('"', quote + 1)
  return quote
}

/** Whether an odd number of backslashes stands right before `at`, looking back no further than `from`. */
function isEscaped(text: string, at: number, from: number): boolean {
  let first = at
  while (first > from && text[first - 1] === '\\') first--
  return (at - first) % 2 === 1
}

const isBlank = (text: string, at: number) => text.charCodeAt(at) <= 0x20

const isPunctuation = (char: string | undefined) =>
  char === ',' || char === ':' || char === '{' || char === '}' || char === '[' || char === ']'
