import { defineNetwork, HttpNetworkFrame, NetworkSource } from 'msw/experimental'
import { http } from 'msw/http'
import type { Call } from '../engine/call.ts'

class Source extends NetworkSource<CallFrame> {
  /** The patches that feed a source are in place before the network is loaded: see `install.ts`. */
  enable(): void {}
}

const answers = new WeakMap<Request, () => Promise<void>>()

/**
 * One call in MSW's terms. The body and the reply stay outside the handler chain,
 * which would clone the one, and put the other's cookies in the jar that the user's own handlers read.
 */
class CallFrame extends HttpNetworkFrame {
  readonly reply = Promise.withResolvers<Response>()

  constructor(call: Call, answer: () => Promise<Response>) {
    super({ request: new Request(call.url, { method: call.method }) })
    answers.set(this.data.request, () => answer().then(this.reply.resolve, this.reply.reject))
  }

  respondWith(): void {}

  errorWith(reason: unknown): void {
    this.reply.reject(reason)
  }

  passthrough(): void {}
}

const sources = { fetch: new Source(), socket: new Source() }

export type SourceName = keyof typeof sources

defineNetwork({
  sources: Object.values(sources),
  handlers: [http.all(/^/, ({ request }) => answers.get(request)?.())],
  context: { quiet: true },
}).enable()

/** Gives a call to the MSW network, whose one handler runs `answer`. */
export function throughNetwork(source: SourceName, call: Call, answer: () => Promise<Response>): Promise<Response> {
  const frame = new CallFrame(call, answer)
  sources[source].queue(frame).catch(frame.reply.reject)
  return frame.reply.promise
}
