// The options of a request that rule out some replies. Vendors and gateways borrow each other's names for them,
// so one table serves every wire.
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../core/json/values.ts'

export interface ReplyLimits {
  maxTokens: number | undefined
  stops: string[]
  /** The only tools that may be called. `undefined` allows any. */
  allowedTools: string[] | undefined
  mustCall: boolean
  /** A reply may hold one call at most. */
  oneCall: boolean
  /** The answer must be JSON. */
  json: boolean
  /** The options that decide which parts a reply has: how many choices, log probabilities, audio, reasoning. */
  form: JsonObject
  /** The options that name history which the server holds. */
  history: JsonObject
}

const names = (list: string) => list.split(/\s+/)

/** Names are in lower case and without underscores, since Google's API takes both spellings. */
const GROUPS = names(`generationconfig inferenceconfig options toolconfig functioncallingconfig thinkingconfig
  additionalmodelrequestfields streamoptions text reasoning toolchoice`)
const MAX_TOKENS = names('maxtokens maxcompletiontokens maxoutputtokens numpredict')
const FORM = names(`n candidatecount logprobs toplogprobs responselogprobs modalities responsemodalities include
  includeusage includethoughts thinkingsummaries summary think background`)
const HISTORY = names('conversation cachedcontent context container')

export function replyLimitsOf(body: Json | undefined): ReplyLimits {
  const options = flattened(asObject(body))
  const only = (keys: string[]) =>
    Object.fromEntries(keys.flatMap((key) => (options[key] ? [[key, options[key]]] : [])))
  const format = options.responseformat ?? options.format ?? options.responsemimetype
  const thinks = isObject(options.thinking) && options.thinking.type !== 'disabled'
  return {
    // Ollama's -1 is no limit.
    maxTokens: MAX_TOKENS.map((key) => options[key]).find((it): it is number => typeof it === 'number' && it >= 0),
    stops: [options.stop ?? options.stopsequences ?? []].flat().map(asString).filter(Boolean),
    ...toolChoiceOf(options),
    oneCall: options.paralleltoolcalls === false || options.disableparalleltooluse === true,
    json: /json/.test(
      asString(isObject(format) ? (format.mime_type ?? options.responsemimetype ?? format.type) : format),
    ),
    form: { n: 1, candidatecount: 1, ...only(FORM), thinks },
    history: only(HISTORY),
  }
}

/** The members of a body and of the objects in it that only group options. */
function flattened(group: JsonObject): JsonObject {
  const members = Object.entries(group).flatMap(([key, value]) => {
    const name = key.toLowerCase().replaceAll('_', '')
    return [...(GROUPS.includes(name) && isObject(value) ? Object.entries(flattened(value)) : []), [name, value]]
  })
  return Object.fromEntries(members)
}

function toolChoiceOf(options: JsonObject): Pick<ReplyLimits, 'allowedTools' | 'mustCall'> {
  const given = options.toolchoice ?? options.functioncall
  const choice = { ...asObject(given), ...asObject(asObject(given).allowed_tools) }
  const nameOf = (tool: Json) => {
    const { toolName, name = toolName, function: fn, custom, tool: inner } = asObject(tool)
    return asString(typeof tool === 'string' ? tool : (name ?? asObject(fn ?? custom ?? inner).name))
  }
  const listed = asArray(choice.tools ?? options.allowedfunctionnames).map(nameOf)
  const forced = nameOf(choice)
  if (forced) return { allowedTools: [forced], mustCall: true }
  // Bedrock spells the mode as a key: { any: {} }.
  const word =
    typeof given === 'string' ? given : (choice.mode ?? choice.type ?? options.mode ?? Object.keys(choice)[0])
  const mode = asString(word).toLowerCase()
  const allowedTools = mode === 'none' ? [] : listed.length > 0 ? listed : undefined
  return { allowedTools, mustCall: mode === 'required' || mode === 'any' }
}
