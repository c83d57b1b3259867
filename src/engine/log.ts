// What one run did, in the order in which each thing began. Live traffic stays as it really was until `redacted`,
// which is the only way from here to a file or a Report.
import type { Entry, Exchange, RecordedRequest, Recording } from '../cassette/log.ts'
import { Redactor } from '../cassette/redact.ts'
import type { Bindings } from '../values/bindings.ts'
import type { Mismatch } from './explain/mismatches.ts'
import type { Matcher } from './match/matcher.ts'
import { acceptedExchange } from './replay/accept.ts'

export type LogItem = { source: 'live'; entry: Entry } | { source: 'replayed'; entry: Entry } | Accepted

/** A recorded exchange that answered a request which differs from its own. */
export interface Accepted {
  source: 'accepted'
  entry: Exchange
  request: RecordedRequest
  mismatches: Mismatch[]
}

export interface RedactedLog {
  recording: Recording
  /** What its placeholders stand for in this run. */
  bindings: Bindings
}

/** The log as it may be stored. `source` is the recording that was replayed from, and `matcher` is left as it is. */
export function redacted(log: readonly LogItem[], source: Recording, original: Matcher): RedactedLog {
  const matcher = original.fork()
  const { bindings } = matcher
  const live = log.flatMap((item) => (item.source === 'live' ? item.entry : []))
  if (log.every((item) => item.source === 'replayed')) {
    return { recording: { ...source, entries: inRecordedOrder(log, source).map(({ entry }) => entry) }, bindings }
  }
  const redactor = new Redactor(live, bindings)
  const entries = inRecordedOrder(log, source).map((item) => {
    if (item.source === 'accepted') return acceptedExchange(item.entry, item.request, matcher)
    return item.source === 'live' ? redactor.redact(item.entry) : item.entry
  })
  return { recording: { test: source.test, ...redactor.recordingOf(entries) }, bindings }
}

/**
 * The log with each of the `optional` entries once, whether or not this run happened to ask for it, and without those
 * that the run has not come to yet.
 */
export function withOptional(log: readonly LogItem[], source: Recording, optional: Set<Entry>): readonly LogItem[] {
  if (optional.size === 0) return log
  const items = new Map(log.map((item) => [item.entry, item]))
  const isOver = source.entries.every((entry) => items.has(entry) || optional.has(entry))
  const passed = source.entries.slice(0, isOver ? undefined : source.entries.findLastIndex((it) => items.has(it)) + 1)
  const skipped = passed.filter((entry) => optional.has(entry) && !items.has(entry))
  return [...items.values(), ...skipped.map((entry): LogItem => ({ source: 'replayed', entry }))]
}

/** Replayed entries go back into their recorded order, so that it does not matter which parallel call won a race. */
function inRecordedOrder(log: readonly LogItem[], source: Recording): LogItem[] {
  const items = new Map(log.map((item) => [item.entry, item]))
  const replayed = source.entries.flatMap((entry) => items.get(entry) ?? []).values()
  return log.map((item) => (item.source === 'live' ? item : (replayed.next().value ?? item)))
}
