const MiB = 1024 * 1024

/** Input past these is refused, so that a damaged or hostile file cannot exhaust memory. Real use is far below. */
export const LIMITS = {
  /** One file on disk, and one file after decompression. */
  fileBytes: 256 * MiB,
  /** The first line and the headers of a request to the proxy. */
  headBytes: MiB,
  /** One request or response body, unpacked or decompressed. */
  bodyBytes: 256 * MiB,
  /** The events of one reply. A small one costs far more memory than its bytes. */
  events: 1_000_000,
  /** All the response bodies of one cassette, unpacked. */
  unpackedBytes: 1024 * MiB,
  /** Levels of nesting in JSON or YAML. */
  depth: 200,
  /** Syntax tokens in one file. A parsed value costs far more memory than its text. */
  tokens: 5_000_000,
}

export const TOO_DEEP = `nested deeper than the limit of ${LIMITS.depth} levels.`
export const TOO_MANY_TOKENS = `the file is over the limit of ${LIMITS.tokens / 1e6} million tokens. Split it up.`

export const mebibytes = (bytes: number): string => `${Math.round(bytes / MiB)} MiB`
