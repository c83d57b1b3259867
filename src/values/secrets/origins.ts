// Who had a value first. A model that writes `DB_PASSWORD=s3cretPw9` into an example has made it up, and it is no
// secret when the history or a tool repeats that line. One that the app sent first is only being quoted.

const wordsIn = (text: string) => text.match(/[A-Za-z\d]+/g) ?? []

/** Nothing is read until there is a value to ask about, which most runs never have. */
export class Origins {
  /** In order: the app's texts and the model's replies. */
  readonly #turns: (string | { reply: string })[] = []
  readonly #unread: (() => void)[] = []
  /** Rules out nearly every value without a search. */
  readonly #modelWords = new Set<string>()

  appSaid(text: string): void {
    this.#turns.push(text)
  }

  modelSaid(read: () => string[]): void {
    const turn = { reply: '' }
    this.#turns.push(turn)
    this.#unread.push(() => {
      turn.reply = read().join('\n')
      for (const word of wordsIn(turn.reply)) this.#modelWords.add(word)
    })
  }

  isMadeUp(value: string): boolean {
    for (const read of this.#unread.splice(0)) read()
    if (!wordsIn(value).every((word) => this.#modelWords.has(word))) return false
    return (
      typeof this.#turns.find((turn) => (typeof turn === 'string' ? turn : turn.reply).includes(value)) === 'object'
    )
  }
}
