import { asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { OPENAI_BOOKKEEPING, withMarks } from '../../model/bookkeeping.ts'

const PASSTHROUGH = 'internal_chat_message_metadata_passthrough'

/** History is shared between requests, and stays so. */
const marked = new WeakMap<JsonObject, JsonObject>()

/** The id of an item that the model made came from the server, and must go back as it came. */
const isClients = ({ role, type }: JsonObject) =>
  /^(?:user|developer|system)$/.test(asString(role)) || /_output$|^additional_tools$/.test(asString(type))

function markedItem(item: Json): Json {
  if (!isObject(item)) return item
  const result = marked.get(item) ?? withMarks(item, isClients(item) ? ['id', PASSTHROUGH] : [PASSTHROUGH])
  if (result !== item) marked.set(item, result)
  return result
}

export function withoutBookkeeping(body: JsonObject): JsonObject {
  const { input } = body
  const rest = withMarks(body, OPENAI_BOOKKEEPING)
  if (!Array.isArray(input)) return rest
  const items = input.map(markedItem)
  return items.every((item, i) => item === input[i]) ? rest : { ...rest, input: items }
}
