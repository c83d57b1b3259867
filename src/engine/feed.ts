import { quickStream } from './quick-stream.ts'

/** A stream's own queue gets slow when it is long, so chunks wait here and go over a batch at a time. */
const BATCH = 64

/** A response body that we write to without waiting. As on a socket, what came before a failure is still delivered. */
export class Feed {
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
  feed: Feed,
  status: number,
  headers: Headers | Record<string, string>,
  statusText?: string,
): Response {
  const body = WITHOUT_BODY.includes(status) ? null : feed.stream
  if (status >= 200 && status <= 599) return new Response(body, { status, headers, statusText })
  // Servers do send statuses that the constructor refuses.
  return Object.defineProperty(new Response(body, { status: 599, headers }), 'status', { value: status })
}
