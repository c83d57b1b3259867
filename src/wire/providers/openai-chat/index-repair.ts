import { JsonTokenizer } from '../../../core/json/tokenizer.ts'
import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  parseJson,
} from '../../../core/json/values.ts'
import { jsonText } from '../../model/messages.ts'

/**
 * Gives each tool call of a stream an index of its own. Providers leave the index out, send every call at index 0,
 * or send a new id with every fragment.
 */
export class IndexRepair {
  readonly #choices = new Map<number, CallSorter>()

  /** The chunk with its tool fragments renumbered. The one passed in is not changed. */
  readonly repair = (chunk: JsonObject): JsonObject => withItems(chunk, 'choices', this.#repairChoice)

  readonly #repairChoice = (choice: JsonObject): JsonObject => {
    const sent = asObject(choice.delta)
    if (!sent.tool_calls) return choice
    const index = asNumber(choice.index) ?? 0
    const sorter = this.#choices.get(index) ?? new CallSorter()
    this.#choices.set(index, sorter)
    const delta = withItems(sent, 'tool_calls', (fragment) => sorter.place(fragment))
    return delta === sent ? choice : { ...choice, delta }
  }
}

/** Maps the objects in one list, and copies nothing unless one changes: most streams need no repair. */
function withItems(holder: JsonObject, key: string, map: (item: JsonObject) => JsonObject): JsonObject {
  const items = asArray(holder[key])
  let copy: Json[] | undefined
  for (let i = 0; i < items.length; i++) {
    const item = items[i]
    const mapped = isObject(item) ? map(item) : undefined
    if (!mapped || mapped === item) continue
    copy ??= [...items]
    copy[i] = mapped
  }
  return copy ? { ...holder, [key]: copy } : holder
}

interface Call {
  index: number
  id: string
  name: string
  arguments: GrowingJson
}

class CallSorter {
  /** The call that each of the provider's indexes last stood for. */
  readonly #bySentIndex = new Map<number, Call>()
  readonly #byId = new Map<string, Call>()
  readonly #taken = new Set<number>()
  #nextIndex = 0
  #latest: Call | undefined

  place(fragment: JsonObject): JsonObject {
    const sentIndex = asNumber(fragment.index)
    const sent = asObject(fragment.function)
    const [id, name, text] = [asString(fragment.id), asString(sent.name), jsonText(sent.arguments ?? '')]
    const occupant = sentIndex === null ? this.#latest : this.#bySentIndex.get(sentIndex)
    const current = occupant && id && id !== occupant.id ? (this.#byId.get(id) ?? occupant) : occupant
    const call = current && !opensCall(current, id, name, text) ? current : this.#open(sentIndex)
    call.id ||= id
    call.name = name || current?.name || ''
    call.arguments.add(text)
    if (id) this.#byId.set(call.id, call)
    if (call !== occupant) this.#bySentIndex.set(sentIndex ?? call.index, call)
    this.#latest = call
    if (call === current && call.index === sentIndex && (!id || id === call.id)) return fragment
    return { ...fragment, index: call.index, id: call.id, function: { name: call.name, arguments: sent.arguments } }
  }

  #open(sentIndex: number | null): Call {
    const index = sentIndex === null || this.#taken.has(sentIndex) ? this.#nextIndex : sentIndex
    this.#taken.add(index)
    this.#nextIndex = Math.max(this.#nextIndex, index + 1)
    return { index, id: '', name: '', arguments: new GrowingJson() }
  }
}

function opensCall(current: Call, id: string, name: string, text: string): boolean {
  if (name && id && id !== current.id && (current.id || current.name)) return true
  const namesAnotherTool = name && current.name && name !== current.name && !id
  return Boolean(namesAnotherTool || text.trimStart().startsWith('{')) && current.arguments.isComplete()
}

/** JSON text that arrives in pieces. It is parsed only once its brackets are closed, since parsing at every piece would be quadratic. */
class GrowingJson {
  #text = ''
  #unscanned = ''
  readonly #token = new JsonTokenizer()

  add(piece: string): void {
    this.#unscanned += piece
  }

  isComplete(): boolean {
    const token = this.#token
    token.continueWith(this.#unscanned)
    while (token.next());
    this.#text += this.#unscanned
    this.#unscanned = ''
    return token.depth === 0 && !token.isOpenString && this.#text !== '' && parseJson(this.#text) !== undefined
  }
}
