// Google's Live API, on the Gemini API and on Vertex AI. A message's one key says what it is. Each turn of the model is
// read as a `generateContent` call with the history so far, and ends with a `toolCall` or with `turnComplete`.

import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { compact } from '../../model/messages.ts'
import { camelKeys } from '../../providers/gemini/assistant.ts'
import type { Said, SocketTurn } from '../contract.ts'

class LiveSession {
  readonly turns: SocketTurn[] = []
  readonly #url: URL
  #setup: JsonObject = {}
  readonly #contents: Json[] = []
  /** What the user has said since the last turn. The text is filled in as its transcript comes. */
  #speech: { text: string } | undefined
  /** The turn that the model is in, with its parts so far. */
  #open: { turn: SocketTurn; parts: Json[]; speech: { text: string } | undefined } | undefined

  constructor(url: URL) {
    this.#url = url
  }

  fromClient(message: JsonObject): void {
    // The Python SDK sends some members in snake case.
    const { setup, clientContent, realtimeInput, toolResponse } = camelKeys(message)
    if (isObject(setup)) this.#setup = camelKeys(setup)
    this.#contents.push(...[asObject(clientContent).turns ?? []].flat())
    const { text, audio, mediaChunks } = camelKeys(realtimeInput)
    if (typeof text === 'string') this.#contents.push({ role: 'user', parts: [{ text }] })
    if (audio || mediaChunks) this.#spoken()
    const results = asArray(camelKeys(toolResponse).functionResponses)
    if (results.length > 0)
      this.#contents.push({ role: 'user', parts: results.map((functionResponse) => ({ functionResponse })) })
  }

  fromServer({ serverContent, toolCall, usageMetadata }: JsonObject, at: number): void {
    const content = asObject(serverContent)
    const heard = asString(asObject(content.inputTranscription).text)
    if (heard) {
      const speech = this.#open?.speech ?? this.#spoken()
      speech.text = speech.text.replace(/^\(audio\)$/, '') + heard
    }
    const calls = asArray(asObject(toolCall).functionCalls).map((functionCall) => ({ functionCall }))
    const transcript = asString(asObject(content.outputTranscription).text)
    const said = asArray(asObject(content.modelTurn).parts)
    const parts = [...said, ...(transcript ? [{ text: transcript }] : []), ...calls]
    if (parts.length > 0) this.#add(parts, at)
    if (calls.length > 0 || content.turnComplete) this.#end()
    if (!isObject(usageMetadata)) return
    // The counts may come in a message of their own, after the turn's last event.
    const counts = { ...usageMetadata, candidatesTokenCount: usageMetadata.responseTokenCount }
    const last = this.turns.at(-1)?.events.at(-1)
    if (last) last.usageMetadata = counts
  }

  #spoken(): { text: string } {
    if (this.#speech) return this.#speech
    this.#speech = { text: '(audio)' }
    this.#contents.push({ role: 'user', parts: [this.#speech] })
    return this.#speech
  }

  #add(parts: Json[], at: number): void {
    const model = asString(this.#setup.model).replace(/.*\//, '')
    if (!this.#open) {
      const settings = compact({ systemInstruction: this.#setup.systemInstruction, tools: this.#setup.tools })
      const url = new URL(`/v1beta/models/${model}:streamGenerateContent`, this.#url)
      const turn = { at, url, body: { ...settings, contents: [...this.#contents] }, events: [] }
      this.turns.push(turn)
      this.#open = { turn, parts: [], speech: this.#speech }
      this.#speech = undefined
    }
    // Speech comes in hundreds of blobs, which the transcript stands for.
    const kept = parts.filter((part) => !asObject(part).inlineData)
    this.#open.parts.push(...kept)
    this.#open.turn.events.push({ candidates: [{ content: { role: 'model', parts: kept } }], modelVersion: model })
  }

  #end(): void {
    if (!this.#open) return
    const { turn, parts } = this.#open
    if (parts.length === 0) this.#add([{ text: '(audio)' }], turn.at)
    turn.events.push({ candidates: [{ finishReason: 'STOP' }] })
    // What the client sent meanwhile comes after the turn.
    this.#contents.splice(asArray(turn.body.contents).length, 0, { role: 'model', parts })
    this.#open = undefined
  }
}

export function liveTurns(url: URL, messages: Said[]): SocketTurn[] {
  const session = new LiveSession(url)
  for (const [at, { by, message }] of messages.entries()) {
    if (by === 'client') session.fromClient(message)
    else session.fromServer(message, at)
  }
  return session.turns
}
