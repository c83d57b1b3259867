// What a request takes for granted of its provider: that it still has something which an earlier reply named, and that
// a signed text comes back as it was signed.
import { isObject, type Json, type JsonObject } from '../core/json/values.ts'

/** Something that a server keeps. */
export interface ServerState {
  id: string
  /** Each call that names it adds to it, so it cannot be taken up again from an earlier point. */
  grows: boolean
}

const GROWING = /^(?:conversation|container|thread)(?:_?id)?$/i
const LASTING =
  /^(?:previous_(?:response|interaction)_id|(?:file|vector_store|approval_request)_?(?:ids?|uri)|input_file_id|cached_?content)$/i
/** Items of the Responses API that have only an id, and whose content the server looks up. */
const isReference = ({ type, encrypted_content }: JsonObject) =>
  type === 'item_reference' || (type === 'reasoning' && !encrypted_content)

/** The state that a request names, in its body, its path or a session's header. */
export function stateNamedIn(url: URL, headers: Headers, body: Json | undefined): ServerState[] {
  const named: ServerState[] = []
  const add = (value: Json | undefined, grows: boolean) => {
    for (const id of [isObject(value) ? value.id : value].flat()) if (typeof id === 'string') named.push({ id, grows })
  }
  for (const object of objectsIn(body)) {
    if (isReference(object)) add(object, false)
    for (const [key, value] of Object.entries(object)) {
      if (GROWING.test(key) || LASTING.test(key)) add(value, object === body && GROWING.test(key))
    }
  }
  const segments = url.pathname.split('/')
  for (const [i, id] of segments.entries()) {
    if (/\d/.test(id) && !/^v\d/.test(id)) add(id, /^(?:thread|conversation|container)s$/.test(segments[i - 1] ?? ''))
  }
  add(headers.get('mcp-session-id'), false)
  return named.filter(({ id }) => id !== '')
}

const GONE = /not.?found|expired|(?:not|n't) exist|no longer|no such|unknown|no valid session|deleted/i

/** Whether an error could say that something is not there. Google answers 403 for a file or a cache that has expired. */
export const isNotFound = (status: number, message: string): boolean =>
  status === 404 || status === 410 || (status !== 401 && status !== 429 && status < 500 && GONE.test(message))

/** Whether an error says that signed or encrypted reasoning is no longer taken, as when another account recorded it. */
export const rejectsReasoning = (status: number, message: string): boolean =>
  status < 500 &&
  /(?:invalid|corrupt).{0,30}(?:signature.{0,30}thinking|thought.?signature|encrypted.content)|thought.?signature is not valid|encrypted content.{0,200}could not be|thinking.{0,100}cannot be modified/i.test(
    message,
  )

/** The signatures that cover the text beside them. Gemini's and OpenAI's blobs hold their own text, and are not among these. */
export function signaturesIn(body: Json | undefined): string[] {
  return [...objectsIn(body)].flatMap(({ signature, thinking, text }) =>
    typeof signature === 'string' && signature !== '' && typeof (thinking ?? text) === 'string' ? signature : [],
  )
}

function* objectsIn(value: Json | undefined): Generator<JsonObject> {
  if (isObject(value)) yield value
  if (isObject(value) || Array.isArray(value)) for (const member of Object.values(value)) yield* objectsIn(member)
}
