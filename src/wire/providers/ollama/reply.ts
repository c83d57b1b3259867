import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { Accumulator, Fragment } from '../../contract.ts'
import { type CompletionResponse, completionResponse } from '../../model/completion.ts'
import { fragmentAt, tokenFragments } from '../../model/fragments.ts'
import { withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { mediaOf, saidIn, usageFrom } from '../../reply/completion-parts.ts'
import { callOf } from '../openai-chat/assistant.ts'
import { readAssistant } from './assistant.ts'

/** Reads both endpoints: `/api/chat` has a `message` in each line, and `/api/generate` a `response`. */
export class OllamaAccumulator implements Accumulator {
  #content = ''
  #thinking = ''
  #model = ''
  readonly #calls: Json[] = []
  readonly #images: Json[] = []
  /** The line that has `done`, and with it the reason and the counts. */
  #last: JsonObject | undefined

  get started(): boolean {
    return this.#content !== '' || this.#thinking !== '' || this.#calls.length > 0
  }

  get finished(): boolean {
    return this.#last !== undefined
  }

  get terminated(): boolean {
    return this.finished
  }

  push(line: JsonObject): void {
    const message = asObject(line.message)
    this.#content += asString(message.content ?? line.response)
    this.#thinking += asString(message.thinking ?? line.thinking)
    this.#calls.push(...asArray(message.tool_calls ?? line.tool_calls))
    this.#images.push(...(line.image ? [line.image] : asArray(message.images)))
    this.#model = asString(line.model) || this.#model
    if (line.done) this.#last = line
  }

  completion(): CompletionResponse {
    const calls = withoutRepeatedCalls(this.#calls, callOf)
    const message = { content: this.#content, thinking: this.#thinking, tool_calls: calls }
    return completionResponse({
      ...saidIn(readAssistant(message)),
      usage: usageFrom({ input: this.#last?.prompt_eval_count, output: this.#last?.eval_count }),
      model: this.#model,
      finish_reason: asString(this.#last?.done_reason),
      reasoning: this.#thinking,
      media: this.#images.map((image) => mediaOf('image', image)),
    })
  }
}

/** A reply that is not streamed is a stream of one line. */
export function readReply(body: JsonObject): CompletionResponse | undefined {
  const stream = new OllamaAccumulator()
  stream.push(body)
  return stream.finished ? stream.completion() : undefined
}

export function fragments(line: JsonObject): Fragment[] {
  const message = asObject(line.message)
  return [
    ...fragmentAt('text', ['message', 'content'], message.content),
    ...fragmentAt('text', ['response'], line.response),
    ...fragmentAt('thinking', ['message', 'thinking'], message.thinking),
    ...fragmentAt('thinking', ['thinking'], line.thinking),
    ...tokenFragments('logprobs', ['logprobs'], line.logprobs),
  ]
}
