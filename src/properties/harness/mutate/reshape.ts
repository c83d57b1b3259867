// Mutations of a reply's events: the delta "Hello" may come as "He", "ll" and "o". Each wire says what is legal on it.
import { type Json, jsonEqual } from '../../../core/json/values.ts'
import { oncePerObject } from '../../../core/remember.ts'
import { plural } from '../../../core/text/printable.ts'
import type { CompletionResponse } from '../../../wire/model/completion.ts'
import { ProviderError } from '../../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../../wire/reply/read-reply.ts'
import type { Cutter, Quirk, StreamEvent, WireVariations } from '../../../wire/variations/contract.ts'
import { VARIATIONS } from '../../../wire/variations/registry.ts'
import { isJsonEvent, mergeEvents } from '../../../wire/variations/stream-edits.ts'
import { type Mutated, type Reshaping, type Span, within } from '../plan/variation.ts'
import { anyPlaceholdersIn, eventsOf, framesOf, type ParsedReply, streamEventOf, withFrames } from './recorded-reply.ts'

/** However long a text is, it is cut into about this many deltas at most. */
const MOST_DELTAS = 300

/**
 * The reply with its events changed. `undefined` if that changes nothing, or if our own reader then reads another
 * completion from it, so that a harness is never blamed for a stream that we spoiled.
 */
export function reshape(reply: ParsedReply, change: Reshaping): Mutated<ParsedReply> | undefined {
  const [known, key] = [reshapingsOf(reply), JSON.stringify(change)]
  if (!known.has(key)) known.set(key, reshapeAnew(reply, change))
  return known.get(key)
}

/** A search comes back to the same few changes of each reply. */
const reshapingsOf = oncePerObject((_: ParsedReply) => new Map<string, Mutated<ParsedReply> | undefined>())

function reshapeAnew(reply: ParsedReply, change: Reshaping): Mutated<ParsedReply> | undefined {
  if (reply.framing.name === 'whole') return undefined
  const events = eventsOf(reply)
  const changed = changeEvents(reply, events, change)
  if (!changed || jsonEqual(asJson(events), asJson(changed.to))) return undefined
  const response = withFrames(reply.response, framesOf(reply.framing, changed.to))
  const completion = outcomeOf(reply.wire, response)
  const loosely = quirkOf(reply, change)?.alters !== undefined
  if (completion instanceof ProviderError) return undefined
  if (!jsonEqual(meaningOf(completion, loosely), meaningOf(reply.completion, loosely))) return undefined
  return { ...changed, to: { ...reply, response, completion } }
}

export function quirkOf({ wire }: ParsedReply, change: { kind: string; name?: string }): Quirk | undefined {
  return change.kind === 'quirk' ? VARIATIONS[wire.name].quirks.find(({ name }) => name === change.name) : undefined
}

const asJson = (value: unknown) => value as Json

/** A quirk that alters the finish reason or the ids is compared `loosely`: by its text and calls alone. */
function meaningOf(completion: CompletionResponse, loosely: boolean): Json {
  return asJson(
    loosely ? [completion.text, completion.tool_calls.map((call) => [call.name, call.arguments])] : completion,
  )
}

function changeEvents(
  reply: ParsedReply,
  events: StreamEvent[],
  change: Reshaping,
): Mutated<StreamEvent[]> | undefined {
  const wire = VARIATIONS[reply.wire.name]
  const renumbered = (changed: StreamEvent[]) => wire.renumber?.(changed) ?? changed
  switch (change.kind) {
    case 'split-deltas': {
      const { text, reasoning, tool_calls } = reply.completion
      const size = Math.max(change.size, Math.ceil(JSON.stringify([text, reasoning, tool_calls]).length / MOST_DELTAS))
      const split = splitDeltas(wire, events, size, change.span)
      return split && { ...split, to: renumbered(split.to) }
    }
    case 'merge-deltas': {
      const merged = mergeEvents(events, wire.merge)
      const says = `neighbouring deltas are merged, so that its ${events.length} events become ${merged.length}`
      return merged.length < events.length ? { to: renumbered(merged), says } : undefined
    }
    case 'pings':
      return wire.ping && withPings(events, streamEventOf(wire.ping), change.span)
    case 'quirk': {
      const quirk = quirkOf(reply, change)
      const who = quirk?.providers.length ? `, as from ${quirk.providers.join(', ')}` : ''
      return quirk && { to: quirk.apply(events), says: `${quirk.says} (the quirk ${quirk.name}${who})` }
    }
  }
}

/** A placeholder counts as one character. */
function charactersOf(text: string): string[] {
  const parts: string[][] = []
  let at = 0
  for (const { start, end } of anyPlaceholdersIn(text)) {
    parts.push([...text.slice(at, start)], [text.slice(start, end)])
    at = end
  }
  return [...parts.flat(), ...text.slice(at)]
}

function cutter(size: number): Cutter {
  return (text) => {
    const characters = text === '' ? [''] : charactersOf(text)
    const count = Math.ceil(characters.length / size)
    return Array.from({ length: count }, (_, i) => characters.slice(i * size, (i + 1) * size).join(''))
  }
}

function splitDeltas(wire: WireVariations, events: StreamEvent[], size: number, span: Span | undefined) {
  const cut = cutter(size)
  const pieces = events.map((event) => (isJsonEvent(event) ? wire.split(event, cut) : [event]))
  const splittable = [...pieces.keys()].filter((at) => pieces[at]?.length !== 1)
  const chosen = new Set(within(splittable, span))
  const [first] = chosen
  if (first === undefined) return undefined
  const which = chosen.size === 1 ? `the delta of event ${first + 1} comes` : `${chosen.size} deltas come`
  return {
    to: events.flatMap((event, at) => (chosen.has(at) ? (pieces[at] ?? []) : [event])),
    says: `${which} in pieces of ${plural(size, 'character')}`,
    places: chosen.size,
  }
}

function withPings(events: StreamEvent[], ping: StreamEvent, span: Span | undefined): Mutated<StreamEvent[]> {
  const chosen = new Set(within([...events.keys()].slice(0, -1), span))
  const [first = 0] = chosen
  return {
    to: events.flatMap((event, at) => (chosen.has(at) ? [event, ping] : [event])),
    says: `a ping comes after ${chosen.size === 1 ? `event ${first + 1}` : `each of ${chosen.size} events`}`,
    places: chosen.size,
  }
}
