// A real server on stdio, as the session's upstream. Its one stream of lines is sorted into replies:
//
//   a response, progress, or an event of a subscription    to the request that it names
//   anything else, while calls are under way               to the latest of them, which is its likeliest cause
//   the rest                                               to the standing stream
import { type JsonObject, parseJson } from '../../../core/json/values.ts'
import { ResponseBodyQueue } from '../../../engine/response-body.ts'
import { sse } from '../../../wire/framing/text-framings.ts'
import { progressTokenOf, type Reference, referencesIn } from '../../../wire/mcp/ids.ts'
import { isRequest, isResponse, keyOf, messagesIn } from '../../../wire/mcp/messages.ts'
import { type Exit, exitInWords, frameOf } from '../../../wire/mcp/stdio.ts'

interface Reply {
  body: ResponseBodyQueue
  /** The requests that are still to be answered. */
  requests: JsonObject[]
  /** It is sure to be replayed, and to reach the client, so other messages can go in it. */
  takesOthers: boolean
}

export class StdioUpstream {
  readonly #write: (line: string) => void
  #replies: Reply[] = []
  /** An update has none, if it has replayed that. */
  #standing: ResponseBodyQueue | undefined
  /** What came while no reply could take it. */
  readonly #backlog: Uint8Array[] = []

  constructor(write: (line: string) => void) {
    this.#write = write
  }

  post(line: string, signal: AbortSignal, takesOthers: boolean): Response {
    this.#write(line)
    const requests = messagesIn(parseJson(line)).filter(isRequest)
    if (requests.length === 0) return new Response(null, { status: 202 })
    const body = new ResponseBodyQueue(signal)
    this.#replies.push({ body, requests, takesOthers })
    if (takesOthers) body.push(this.#backlog.splice(0))
    return streamOf(body)
  }

  listen(signal: AbortSignal): Response {
    this.#standing = new ResponseBodyQueue(signal)
    this.#standing.push(this.#backlog.splice(0))
    return streamOf(this.#standing)
  }

  receive(line: string): void {
    const messages = messagesIn(parseJson(line))
    const references = messages.flatMap(referencesIn)
    const replies = this.#underWay()
    const named = replies.find(({ requests }) => requests.some((it) => references.some((ref) => names(ref, it))))
    const body = (named ?? replies.findLast((it) => it.takesOthers))?.body ?? this.#standing
    if (body) body.push([frameOf({ line })])
    else this.#backlog.push(frameOf({ line }))
    if (!named) return
    const answered = messages.filter(isResponse).map(({ id }) => keyOf(id))
    named.requests = named.requests.filter(({ id }) => !answered.includes(keyOf(id)))
    if (named.requests.length === 0) named.body.finish()
  }

  /** The exit breaks off every reply that is under way. If none is, the standing stream tells of it. */
  exited(exit: Exit): void {
    const bodies = this.#underWay().map(({ body }) => body)
    for (const body of bodies) {
      body.push([frameOf({ exit })])
      body.finish({ error: new TypeError(exitInWords(exit)) })
    }
    if (bodies.length === 0) this.#standing?.push([frameOf({ exit })])
  }

  #underWay(): Reply[] {
    this.#replies = this.#replies.filter(({ body, requests }) => !body.isOver && requests.length > 0)
    return this.#replies
  }
}

const names = ({ by, value }: Reference, request: JsonObject) =>
  keyOf(value) === keyOf(by === 'id' ? request.id : progressTokenOf(request))

const streamOf = ({ stream }: ResponseBodyQueue) =>
  new Response(stream, { headers: { 'content-type': sse.contentType } })
