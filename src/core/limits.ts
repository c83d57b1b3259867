const MiB = 1024 * 1024

/** Input past these is refused, so that a damaged or hostile file cannot exhaust memory. Real use is far below. */
export const LIMITS = {
  /** One file on disk, and one file after decompression. */
  fileBytes: 256 * MiB,
  /** One request or response body, unpacked or decompressed. */
  bodyBytes: 256 * MiB,
  /** All the response bodies of one cassette, unpacked. */
  unpackedBytes: 1024 * MiB,
  /** Levels of nesting in JSON or YAML. */
  depth: 200,
}

export const mebibytes = (bytes: number): string => `${Math.round(bytes / MiB)} MiB`
