import type { Recording } from '../cassette/log.ts'
import type { RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json/values.ts'
import type { Handle } from '../engine/call.ts'
import type { Report } from '../report/schema/report.ts'
import type { Bindings } from '../values/bindings.ts'

/** What a cassette does in one mode. */
export interface Session {
  readonly mode: 'record' | 'replay'
  handle: Handle
  /** A failure that the app may have swallowed, and that must fail the run. */
  readonly fault: RespoolError | undefined
  /** The exchanges that have gone by. */
  readonly calls: number
  /** Those exchanges, as they are stored. */
  traffic(): Pick<Recording, 'exchanges' | 'variables'>
  /** What their placeholders stand for in this run. */
  bindings(): Bindings
  tool(name: string, args: Json[], run: () => Promise<unknown>): Promise<unknown>
  /** The run succeeded. `golden` is to be saved with a recording. */
  finish(golden: Report | undefined): Promise<void>
  /** The run failed. Says where a recording was kept. */
  abandon(): Promise<void>
}
