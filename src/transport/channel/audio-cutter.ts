// Cuts a client's audio where the recording did, however the client cuts it now.
//
//   recorded   4800 bytes → speech_started      9600 bytes → speech_stopped
//   sent       4000, 4000, 4000, 2400           goes on as 4800 after the second, and as 9600 after the fourth
import type { Json, JsonObject } from '../../core/json/values.ts'
import { AudioMessage, digestOf } from '../../wire/sockets/audio.ts'
import type { SocketProtocol } from '../../wire/sockets/contract.ts'

export class AudioCutter {
  readonly #protocol: SocketProtocol | undefined
  readonly #expected: () => (Json | undefined)[]
  #latest: AudioMessage | undefined
  #held: Buffer[] = []
  #length = 0

  /** `expected` gives the recorded messages that may come next. */
  constructor(protocol: SocketProtocol | undefined, expected: () => (Json | undefined)[]) {
    this.#protocol = protocol
    this.#expected = expected
  }

  /** How many bytes are held. */
  get length(): number {
    return this.#length
  }

  /** The messages that are whole by now. Each must have been answered before the next is asked for. */
  *push(message: AudioMessage): Generator<JsonObject> {
    if (this.#latest && !message.isLike(this.#latest)) yield* this.flush()
    const { bytes } = message
    this.#latest = message
    this.#held.push(bytes)
    this.#length += bytes.length
    while (true) {
      const recorded = this.#expected().flatMap((json) => AudioMessage.of(this.#protocol, json) ?? [])
      const whole = recorded.filter(({ length }) => length <= this.#length)
      const match = whole.find(({ length, digest }) => digestOf(this.#joined().subarray(0, length)) === digest)
      if (match) yield this.#take(match.length)
      else if (whole.length < recorded.length || this.#length === 0) return
      // It will miss, and is best explained beside as many bytes as were recorded.
      else yield this.#take(whole[0]?.length || this.#length)
    }
  }

  /** What is left, now that the client has gone on to something else. */
  *flush(): Generator<JsonObject> {
    if (this.#length > 0) yield this.#take(this.#length)
  }

  /** Bytes that are in one piece are not copied, so one long message can be cut into many. */
  #joined(): Buffer {
    if (this.#held.length !== 1) this.#held = [Buffer.concat(this.#held)]
    return this.#held[0] as Buffer
  }

  #take(length: number): JsonObject {
    const bytes = this.#joined()
    this.#held = length < bytes.length ? [bytes.subarray(length)] : []
    this.#length -= length
    return (this.#latest as AudioMessage).with(bytes.subarray(0, length))
  }
}
