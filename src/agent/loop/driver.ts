import type { Checked } from '../../core/json/schema.ts'
import type { Json } from '../../core/json/values.ts'
import type { ToolKind } from '../../report/schema/report.ts'
import type { Wire } from '../../wire/contract.ts'
import type { CompletionResponse, ToolCall } from '../../wire/model/completion.ts'

/** A call that has an id: the provider's, or one minted from its place in the run. */
export type IdentifiedCall = ToolCall & { id: string }

/** One reply of the model that is not empty. */
export interface Turn {
  /** From 1. */
  number: number
  completion: CompletionResponse
  stopReason: string | null
  /** `undefined` for a test double. */
  wire: Wire | undefined
  calls: IdentifiedCall[]
}

export type CallOutcome =
  | { ok: true; output: Json }
  /** With no `error`, the call was never answered. `fatal` ends the run. */
  | { ok: false; error?: string; fatal?: boolean }

/** What the run loop runs on: a provider and live tools, or a recording. */
export interface Driver {
  apiSchema: string
  cancelled(): boolean
  /** One try at the next completion. Rejects when the model call fails. */
  sample(): Promise<CompletionResponse>
  /** Whether to sample again after `tries` that gave nothing. `failure` is absent when the last was an empty reply. */
  retry(tries: number, failure?: { error: unknown }): Promise<boolean>
  /** Runs one call of a turn. */
  dispatch(turn: Turn, index: number): Promise<CallOutcome>
  /** The model that the latest request asked for, if that is known. */
  modelAsked(): string | null
  /** The kind that a tool declares. */
  kindOf(name: string): ToolKind | undefined
  /** Takes a finished turn into the history, and says whether another follows. */
  advance(turn: Turn, outcomes: CallOutcome[]): boolean
  /** The structured output in a final answer: `null` if none was asked for. */
  structure(answer: string): Promise<Checked<Json>>
}
