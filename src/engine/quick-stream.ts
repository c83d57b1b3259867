import type { UnderlyingSource } from 'node:stream/web'

type Chunk = Uint8Array
type Take = () => Chunk | undefined

/**
 * A reader that gets a chunk which is already waiting straight from its source. Going through Node's queue costs more
 * than all else that a replay does with an event. Waiting, ending and failing are left to the platform.
 */
class QuickReader extends ReadableStreamDefaultReader<Chunk> {
  #take: Take | undefined
  #started = false
  #waiting = 0

  constructor(stream: ReadableStream<Chunk>, take: Take) {
    super(stream)
    this.#take = take
  }

  /** The first read must be the platform's, which marks the body as used. Nor may a read overtake an earlier one. */
  readReady(): Promise<{ done: false; value: Chunk }> | undefined {
    const value = this.#started && this.#waiting === 0 ? this.#take?.() : undefined
    return value && Promise.resolve({ done: false, value })
  }

  override read(): ReturnType<ReadableStreamDefaultReader<Chunk>['read']> {
    const ready = this.readReady()
    if (ready) return ready
    this.#started = true
    this.#waiting++
    return super.read().finally(() => this.#waiting--)
  }

  override releaseLock(): void {
    this.#take = undefined
    super.releaseLock()
  }
}

/** A stream with quick readers. `take` gives the next chunk if there is one and the stream's own queue is empty. */
export function quickStream(source: UnderlyingSource<Chunk>, take: Take): ReadableStream<Chunk> {
  const stream = new ReadableStream(source, { highWaterMark: 0 })
  const getReader = (options?: { mode?: undefined }) =>
    options?.mode ? ReadableStream.prototype.getReader.call(stream, options) : new QuickReader(stream, take)
  return Object.defineProperties(stream, {
    getReader: { value: getReader, configurable: true, writable: true },
    [Symbol.asyncIterator]: { value: () => iterate(new QuickReader(stream, take)), configurable: true, writable: true },
  })
}

function iterate(reader: QuickReader): AsyncIterableIterator<Chunk, undefined> {
  let over = false
  const end = () => {
    over = true
    reader.releaseLock()
    return { done: true, value: undefined } as const
  }
  const fail = (error: unknown) => Promise.reject(end() && error)
  const wait = async () => (over ? end() : reader.read().then((result) => (result.done ? end() : result), fail))
  return {
    next: () => reader.readReady() ?? wait(),
    return: async () => (over ? end() : reader.cancel().then(end, fail)),
    [Symbol.asyncIterator]() {
      return this
    },
  }
}
