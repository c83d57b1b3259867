// OpenAI's Realtime API. The server keeps the conversation, and its items and events are close to those of the Responses
// API. So each response is read as a Responses call that sends the items which are new since the one before:
//
//   client  session.update, conversation.item.create, response.create     { instructions, tools, input: [the item] }
//   server  response.created, …, response.done                            its events, with transcripts as text
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { compact } from '../../model/messages.ts'
import type { Said, SocketTurn } from '../contract.ts'

const TRANSCRIBED = 'conversation.item.input_audio_transcription.completed'

/** What the server knows of a session, as far as the model is told it. */
export class RealtimeSession {
  settings: JsonObject
  #items: JsonObject[] = []
  #previous: Json | undefined

  constructor(url: URL) {
    this.settings = { model: url.searchParams.get('model') ?? url.searchParams.get('deployment') }
  }

  /** Takes a client's message. */
  take({ type, session, item }: JsonObject): void {
    if (type === 'session.update') this.settings = { ...this.settings, ...asObject(session) }
    if (type === 'conversation.item.create' && isObject(item)) this.#items.push(withText(item))
  }

  addSpeech(transcript = '(audio)'): void {
    this.#items.push({ type: 'message', role: 'user', content: [{ type: 'input_text', text: transcript }] })
  }

  /** The Responses call for the response `id`. `asked` is what its `response.create` set. */
  call(id: Json | undefined, asked: JsonObject = {}): JsonObject {
    const { model, instructions, tools, tool_choice } = { ...this.settings, ...asked }
    const body = { ...compact({ model, instructions, tools, tool_choice }), stream: true }
    const own = asked.input === undefined ? undefined : asArray(asked.input).filter(isObject).map(withText)
    if (asked.conversation === 'none') return { ...body, input: own ?? [...this.#items] }
    const previous = compact({ previous_response_id: this.#previous })
    this.#previous = id
    return { ...body, ...previous, input: [...this.#items.splice(0), ...(own ?? [])] }
  }
}

/** An item with each part that is speech as its transcript. */
function withText(item: JsonObject): JsonObject {
  if (!Array.isArray(item.content)) return item
  const type = item.role === 'assistant' ? 'output_text' : 'input_text'
  const content = item.content.map(asObject).map((part) => {
    if (!/(?:text|audio)$/.test(asString(part.type))) return part
    return { type, text: part.text ?? part.transcript ?? (type === 'input_text' ? '(audio)' : '') }
  })
  return { ...item, content }
}

export function realtimeTurns(url: URL, messages: Said[]): SocketTurn[] {
  const session = new RealtimeSession(url)
  const heard = messages.flatMap(({ message }, at) => (message.type === TRANSCRIBED ? { at, message } : []))
  // A transcript may come after the response to what it transcribes.
  const transcripts = new Map(heard.map(({ message }) => [message.item_id, asString(message.transcript)]))
  const asked: JsonObject[] = []
  const byId = new Map<Json | undefined, SocketTurn>()
  for (const [at, { by, message }] of messages.entries()) {
    const { type } = message
    const response = asObject(message.response)
    if (by === 'client') {
      session.take(message)
      if (type === 'response.create') asked.push(response)
    } else if (type === 'session.created') {
      session.settings.model ??= asObject(message.session).model ?? null
    } else if (type === 'input_audio_buffer.committed') {
      session.addSpeech(transcripts.get(message.item_id))
    } else if (type === 'response.created') {
      byId.set(response.id, { at, url, body: session.call(response.id, asked.shift()), events: [] })
    } else if (type === 'error' && asked.length > 0 && !answersAnother(at, messages)) {
      byId.set(at, { at, url, body: session.call(undefined, asked.shift()), events: [message] })
    }
    const turn = by === 'server' ? byId.get(message.response_id ?? response.id) : undefined
    turn?.events.push(...responsesEvent(message, turn.body.model))
  }
  if (byId.size > 0) return [...byId.values()]
  const at = heard.length > 0 ? -1 : messages.findIndex(({ message }) => message.type === 'error')
  const failure = messages[at]?.message
  if (failure) return [{ at, url, body: session.call(undefined), events: [failure] }]
  // In a session that only transcribes, the transcripts are what the model says.
  return heard.map(({ at, message: { item_id: id, transcript, usage } }) => {
    session.addSpeech()
    const output = [{ type: 'message', role: 'assistant', content: [{ transcript, type: 'audio' }] }]
    const body = session.call(id)
    return {
      at,
      url,
      body,
      events: responsesEvent({ type: 'response.done', response: { id, output, usage } }, body.model),
    }
  })
}

/** An error is no answer to a `response.create` if a response begins before the client asks again. */
function answersAnother(at: number, messages: Said[]): boolean {
  const next = messages.slice(at).find(({ message }) => /^response\.created?$/.test(asString(message.type)))
  return next?.by === 'server'
}

/** The events that say the same on the Responses wire. */
function responsesEvent(event: JsonObject, model: Json | undefined): JsonObject[] {
  const type = asString(event.type)
  if (/^response\.(?:output_)?(?:text|audio_transcript)\.delta$/.test(type))
    return [{ ...event, type: 'response.output_text.delta' }]
  if (type === 'response.function_call_arguments.delta') return [event]
  if (isObject(event.item)) return [{ ...event, item: withText(event.item) }]
  if (type !== 'response.done') return []
  const { output, usage, status_details, ...rest } = asObject(event.response)
  const [details, counts] = [asObject(status_details), asObject(usage)]
  const response = {
    ...rest,
    model,
    output: asArray(output).filter(isObject).map(withText),
    usage: { ...counts, input_tokens_details: counts.input_token_details },
    error: details.error,
    incomplete_details: rest.status === 'incomplete' ? details : null,
  }
  return [{ type: rest.status === 'failed' ? 'response.failed' : type, response }]
}
