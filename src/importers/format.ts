import type { HeaderList } from './headers.ts'
import type { Fields } from './tree.ts'

/** One exchange as another tool stored it: nothing is checked or decompressed yet. */
export interface StoredExchange {
  method: unknown
  url: unknown
  requestHeaders: HeaderList
  /** `null` when the request had a body and the recorder did not keep it. */
  requestBody: Buffer | null
  status: unknown
  responseHeaders: HeaderList
  responseBody: Buffer
}

/** Why an entry is no exchange, in words that follow a count: "2 with no response". */
export type LeftOut = string

export interface Format {
  name: string
  /** The file's entries in the order that they were sent, or `undefined` if it is not in this format. */
  entries(root: unknown): unknown[] | undefined
  read(entry: Fields, root: Fields): StoredExchange | LeftOut
  /** The top-level key that the recorder writes last. YAML that is cut between entries is still valid. */
  closingKey?: (root: Fields) => string | undefined
}
