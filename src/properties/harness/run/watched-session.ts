import { exchangesOf, type RecordedRequest, type RecordedResponse } from '../../../cassette/log.ts'
import { RespoolError } from '../../../core/errors.ts'
import { isObject, type Json } from '../../../core/json/values.ts'
import { POLICIES } from '../../../engine/policy.ts'
import { Session } from '../../../engine/session.ts'
import type { SessionSettings } from '../../../engine/settings.ts'
import { wireOf } from '../../../wire/registry.ts'
import { VARIATIONS } from '../../../wire/variations/registry.ts'
import { isUnstreamed, unstreamedReply, unstreamedRequest } from '../mutate/unstream.ts'

/** Something that the harness asked for and the recording lacks. */
export type Miss = { request: RecordedRequest } | { tool: string; args: Json[] }

export interface Watcher {
  /** `unstreamed` is the request, if it asked for a streamed call without streaming. */
  matched(index: number, reply: RecordedResponse, unstreamed: RecordedRequest | undefined): void
  /** Whether a fault has reached the harness, after which it may do that. */
  hasFaulted(): boolean
  ran(tool: string, args: Json[]): void
  missed(miss: Miss): void
  /** The harness is in a loop that no timer could interrupt. */
  spins(): void
}

/** After this many misses, calls never settle. A replay answers at once, so an endless retry loop would starve the deadline. */
const MOST_MISSES = 25
const MOST_READS_PAST_END = 1000

const never = () => new Promise<never>(() => {})

/** Requests are compared apart from how the replies in their history were fragmented. */
function unfragmented(request: RecordedRequest, body: Json): Json {
  const wire = wireOf(request)
  return (wire && isObject(body) && VARIATIONS[wire.name].unfragmented?.(body)) || body
}

/** A replay that tells what the harness does. Whatever the harness does with its cassette, the trial judges the run. */
export class WatchedSession extends Session {
  readonly #watcher: Watcher
  #misses = 0

  constructor(watcher: Watcher, settings: Omit<SessionSettings, 'policy'>) {
    super({ ...settings, policy: POLICIES.replay, normalise: unfragmented })
    this.#watcher = watcher
    this.hooks = {
      otherForm: (exchange, asked) => (watcher.hasFaulted() ? unstreamedRequest(exchange, asked) : undefined),
      reply: (match) => {
        const recorded = watcher.hasFaulted() ? exchangesOf(this.recording)[match.index] : undefined
        const asked = recorded && isUnstreamed(recorded, match.request()) ? match.request() : undefined
        const reply = recorded && asked ? unstreamedReply({ ...recorded, response: match.reply }) : match.reply
        watcher.matched(match.index, reply, asked)
        return reply
      },
      miss: (request) => this.#missed({ request }),
    }
    const { handle } = this
    this.handle = async (call, upstream) =>
      this.#misses >= MOST_MISSES ? never() : guarded(await handle(call, upstream), watcher)
  }

  override async tool(name: string, args: Json[], run: () => Promise<unknown>): Promise<unknown> {
    if (this.#misses >= MOST_MISSES) return never()
    this.#watcher.ran(name, args)
    try {
      return await super.tool(name, args, run)
    } catch (error) {
      if (error instanceof RespoolError && error.code === 'miss') this.#missed({ tool: name, args })
      throw error
    }
  }

  /** A harness may hang up on a reply that a trial has broken. */
  override async unread(): Promise<undefined> {}

  override async close(): Promise<void> {
    if (this.failure) throw this.failure
  }

  #missed(miss: Miss): void {
    this.#misses++
    this.#watcher.missed(miss)
  }
}

/** Catches a harness that waits for a terminator by reading on after the end of the body. */
function guarded(response: Response, watcher: Watcher): Response {
  const { body } = response
  if (!body) return response
  // A replayed body has a reader of its own, which is far quicker than the platform's.
  const ownReader = body.getReader.bind(body)
  const getReader = (options?: { mode?: undefined }) => {
    const reader = ownReader(options) as ReadableStreamDefaultReader
    const read = reader.read.bind(reader)
    let left = Infinity
    const ended = () => {
      left = MOST_READS_PAST_END
    }
    reader.closed.then(ended, ended)
    reader.read = (...args) => {
      if (left-- > 0) return read(...args)
      watcher.spins()
      return never()
    }
    return reader
  }
  Object.defineProperty(body, 'getReader', { value: getReader, configurable: true })
  return response
}
