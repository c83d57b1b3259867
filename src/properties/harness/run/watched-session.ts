import { ReplaySession } from '../../../api/replay-session.ts'
import type { RecordedRequest, RecordedResponse, Recording } from '../../../cassette/log.ts'
import { RespoolError } from '../../../core/errors.ts'
import { isObject, type Json } from '../../../core/json/values.ts'
import type { Handle } from '../../../engine/call.ts'
import type { Advice } from '../../../engine/explain/advice.ts'
import { Matcher } from '../../../engine/match/matcher.ts'
import type { Match } from '../../../engine/replay/replay.ts'
import { credentialsInHeaders } from '../../../values/secrets/credentials.ts'
import { wireOf } from '../../../wire/registry.ts'
import { VARIATIONS } from '../../../wire/variations/registry.ts'

/** Something that the harness asked for and the recording lacks. */
export type Miss = { request: RecordedRequest } | { tool: string; args: Json[] }

export interface Watcher {
  matched(index: number, reply: RecordedResponse): void
  ran(tool: string, args: Json[]): void
  missed(miss: Miss): void
  /** The harness is in a loop that no timer could interrupt. */
  spins(): void
}

/** Replay answers within one turn of the event loop, so a loop that never gives up has to be parked. */
const MOST_MISSES = 25
const MOST_READS_PAST_END = 1000

const never = () => new Promise<never>(() => {})

/** Compares requests apart from how the replies in their history were fragmented. */
export class UnfragmentedMatcher extends Matcher {
  override bodyOf(request: RecordedRequest): Json | undefined {
    const [body, wire] = [super.bodyOf(request), wireOf(request)]
    return (wire && isObject(body) && VARIATIONS[wire.name].unfragmented?.(body)) || body
  }
}

interface Settings {
  path: string
  advice: Advice
  speed: number | undefined
  watcher: Watcher
}

/** A replay that tells what the harness does, and never writes anything. */
export class WatchedSession extends ReplaySession {
  override readonly handle: Handle
  readonly #watcher: Watcher
  readonly #count: { misses: number }

  constructor(recording: Recording, matcher: Matcher, { path, advice, speed, watcher }: Settings) {
    const count = { misses: 0 }
    const hooks = {
      reply({ index, reply }: Match) {
        watcher.matched(index, reply)
        return reply
      },
      miss(request: RecordedRequest) {
        count.misses++
        watcher.missed({ request })
      },
    }
    super(path, recording, matcher, { speed, hooks }, advice)
    this.#watcher = watcher
    this.#count = count
    this.handle = async (call, upstream) => {
      if (count.misses >= MOST_MISSES) return never()
      // The harness may quote its key in a result or an error.
      matcher.bindings.secrets.learn(credentialsInHeaders(call.headers()))
      return guarded(await this.replay.handle(call, upstream), watcher)
    }
  }

  override async tool(name: string, args: Json[]): Promise<unknown> {
    if (this.#count.misses >= MOST_MISSES) return never()
    this.#watcher.ran(name, args)
    try {
      return await super.tool(name, args)
    } catch (error) {
      if (error instanceof RespoolError && error.code === 'miss') {
        this.#count.misses++
        this.#watcher.missed({ tool: name, args })
      }
      throw error
    }
  }

  override async finish(): Promise<void> {}

  override async abandon(): Promise<void> {}
}

/** Catches a harness that waits for a terminator by reading on after the end of the body. */
function guarded(response: Response, watcher: Watcher): Response {
  const { body } = response
  const getReader = (options?: { mode?: undefined }) => {
    const reader = ReadableStream.prototype.getReader.call(body, options) as ReadableStreamDefaultReader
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
  if (body) Object.defineProperty(body, 'getReader', { value: getReader, configurable: true })
  return response
}
