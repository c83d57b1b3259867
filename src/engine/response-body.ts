import type { UnderlyingSource } from 'node:stream/web'

/** A stream's own queue gets slow when it is long, so chunks wait here and go over a batch at a time. */
const BATCH = 64

/** A response body that we write to without waiting. As on a socket, what came before a failure is still delivered. */
export class ResponseBodyQueue {
  readonly stream: ReadableStream<Uint8Array>
  /** Called once if the client cancels the body or aborts the request before it has read to the end. */
  onGone: (() => void) | undefined
  readonly #signal: AbortSignal | null
  #controller!: ReadableStreamDefaultController<Uint8Array>
  #chunks: Uint8Array[] = []
  #next = 0
  #batch = BATCH
  #wanted = false
  #ending: { error?: unknown } | undefined
  #over = false

  constructor(signal: AbortSignal | null) {
    this.#signal = signal
    this.stream = quickStream(
      {
        start: (controller) => {
          this.#controller = controller
        },
        pull: () => {
          this.#wanted = true
          this.#deliver()
        },
        cancel: () => this.#leave(),
      },
      () => this.#takeDirectly(),
    )
    if (signal?.aborted) this.#abort()
    else signal?.addEventListener('abort', this.#abort)
  }

  /** `chunks` is kept, and not changed. */
  push(chunks: Uint8Array[]): void {
    this.#chunks = this.#next === this.#chunks.length ? chunks : this.#chunks.slice(this.#next).concat(chunks)
    this.#next = 0
    this.#deliver()
  }

  finish(ending: { error?: unknown } = {}): void {
    this.#ending ??= ending
    this.#deliver()
  }

  /** The next chunk, for a reader that need not go through the stream's queue. From then on that queue is kept empty. */
  #takeDirectly(): Uint8Array | undefined {
    this.#batch = 1
    const ready = !this.#over && this.#next < this.#chunks.length && this.#controller.desiredSize === 0
    return ready ? this.#chunks[this.#next++] : undefined
  }

  #deliver(): void {
    if (!this.#wanted || this.#over) return
    if (this.#next < this.#chunks.length) {
      this.#wanted = false
      // Enqueueing can call `pull` again, which must find the position already moved on.
      for (let left = this.#batch; left > 0 && this.#next < this.#chunks.length; left--) {
        this.#controller.enqueue(this.#chunks[this.#next++] as Uint8Array)
      }
    } else if (this.#ending) {
      this.#stop()
      if ('error' in this.#ending) this.#controller.error(this.#ending.error)
      else this.#controller.close()
    }
  }

  readonly #abort = () => {
    this.#controller.error(this.#signal?.reason)
    this.#leave()
  }

  #leave(): void {
    this.#stop()
    this.onGone?.()
  }

  #stop(): void {
    this.#over = true
    this.#signal?.removeEventListener('abort', this.#abort)
  }
}

const WITHOUT_BODY = [204, 205, 304]

export function responseOf(
  feed: ResponseBodyQueue,
  status: number,
  headers: Headers | Record<string, string>,
  statusText?: string,
): Response {
  const body = WITHOUT_BODY.includes(status) ? null : feed.stream
  if (status >= 200 && status <= 599) return new Response(body, { status, headers, statusText })
  // Servers do send statuses that the constructor refuses.
  return Object.defineProperty(new Response(body, { status: 599, headers }), 'status', { value: status })
}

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
