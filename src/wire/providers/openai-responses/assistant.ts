// An assistant turn, which has one shape in a reply and in the history of a later request.

import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { type Media, type ProviderCall, type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, compact, jsonText, omit, readCallId } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'
import { mediaOf } from '../../reply/completion-parts.ts'

/**
 * `clock.sleep` for the tool `sleep` in the namespace `clock`. A call need not name the default one, `functions`.
 * A tool that is in none, and was loaded by a tool search, is called with its own name as the namespace.
 */
export function qualifiedName(namespace: Json | undefined, name: Json | undefined): string {
  const prefix = asString(namespace)
  return prefix && prefix !== 'functions' && prefix !== name ? `${prefix}.${asString(name)}` : asString(name)
}

/** The call that an item asks the client to run. `undefined` for any other item, server-side tools included. */
export function callOf(item: JsonObject): ToolCall | undefined {
  const call = (name: Json | undefined, args: Json | undefined) => ({
    id: readCallId(item.call_id),
    name: asString(name),
    arguments: args ?? {},
  })
  switch (item.type) {
    case 'function_call':
      return call(qualifiedName(item.namespace, item.name), toolArguments(item.arguments))
    // Free text by design. As a bare string it would pass for arguments that are broken JSON.
    case 'custom_tool_call':
      return isRunByXai(item)
        ? undefined
        : call(qualifiedName(item.namespace, item.name), { input: asString(item.input) })
    case 'apply_patch_call':
      return call('apply_patch', item.operation)
    case 'computer_call':
      return call('computer', item.action ?? { actions: item.actions ?? [] })
    case 'local_shell_call':
      return call('local_shell', item.action)
    case 'shell_call':
      return asObject(item.environment).type === 'container_reference' ? undefined : call('shell', item.action)
    default:
      return item.execution === 'client' && isCall(item) ? call(toolNameOf(item), argumentsOf(item)) : undefined
  }
}

const isCall = ({ type }: JsonObject) => asString(type).endsWith('_call') || type === 'program'

/** A built-in tool is named by the type of its items: `web_search` by `web_search_call`. */
function toolNameOf({ type, name, server_label }: JsonObject): string {
  return name ? qualifiedName(server_label, name) : asString(type).replace(/_call$/, '')
}

/** The members of a built-in tool's item that identify the call or hold its result. */
const NOT_ARGUMENTS = `type id call_id name status execution caller created_by container_id fingerprint
  error result results output outputs sources`.split(/\s+/)

function argumentsOf(item: JsonObject): Json {
  if (item.arguments !== undefined) return toolArguments(item.arguments)
  return compact(omit(isObject(item.action) ? item.action : item, NOT_ARGUMENTS))
}

/** The calls that the server ran itself. */
export function providerCallsIn(items: JsonObject[]): ProviderCall[] {
  return items
    .filter((item) => isCall(item) && !callOf(item))
    .map((item) => {
      const withOutput = items.filter((it) => it === item || (it.call_id && it.call_id === item.call_id))
      const ok = !withOutput.some(({ status, error }) => error || status === 'failed' || status === 'incomplete')
      return { name: toolNameOf(item), args: argumentsOf(item), ok }
    })
}

export function mediaIn(items: JsonObject[]): Media[] {
  return items.flatMap((item) => {
    if (item.type === 'image_generation_call' && item.result) return mediaOf('image', item.result)
    if (item.type === 'mcp_approval_request') return mediaOf('approval', [toolNameOf(item), argumentsOf(item)])
    const audio = [item, ...asArray(item.content).map(asObject)].filter(({ type }) => type === 'output_audio')
    return audio.map(({ data, transcript }) => mediaOf('audio', data ?? transcript))
  })
}

/** The text without the model's commentary on its own work. `undefined` when there is nothing else. */
export function answerIn(items: JsonObject[]): string | undefined {
  const textOf = (phase: string | null) => readItems(items.filter((item) => (item.phase ?? null) === phase)).text
  return textOf('final_answer') || textOf(null) || undefined
}

/** xAI reports the searches of X that it ran itself as custom tool calls. */
function isRunByXai(item: JsonObject): boolean {
  return asString(item.call_id).startsWith('xs_call')
}

/** One member of each part, joined. Some gateways send a bare string in place of the parts. */
function joined(parts: Json | undefined, member: 'text' | 'refusal'): string {
  if (typeof parts === 'string') return member === 'text' ? parts : ''
  return asArray(parts)
    .map((part) => asString(asObject(part)[member]))
    .join('')
}

/** What the items of one assistant turn say. */
export function readItems(items: JsonObject[]) {
  const messages = items.filter((item) => (item.type ?? 'message') === 'message')
  const thoughts = items.filter((item) => item.type === 'reasoning')
  return {
    text: messages.map((item) => joined(item.content, 'text')).join(''),
    refusal: messages.map((item) => joined(item.content, 'refusal')).join(''),
    reasoning: thoughts.map((item) => joined(item.content, 'text') || joined(item.summary, 'text')).join(''),
    tool_calls: items.flatMap((item) => callOf(item) ?? []),
  }
}

export function functionCallItem({ id, name, arguments: args }: ToolCall): JsonObject {
  return { type: 'function_call', call_id: id, name, arguments: jsonText(args) }
}

export const isText = (part: Json) => /^(input_|output_)?text$/.test(asString(asObject(part).type))

/** Whether `content` and `tool_calls` say all that an item does. */
function isPlain(item: JsonObject): boolean {
  if (item.id || item.phase || item.namespace) return false
  if (item.role !== 'assistant') return item.type === 'function_call'
  return asArray(item.content).every((part) => isText(part) && asArray(asObject(part).annotations).length === 0)
}

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(items: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readItems(items)
  return assistantMessage(text, tool_calls, items.every(isPlain) ? null : { wire: 'openai-responses', message: items })
}

export function writeAssistant({ content, tool_calls = [], native }: AssistantMessage): Json[] {
  if (native?.wire === 'openai-responses') return asArray(native.message)
  const said = content || tool_calls.length === 0 ? [{ role: 'assistant', content: content ?? '' }] : []
  return [...said, ...tool_calls.map(functionCallItem)]
}
