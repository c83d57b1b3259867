// What a wire must provide. Every folder in providers/ has the same files:
//
//   wire.ts        its paths, bookkeeping members, vendor settings and stop reasons, and the next four files put together
//   request.ts     a request body to a `ModelRequest`, and back
//   reply.ts       a stream or a JSON document to a `CompletionResponse`
//   assistant.ts   the assistant's turn, which both replies and later requests hold
//   encoder.ts     a scripted reply to the vendor's events
//   variations.ts  how its streams may differ and mean the same, for harness checks only
import type { Json, JsonObject, JsonPath } from '../core/json/values.ts'
import type { Framing, RawEvent } from './framing/framing.ts'
import type { CompletionResponse, ToolCall, Usage } from './model/completion.ts'
import type { PromptCache } from './model/prompt-cache.ts'
import type { ModelRequest } from './model/request.ts'

/** Everything that respool knows about one vendor's protocol. Code outside `wire/` works through this alone. */
export interface Wire<Name extends string = string> {
  name: Name
  /** Whether a URL's path (no query) is this wire's model call, under any prefix or gateway. */
  recognises(path: string): boolean
  /** Where other formats share that path, whether a request's body is this wire's. */
  recognisesBody?(body: Json): boolean
  /** Whether a path polls or cancels a reply. Left out on a wire where an app's own route could look the same. */
  recognisesPoll?(path: string): boolean
  /** The body with a mark in place of each value that the model never sees: see model/bookkeeping.ts. */
  withoutBookkeeping?(body: JsonObject): JsonObject
  /** How the vendor's SDKs are configured. */
  client: ClientSettings
  /** How the proxy tells the vendor's requests and keys from others'. The wires of one vendor share this and `client`. */
  vendor: VendorSettings
  /** Forgiving: never throws, whatever the body holds. Some wires name the model in `headers`, whose names are in lower case. */
  readRequest(url: URL, body: JsonObject, headers?: Record<string, string>): ModelRequest
  /** The inverse of `readRequest`: what to send to `target`. */
  writeRequest(request: ModelRequest, target: Target): HttpRequest
  /** A new accumulator, for one streamed reply. */
  accumulator(): Accumulator
  /** Reads a reply that came as one JSON document. `undefined` if the document is not a reply of this wire. */
  readReply(body: JsonObject): CompletionResponse | undefined
  /** The error that an event or a whole body reports, if any. */
  readError(data: JsonObject, eventName: string | null): ReportedError | undefined
  /** A vendor's finish reason as `end_turn`, `max_tokens`, `tool_use`, `stop_sequence`, `refusal` or `pause_turn`, else unchanged. */
  stopReason(completion: CompletionResponse): string | null
  /** The strings in one event that are pieces of a longer text. Whole strings need not be listed. */
  fragments(data: JsonObject, eventName: string | null): Fragment[]
  /** A function for one stream that corrects the indexes in each event, before `fragments` reads them. No string moves. */
  indexRepair?(): (data: JsonObject) => JsonObject
  /** On a wire that says a text both in pieces and whole, the first event whose copy differs from the earlier ones. */
  disagreement?(events: JsonObject[]): Disagreement | undefined
  /** `data: [DONE]` ends a stream, from the vendor or from a gateway that translates OpenAI's wire. */
  endsWithDone?: boolean
  /** A call that the token limit cuts short comes as valid JSON, with only its first arguments. */
  trimsCutCalls?: boolean
  /** The finish reasons of a reply that the provider is still working on. It is polled at `<the call's path>/<its id>`. */
  pendingReasons?: string[]
  /** The query parameter with which a poll names the last event that it has, and gets only those after it. */
  resumeParameter?: string
  /** A reply that ends for one of these `reasons` goes on when the request is sent again with its token in `option`. */
  continuation?: { reasons: string[]; option: string }
  /** How the provider puts a compact form in place of a history. */
  compaction?: {
    /** Whether a path is an endpoint that takes the wire's request, and only compacts it. */
    recognises?(path: string): boolean
    /** The compacted history in an assistant's native message, or `''`. Later requests send it back. */
    contentOf(message: Json): string
  }
  /** Default: the tools, then the system prompt. */
  promptCache?: PromptCache
  encoder: Encoder
}

export interface Target {
  /** What the vendor's own SDK takes as its base URL. */
  baseUrl: string
  apiKey: string | undefined
}

export interface HttpRequest {
  url: string
  headers: Record<string, string>
  body: JsonObject
}

/** Assembles the events of one streamed reply into a completion. */
export interface Accumulator {
  /** Takes each event that is a JSON object and reports no error. */
  push(data: JsonObject, eventName: string | null): void
  /** Some non-empty text, reasoning, refusal or tool fragment has arrived. */
  readonly started: boolean
  /** A finish reason has arrived, so the reply is whole even if the stream now stops. */
  readonly finished: boolean
  /** The wire's own last event has arrived, so nothing more will come. Left out on a wire that has none. */
  readonly terminated?: boolean
  completion(): CompletionResponse
}

/** An error as a provider's reply states it. */
export interface ReportedError {
  message: string
  /** The vendor's name for the error, such as `overloaded_error` or `insufficient_quota`. */
  code: string | null
  /** The HTTP status that this error stands for, when the body says or the code implies one. */
  status: number | null
}

/** A string in one event that is a piece of a longer text. model/fragments.ts has an example. */
export interface Fragment {
  /** Fragments of one channel, joined in order, make one text. */
  channel: string
  /** Where the string is in the event's data. */
  path: JsonPath
  /** Arrays in the event that repeat the text in another form (token bytes, alternatives). Redacting the text empties them. */
  echoes?: JsonPath[]
}

export interface Disagreement {
  /** The event's index in its stream. */
  event: number
  problem: string
}

/** A call in a scripted reply. */
export interface ReplyCall extends ToolCall {
  id: string
  /** The free text of a custom tool call. `arguments` is then `{ input }`, for wires that have no such calls. */
  input?: string
}

/** What a scripted model says in one reply. */
export interface ReplyContent {
  id: string
  model: string
  text: string | null
  reasoning: string | null
  /** Arguments that are a string are sent as that raw text, on wires that can. */
  tool_calls: ReplyCall[]
  usage: Usage
  stop: 'end_turn' | 'tool_use' | 'max_tokens'
}

/** Cuts a text into the deltas to send. */
export type Split = (text: string) => string[]

export interface Encoder {
  /** How the vendor's ids begin, where that is not `resp_` and `call_`. */
  idPrefixes?: { reply: string; call: string }
  /** The framing of a streamed reply to this URL. */
  framing(url: URL): Framing
  /** A streamed reply. `url` and `userAgent` are the request's. */
  events(reply: ReplyContent, split: Split, url?: URL, userAgent?: string): RawEvent[]
  /** The same reply as one JSON document. */
  document(reply: ReplyContent, url?: URL): Json
  /** The body and extra headers of an HTTP error that the vendor's SDK shows to its caller. */
  httpError(status: number, message: string): { headers: Record<string, string>; body: Json }
  /** The event with which the vendor reports, in the middle of a stream, the error that `status` stands for. */
  streamError(status: number, message: string): RawEvent
}

export interface ClientSettings {
  /** The base URL that the vendor's SDK uses unless told otherwise. */
  baseUrl: string
  /** Environment variables from which its SDKs read a base URL. */
  baseUrlVariables: string[]
  /** Environment variables from which its SDKs read credentials. */
  keyVariables: string[]
}

export interface VendorSettings {
  name: string
  /** Where its SDKs go by default, if that depends on the environment. Otherwise it is the client's `baseUrl`. */
  baseUrl?(env: NodeJS.ProcessEnv): string
  /** Its HTTPS hosts, if it has more than that of the client's `baseUrl`. `*` stands for any part of one label. */
  hosts?: string[]
  /** Its base URL variables get no default, and its clients are intercepted on their way to its host instead. */
  caughtAtHost?: boolean
  /** Unless this variable holds a key, its SDKs sign the URL of each request, so a base URL cannot stand in for it. */
  signsUnless?: string
  /** Reads a base URL variable that holds no scheme. */
  parseBareHost?(value: string): URL | null
  /** Variables that hold its credentials, besides the client's. */
  otherKeyVariables?: string[]
  /** The keys without which one of its SDKs will not start. They get a dummy value in every replay. */
  neededKeys?: string[]
  /** Its keys get a dummy value only when a cassette calls this vendor, since a program may act on finding one. */
  keysOnlyWhenCalled?: boolean
  keyPrefix?: RegExp
  /** Endpoints that live under `/v1`, which a base URL may or may not include. */
  versioned?: RegExp
  /** Its API has no `/v1`, so one at the end of a base URL is meant for another vendor. */
  unversioned?: boolean
  /** Whether a request that is on no wire is meant for this vendor. */
  claims?(path: string, headers: Headers): boolean
}
