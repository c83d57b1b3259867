// Gives each tool call of a stream an index of its own. The accumulator joins fragments by `index`, but providers
// leave it out, send every call at index 0, or send a new id with every fragment. For example:
//
//   sent                                           repaired
//   index 0, id a, name read,  arguments {"p":     index 0
//   index 0, id b,             arguments 1}        index 0, id a   a new id with no name continues the call
//   index 0, id c, name write, arguments {}        index 1         a new id with a name starts a call
//
// Where ids do not tell, a call starts when the arguments so far are whole JSON, and a fragment opens another object
// or names another tool. Under one id, another object only restates the arguments: see model/restated-calls.ts.
import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../../core/json/values.ts'
import { jsonText } from '../../model/messages.ts'
import { GrowingJson, isEmptyObject, joinArguments, opensObject } from '../../model/restated-calls.ts'

/** Use one for each stream. */
export class IndexRepair {
  readonly #choices = new Map<number, CallSorter>()

  /** The chunk with its tool fragments renumbered. The one passed in is not changed. */
  readonly repair = (chunk: JsonObject): JsonObject => withItems(chunk, 'choices', this.#repairChoice)

  /** The arguments of each call of the first choice so far, in index order, without what was restated. */
  arguments(): string[] {
    return this.#choices.get(0)?.arguments() ?? []
  }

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
  pieces: string[]
}

/** Assigns the fragments of one choice to their calls. */
class CallSorter {
  /** The call that each of the provider's indexes last stood for. */
  readonly #bySentIndex = new Map<number, Call>()
  readonly #byId = new Map<string, Call>()
  readonly #byIndex = new Map<number, Call>()
  #nextIndex = 0
  #latest: Call | undefined

  /** The fragment with the index, id and name of its call. It is the same object if those were right. */
  place(fragment: JsonObject): JsonObject {
    const sentIndex = asNumber(fragment.index)
    const sent = asObject(fragment.function)
    const [id, name, text] = [asString(fragment.id), asString(sent.name), jsonText(sent.arguments ?? '')]
    const atIndex = sentIndex === null ? this.#latest : this.#bySentIndex.get(sentIndex)
    const current = atIndex && id && id !== atIndex.id ? (this.#byId.get(id) ?? atIndex) : atIndex
    const call = current && !startsNewCall(current, id, name, text) ? current : this.#open(sentIndex)
    call.id ||= id
    call.name = name || current?.name || ''
    call.arguments.add(text)
    call.pieces.push(text)
    if (id) this.#byId.set(call.id, call)
    if (call !== atIndex) this.#bySentIndex.set(sentIndex ?? call.index, call)
    this.#latest = call
    if (call === current && call.index === sentIndex && (!id || id === call.id)) return fragment
    return { ...fragment, index: call.index, id: call.id, function: { name: call.name, arguments: sent.arguments } }
  }

  arguments(): string[] {
    return [...this.#byIndex.values()].sort((a, b) => a.index - b.index).map(({ pieces }) => joinArguments(pieces))
  }

  #open(sentIndex: number | null): Call {
    const index = sentIndex === null || this.#byIndex.has(sentIndex) ? this.#nextIndex : sentIndex
    const call = { index, id: '', name: '', arguments: new GrowingJson(), pieces: [] }
    this.#byIndex.set(index, call)
    this.#nextIndex = Math.max(this.#nextIndex, index + 1)
    return call
  }
}

function startsNewCall(current: Call, id: string, name: string, text: string): boolean {
  if (name && id && id !== current.id && (current.id || current.name)) return true
  const held = current.arguments
  const namesAnotherTool = name && current.name && name !== current.name
  if (namesAnotherTool) return (!id || opensObject(text)) && held.isComplete()
  if (!opensObject(text) || !held.isComplete()) return false
  if (current.id) return Boolean(name && !id && !isEmptyObject(held.text) && text !== held.text)
  return Boolean(name) || !isEmptyObject(held.text)
}
