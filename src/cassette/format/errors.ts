// What the readers of deltas and streams share. They know nothing of the file that their text came from.
import { LIMITS, mebibytes } from '../../core/limits.ts'

/** A mistake in a cassette's content. `MappingReader.within` adds the path and the line. */
export class FormatError extends Error {
  /** Which row is wrong, from 0, when the value is a block of rows. */
  readonly row: number | undefined

  constructor(message: string, row?: number) {
    super(message)
    this.row = row
  }
}

/** Counts what a file expands to, since deltas and shapes can make a small file huge. */
export class ExpansionLimit {
  #left = LIMITS.unpackedBytes

  count(bytes: number): void {
    this.#left -= bytes
    if (this.#left < 0)
      throw new FormatError(`the file expands to more than the limit of ${mebibytes(LIMITS.unpackedBytes)}.`)
  }
}
