// A client cuts its audio into messages wherever a buffer happened to end, so only the bytes count. A cassette has their
// number and their hash in place of the base64: "48000 bytes, sha256 9f86d081884c7d65".
import { hash } from 'node:crypto'
import { isObject, type Json, type JsonObject, jsonEqual } from '../../core/json/values.ts'
import type { SocketProtocol } from './contract.ts'

const DIGEST = /^(\d+) bytes, sha256 [\da-f]+$/

export const digestOf = (bytes: Buffer): string => `${bytes.length} bytes, sha256 ${hash('sha256', bytes).slice(0, 16)}`

/** A message that only adds to a stream of audio. */
export class AudioMessage {
  readonly #audio: string
  readonly #replaced: (audio: string) => JsonObject
  readonly #envelope: JsonObject

  static of(protocol: SocketProtocol | undefined, message: Json | undefined): AudioMessage | undefined {
    const audio = isObject(message) ? protocol?.audio?.of(message) : undefined
    return typeof audio === 'string'
      ? new AudioMessage(protocol as SocketProtocol, message as JsonObject, audio)
      : undefined
  }

  private constructor(protocol: SocketProtocol, message: JsonObject, audio: string) {
    this.#audio = audio
    this.#replaced = (other) => protocol.audio?.replaced(message, other) as JsonObject
    this.#envelope = protocol.withoutBookkeeping?.(this.#replaced('')) ?? this.#replaced('')
  }

  /** Only for a message that was sent. One from a cassette has just its `digest` and `length`. */
  get bytes(): Buffer {
    return Buffer.from(this.#audio, 'base64')
  }

  get digest(): string {
    return DIGEST.test(this.#audio) ? this.#audio : digestOf(this.bytes)
  }

  get length(): number {
    return Number.parseInt(this.digest, 10)
  }

  /** The message as it is stored and compared. */
  get stored(): JsonObject {
    return this.#replaced(this.digest)
  }

  with(bytes: Buffer): JsonObject {
    return this.#replaced(bytes.toString('base64'))
  }

  /** Whether the two differ only in their audio, and not in its format, say. */
  isLike(other: AudioMessage): boolean {
    return jsonEqual(this.#envelope, other.#envelope)
  }
}
