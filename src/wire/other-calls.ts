// What can be told of a call to a model's API that is no turn of a conversation: embeddings, an image, a batch.
import { createHash } from 'node:crypto'
import { asNumber, asObject, asString, canonicalJson, isObject, type Json, parseJson } from '../core/json/values.ts'
import { completionResponse, type Usage } from './model/completion.ts'

export const isEmbeddingPath = (path: string): boolean => /(\/embeddings|\/embed|:(batchE|e)mbedContents?)$/.test(path)

export const isTokenCountPath = (path: string): boolean =>
  /(\/count[_-]tokens|\/responses\/input_tokens|:(count|compute)Tokens)$/.test(path)

export interface OtherReply {
  model: string | null
  usage: Usage | null
  /** A hash of the answer. Two calls that got the same answer have the same one. */
  digest: string
}

/** Members that differ between two equal answers: ids, clocks, measurements and token counts. */
const INCIDENTAL = /^(id|created|usage(Metadata)?|system_fingerprint|timings?)$|(_id|Id|_at|Time|_duration|_ms)$/

function answerIn(value: Json | undefined): Json {
  if (Array.isArray(value)) return value.map(answerIn)
  if (!isObject(value)) return value ?? null
  const kept = Object.entries(value).filter(([key]) => !INCIDENTAL.test(key))
  return Object.fromEntries(kept.map(([key, member]) => [key, answerIn(member)]))
}

function usageIn(document: Json | undefined): Usage | null {
  const body = asObject(document)
  const counts = asObject(body.usage ?? body.usageMetadata ?? asObject(body.meta).billed_units ?? body)
  const count = (...names: string[]) => names.map((name) => asNumber(counts[name])).find((it) => it !== null)
  const output = count('completion_tokens', 'output_tokens', 'candidatesTokenCount')
  const input =
    count('prompt_tokens', 'input_tokens', 'promptTokenCount', 'prompt_eval_count', 'inputTextTokenCount') ??
    (output === undefined ? count('total_tokens', 'tokens') : 0)
  if (input === undefined) return null
  return completionResponse({ usage: { prompt_tokens: input, completion_tokens: output ?? 0 } }).usage
}

/** Reads a reply by the names that most vendors use. `frames` are its events, or its whole body. */
export function readOtherReply(path: string, request: Json | undefined, frames: Uint8Array[]): OtherReply {
  const hash = createHash('sha256')
  const documents = frames.map((frame) => {
    const text = Buffer.from(frame).toString()
    const document = parseJson(/^data: ?(.*)$/m.exec(text)?.[1] ?? text)
    hash.update(document === undefined ? frame : canonicalJson(answerIn(document)))
    return document
  })
  const named = [...documents, request].map((body) => asString(asObject(body).model)).find(Boolean)
  return {
    model: named ?? /\/models?\/([^/:]+)/.exec(path)?.[1] ?? null,
    usage: documents.map(usageIn).findLast(Boolean) ?? null,
    digest: hash.digest('hex').slice(0, 16),
  }
}
