// Answers model calls from a script, one after another. `startScriptedServer` and `withScript` both do it this way.
import { messageOf, RespoolError } from '../../core/errors.ts'
import { isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import { plural } from '../../core/text/printable.ts'
import { checkValue, is, rule } from '../../core/validate.ts'
import type { Wire } from '../contract.ts'
import type { ModelRequest } from '../model/request.ts'
import type { WireName } from '../registry.ts'
import { type EncodedReply, type EncodeOptions, encodeReply, type ScriptedReply, scriptedTurn } from './replies.ts'

/** A model call that a script is to answer, both as sent and in no vendor's terms. */
export interface ScriptedRequest extends ModelRequest {
  /** The wire that the request's path belongs to. */
  wire: WireName
  /** The whole URL. */
  url: string
  /** Names are in lower case. */
  headers: Record<string, string>
  /** The body as it was sent. */
  body: JsonObject
}

/** The replies in order, or a function that gives the reply to each request. */
export type Script =
  readonly ScriptedReply[] | ((request: ScriptedRequest, index: number) => ScriptedReply | Promise<ScriptedReply>)

/** How the replies of a script are encoded. */
export interface ScriptEncoding {
  /** `random` (the default) gives fresh ids, as providers do. `deterministic` gives the same ones on every run. */
  ids?: 'random' | 'deterministic'
  /** Cuts a text into deltas. By default they are about a word long. */
  split?: EncodeOptions['split']
}

export class ScriptPlayer {
  /** The model calls so far, in order of arrival. */
  readonly requests: ScriptedRequest[] = []
  readonly #script: Script
  readonly #encoding: ScriptEncoding

  /** `caller` names the function that was given the script. */
  constructor(caller: string, script: Script, encoding: ScriptEncoding) {
    checkValue(caller, 'the script', script, is.either(rule('a list of replies', Array.isArray), is.function))
    if (typeof script !== 'function') script.forEach(scriptedTurn)
    this.#script = script
    this.#encoding = encoding
  }

  /** The replies that no call has asked for yet. A function has none. */
  get unused(): ScriptedReply[] {
    return typeof this.#script === 'function' ? [] : this.#script.slice(this.requests.length)
  }

  /** Rejects with a `RespoolError` when there is no reply to give. Its message completes a sentence. */
  async reply(
    wire: Wire<WireName>,
    url: URL,
    headers: Record<string, string>,
    body: Json | undefined,
  ): Promise<EncodedReply> {
    if (!isObject(body)) throw new RespoolError('usage', 'the request body is not a JSON object.')
    const [script, { ids, split }] = [this.#script, this.#encoding]
    const request = { ...wire.readRequest(url, body, headers), wire: wire.name, url: url.href, headers, body }
    const index = this.requests.push(request) - 1
    if (typeof script !== 'function' && index >= script.length) {
      const covered = plural(script.length, 'call')
      throw new RespoolError('miss', `this is call ${index + 1}, and the script covers ${covered}.`)
    }
    try {
      const turn = scriptedTurn(typeof script === 'function' ? await script(request, index) : (script[index] ?? ''))
      const seed = ids === 'deterministic' ? String(index) : crypto.randomUUID()
      const model = turn.model ?? request.model ?? 'scripted'
      return encodeReply(wire, { ...turn, model }, { url, stream: request.stream, split, seed }, headers['user-agent'])
    } catch (cause) {
      throw new RespoolError('usage', `the script failed on call ${index + 1}: ${messageOf(cause)}`, { cause })
    }
  }
}
