// What can be told of a call to a model's API that is no turn of a conversation: embeddings, an image, a batch.
import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { asNumber, asObject, asString, canonicalJson, isObject, type Json, parseJson } from '../core/json/values.ts'
import { framingOf, splitBody } from './framing/body-splitter.ts'
import { completionResponse, type Usage } from './model/completion.ts'
import { EMBEDDING_PATH } from './paid-endpoints.ts'

export const isEmbeddingPath = (path: string): boolean => EMBEDDING_PATH.test(path) || path.endsWith('/embed')

/** A request for embeddings. */
export interface Batch {
  /** What is embedded, in the order of the reply's vectors. */
  documents: Json[]
  /** All else, such as the model and the number of dimensions. */
  settings: Json
}

const DOCUMENT_LISTS = ['input', 'inputs', 'texts', 'values', 'requests']

/** `undefined` for a request with one document, which may itself be a list of tokens. */
export function batchIn(body: Json | undefined): Batch | undefined {
  const members = asObject(body)
  const key = DOCUMENT_LISTS.find((name) => Array.isArray(members[name]))
  const items = key ? (members[key] as Json[]) : []
  if (!key || items.some((item) => typeof item === 'number')) return undefined
  // Gemini repeats the settings beside each document.
  const parts = items.map((item) => {
    const { content = item, ...settings } = asObject(item)
    return { content, settings: content === item ? '' : canonicalJson(settings) }
  })
  const settings = { ...members, [key]: [...new Set(parts.map((part) => part.settings))] }
  return { documents: parts.map(({ content }) => content), settings }
}

export interface OtherReply {
  model: string | null
  usage: Usage | null
  /** A hash of the answer. Two calls that got the same answer have the same one. */
  digest: string
  /** The ids by which its result may be fetched. */
  ids: string[]
}

/** Members that differ between two equal answers: ids, clocks, measurements, token counts and random padding. */
const INCIDENTAL =
  /^(id|created|usage(Metadata)?|system_fingerprint|timings?|obfuscation)$|(_id|Id|_at|Time|_duration|_ms)$/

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

/** An id has a digit and some length. Google's is the end of a `name`, such as `batches/8f3k2m1x`. */
function idsIn(document: Json | undefined): string[] {
  return Object.entries(asObject(document))
    .filter(([key]) => /^(?:id|name)$|(?:_id|Id)$/.test(key))
    .flatMap(([, value]) => /[^/]{5,}$/.exec(asString(value))?.[0] ?? [])
    .filter((id) => /\d/.test(id))
}

interface Reply {
  headers: Record<string, string>
  frames: Uint8Array[]
}

/** Each event of a reply as JSON, or else as it came. A body that has no events, such as audio, is one. */
function documentsIn({ headers, frames }: Reply): (Json | Uint8Array)[] {
  const [type, body] = [headers['content-type'], Buffer.concat(frames)]
  const whole = isUtf8(body) ? parseJson(body.toString()) : undefined
  if (whole !== undefined) return [whole]
  const parts = /^(?:audio|image|video)\//.test(type ?? '') ? [] : splitBody(type, body, true)
  const { read } = framingOf(type, parts, true)
  const events = parts.flatMap((part) => read(part)).flatMap(({ data }) => data.split('\n'))
  const documents = events.map((data) => parseJson(data) ?? data)
  return documents.some(isObject) ? documents : [body]
}

/** Reads a reply by the names that most vendors use. */
export function readOtherReply(path: string, request: Json | undefined, reply: Reply): OtherReply {
  const hash = createHash('sha256')
  const documents = documentsIn(reply).map((document) => {
    hash.update(document instanceof Uint8Array ? document : canonicalJson(answerIn(document)))
    return document instanceof Uint8Array ? null : document
  })
  const named = [...documents, request].map((body) => asString(asObject(body).model)).find(Boolean)
  return {
    model: named ?? /\/models?\/([^/:]+)/.exec(path)?.[1] ?? null,
    usage: documents.map(usageIn).findLast(Boolean) ?? null,
    digest: hash.digest('hex').slice(0, 16),
    ids: [...new Set(documents.flatMap(idsIn))],
  }
}
