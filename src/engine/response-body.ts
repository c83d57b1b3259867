// The `Response` that the app gets, while recording and on replay. As with a real `fetch`, its body is a byte stream
// whose every chunk has a buffer of its own, which the app may change or transfer.
import type { ReadableByteStreamController, UnderlyingByteSource } from 'node:stream/web'

type Chunk = Uint8Array<ArrayBuffer>
type Take = () => Chunk | undefined
/** How many chunks to take, given how many are waiting. */
type Count = (waiting: number) => number

/** What has been written to a socket counts as read, so no write is much larger than this. */
const BATCH_BYTES = 128 * 1024

export const sizeOf = (chunks: Uint8Array[]): number => chunks.reduce((size, { length }) => size + length, 0)

/**
 * A response body that we write to without waiting. As on a socket, what came before a failure is still delivered.
 * A chunk goes into the stream only when a reader asks for it, so `taken` says how far the app has read.
 */
export class ResponseBodyQueue {
  readonly stream: ReadableStream<Uint8Array>
  /** How many bytes have gone to a reader. */
  taken = 0
  readonly #signal: AbortSignal | null
  #controller!: ReadableByteStreamController
  #chunks: Uint8Array[] = []
  #next = 0
  #wanted = false
  #ending: { error?: unknown } | undefined
  #state: 'open' | 'ended' | 'gone' = 'open'
  #goneListeners: (() => void)[] = []

  constructor(signal: AbortSignal | null) {
    this.#signal = signal
    this.stream = quickStream(
      {
        type: 'bytes',
        start: (controller) => {
          this.#controller = controller
        },
        pull: () => {
          this.#wanted = true
          this.#deliver()
        },
        cancel: () => this.#stop('gone'),
      },
      // A BYOB reader may have left part of a chunk in the stream's own queue.
      () => (this.#controller.desiredSize === 0 ? this.#take() : undefined),
    )
    queues.set(this.stream, this)
    if (signal?.aborted) this.#abort()
    else signal?.addEventListener('abort', this.#abort)
  }

  /** A reader is waiting for a chunk that has not come yet. */
  get isAwaited(): boolean {
    return this.#wanted
  }

  /** A chunk is waiting for a reader. */
  get hasMore(): boolean {
    return this.#next < this.#chunks.length
  }

  /** The app has got the body's end or its failure, or has hung up. */
  get isOver(): boolean {
    return this.#state !== 'open'
  }

  /** Calls `listener` if the client cancels the body or aborts the request before the end, or has done so. */
  onGone(listener: () => void): void {
    if (this.#state === 'gone') listener()
    else this.#goneListeners.push(listener)
  }

  /** `chunks` is kept, and not changed. The app gets copies. */
  push(chunks: Uint8Array[]): void {
    if (this.isOver) return
    if (this.#next === this.#chunks.length) [this.#chunks, this.#next] = [chunks.slice(), 0]
    else for (const chunk of chunks) this.#chunks.push(chunk)
    this.#deliver()
  }

  finish(ending: { error?: unknown } = {}): void {
    this.#ending ??= ending
    this.#deliver()
  }

  /** Takes as many of the waiting chunks as `count` asks for, up to `BATCH_BYTES`, without copying them. */
  takeWaiting(count: Count): Uint8Array[] {
    const [from, full] = [this.#next, this.taken + BATCH_BYTES]
    const end = Math.min(from + count(this.#chunks.length - from), this.#chunks.length)
    while (this.#next < end && this.taken < full) this.taken += (this.#chunks[this.#next++] as Uint8Array).length
    return this.#chunks.slice(from, this.#next)
  }

  #take(): Chunk | undefined {
    while (this.#next < this.#chunks.length) {
      const chunk = this.#chunks[this.#next++] as Uint8Array
      this.taken += chunk.length
      // A byte stream has no empty chunks.
      if (chunk.length > 0) return new Uint8Array(chunk)
    }
    return undefined
  }

  #deliver(): void {
    if (!this.#wanted || this.isOver) return
    const chunk = this.#take()
    if (!chunk && !this.#ending) return
    this.#wanted = false
    if (chunk) this.#controller.enqueue(chunk)
    else this.#end(this.#ending as { error?: unknown })
  }

  #end(ending: { error?: unknown }): void {
    this.#stop('ended')
    try {
      if ('error' in ending) throw ending.error
      // Closing throws if a BYOB reader is left with half an element, such as one byte of a Uint16Array.
      this.#controller.close()
      this.#controller.byobRequest?.respond(0)
    } catch (error) {
      this.#controller.error(error)
    }
  }

  readonly #abort = () => {
    this.#controller.error(this.#signal?.reason)
    this.#stop('gone')
  }

  #stop(state: 'ended' | 'gone'): void {
    this.#state = state
    this.#chunks = []
    this.#signal?.removeEventListener('abort', this.#abort)
    for (const listener of this.#goneListeners.splice(0)) if (state === 'gone') listener()
  }
}

const queues = new WeakMap<ReadableStream, ResponseBodyQueue>()

/**
 * Reads a body for a transport that copies it to a socket. A read gives the chunks that are waiting, as many as `count`
 * asks for, or else the next one to come. At the end it gives none. The caller must not change them.
 */
export function batchReader(body: ReadableStream<Uint8Array>) {
  const [reader, queue] = [body.getReader(), queues.get(body)]
  return {
    cancel: (reason?: unknown) => reader.cancel(reason),
    async read(count: Count = (waiting) => waiting): Promise<Uint8Array[]> {
      const waiting = queue?.takeWaiting(count) ?? []
      if (waiting.length > 0) return waiting
      const { done, value } = await reader.read()
      return done ? [] : [value]
    },
  }
}

export const hasBody = (method: string, status: number): boolean =>
  method !== 'HEAD' && status !== 204 && status !== 205 && status !== 304

/** The text that servers usually send with a status: "Not Found" for 404. */
export const usualStatusText = (status: number): string =>
  process.getBuiltinModule('node:http').STATUS_CODES[status] ?? ''

interface Head {
  status: number
  statusText: string
  headers: Headers | Record<string, string> | [string, string][]
}

/** Like `new Response`, but it takes any status line that a server can send, such as `999 Отказано`. */
export function responseOf(body: ReadableStream<Uint8Array> | ArrayBuffer | null, head: Head): Response {
  const { status, statusText, headers } = head
  if (status >= 200 && status <= 599 && /^[ -~]*$/.test(statusText)) {
    return new Response(body, { status, statusText, headers })
  }
  const response = new Response(body, { status: status >= 200 && status <= 599 ? status : 599, headers })
  return withMembers(response, { status, statusText })
}

/** The reply to a WebSocket's handshake. Its body is the server's first messages. */
export const acceptedSocket = (body: ReadableStream<Uint8Array> | null, headers = new Headers()): Response =>
  responseOf(body, { status: 101, statusText: '', headers })

/** Sets read-only members that the constructor cannot, on a response and on its clones. `finish` is run on each. */
export function withMembers(response: Response, members: Partial<Response>, finish?: (it: Response) => void): Response {
  const { clone } = response
  for (const [name, value] of Object.entries(members)) {
    Object.defineProperty(response, name, { value, configurable: true })
  }
  finish?.(response)
  const value = () => withMembers(clone.call(response), members, finish)
  return Object.defineProperty(response, 'clone', { value, configurable: true, writable: true })
}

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
function quickStream(source: UnderlyingByteSource, take: Take): ReadableStream<Chunk> {
  const stream = new ReadableStream(source) as ReadableStream<Chunk>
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
