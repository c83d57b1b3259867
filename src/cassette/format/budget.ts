import { LIMITS, mebibytes } from '../../core/limits.ts'

/** A fault in a cassette's content. The reader adds the path and the line. */
export class FormatError extends Error {
  /** Lines past the start of the value at fault, in a block of rows. */
  readonly row: number | undefined

  constructor(message: string, row?: number) {
    super(message)
    this.row = row
  }
}

/** Counts what a file expands to, since aliases, deltas and shapes can each make a small file huge. */
export class Budget {
  #left = LIMITS.unpackedBytes

  spend(bytes: number): void {
    this.#left -= bytes
    if (this.#left < 0)
      throw new FormatError(`the file expands to more than the limit of ${mebibytes(LIMITS.unpackedBytes)}.`)
  }
}
