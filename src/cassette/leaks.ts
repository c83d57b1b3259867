// Secrets that a recording still holds. Redaction could not take them out, or they were edited in, or they have become
// known since. Nothing is written before it has passed this check, and `respool verify` makes it on stored cassettes.

import { Lexer } from 'yaml'
import { RespoolError } from '../core/errors.ts'
import { lineAt } from '../core/files.ts'
import type { Span } from '../core/json/spans.ts'
import type { Json } from '../core/json/values.ts'
import { shownPath } from '../core/text/printable.ts'
import { ConcealedSearch, TOO_BIG, type Trail } from '../values/edit/concealed.ts'
import { DISTINCTIVE_LENGTH, editAt, type Finder, winners } from '../values/edit/edits.ts'
import { outsideSealedFiles } from '../values/edit/encoded-parts.ts'
import { jsonRewriter } from '../values/edit/rewrite.ts'
import { placeholdersIn } from '../values/placeholders.ts'
import { type Secrets, withoutUrlCredentials } from '../values/secrets/secrets.ts'
import { framingOf } from '../wire/framing/body-splitter.ts'
import { wireOf } from '../wire/registry.ts'
import { encodeCassette } from './format/encode.ts'
import { type Entry, type Exchange, isExchange, type Recording } from './log.ts'
import { entryRewriter, requestRewriter, rewriteOutcome, rewriteResponse } from './rewrite.ts'

export interface Leak {
  entry: Entry
  /** The entry as the file names it: `call 2`, `tool 1`. */
  label: string
  part: 'request' | 'reply' | 'arguments' | 'result'
  /** What encloses the secret, from the outside in. Empty if it stands there as it is. */
  inside: Trail
}

/** For an entry that is stored already: hides a secret that was edited in, or has become known since. */
export function secretHider(find: Finder): (entry: Entry) => Entry {
  const outside = outsidePlaceholders(find)
  return entryRewriter({ request: outside, reply: outside, result: outside })
}

/** A short secret can be a part of a placeholder's name. */
function outsidePlaceholders(find: Finder): Finder {
  return (text, place) => {
    const found = find(text, place)
    const placeholders = found.length > 0 ? placeholdersIn(text, () => true) : []
    return found.filter(
      (edit) => !placeholders.some((it) => (isWithin(edit, it) && !isLongerThanAName(edit)) || mayContinue(edit, it)),
    )
  }
}

const isWithin = (inner: Span, outer: Span) => inner.start >= outer.start && inner.end <= outer.end
/** `12mssunshine` does not hold the password `sunshine`, and no more does `{{mask:time}}sunshine`. */
const mayContinue = ({ start, end }: Span, other: Span) =>
  end - start < DISTINCTIVE_LENGTH && (start === other.end || end === other.start)
const isLongerThanAName = ({ start, end }: Span) => end - start >= 20

const HOST = 'the host name'
const TOOL_NAME = "the tool's name"

/** Each part of an entry that holds a value known to be secret, or one that looks like a key, in any form. */
export function* leaksIn({ entries }: Recording, secrets: Secrets): Generator<Leak> {
  const find = outsidePlaceholders(secrets.find)
  const search = new ConcealedSearch(find)
  let trail: Trail | undefined
  // What the probe finds it edits, so that a later request that shares the part is changed too.
  const probe: Finder = (text, place) => {
    const concealed = place === 'text' || place === 'opaque' ? search.inText(text) : undefined
    trail ??= concealed
    return concealed ? [{ ...editAt(0, text.length, () => ''), anywhere: true }] : find(text, place)
  }
  const probed = <T>(part: T, rewrite: (part: T) => T) => {
    trail = undefined
    return rewrite(part) === part ? trail : (trail ?? [])
  }
  const [probeRequest, probeJson] = [requestRewriter(probe), jsonRewriter(probe)]
  const isInName = nameSearch(secrets)
  const inName = (what: string, names: string[]) => (names.some(isInName) ? [what] : undefined)
  const inUrl = (urls: string[]) => (urls.some((url) => withoutUrlCredentials(url) !== url) ? [] : undefined)

  function* partsOf(entry: Entry): Generator<[Leak['part'], Trail | undefined]> {
    if (!isExchange(entry)) {
      yield ['arguments', probed<Json>(entry.args, probeJson) ?? inName(TOOL_NAME, [entry.name])]
      yield ['result', probed(entry, () => rewriteOutcome(entry, probe))]
      return
    }
    const { request, response } = entry
    const host = URL.parse(request.url)?.host ?? ''
    yield ['request', inName(HOST, [host]) ?? probed(request, probeRequest) ?? inUrl([request.url])]
    yield [
      'reply',
      inName("a header's name", Object.keys(response.headers)) ??
        probed(response, () => rewriteResponse(entry, probe)) ??
        inUrl(Object.values(response.headers)) ??
        search.inEvents(eventsOnNoWire(entry)),
    ]
  }

  const counts = { call: 0, tool: 0 }
  for (const entry of entries) {
    const kind = isExchange(entry) ? 'call' : 'tool'
    const label = `${kind} ${++counts[kind]}`
    for (const [part, inside] of partsOf(entry)) if (inside) yield { entry, label, part, inside }
  }
}

function eventsOnNoWire({ request, response: { headers, frames } }: Exchange) {
  if (frames.length < 2 || wireOf(request)) return []
  const framing = framingOf(headers['content-type'], frames, false)
  return frames.values().flatMap((frame) => framing.read(frame))
}

/** A password that is a plain word, as `postgres` is, names a host by chance. */
const isTelling = (value: string) => value.length >= 16 || (value.length >= 8 && /\d/.test(value))

/** Whether the name of a host, a header or a tool holds a secret. Some such names are stored in lower case. */
function nameSearch(secrets: Secrets): (name: string) => boolean {
  const lowered = secrets.values.filter(isTelling).map((value) => value.toLowerCase())
  const verdicts = new Map<string, boolean>()
  const holdsSecret = (name: string) =>
    secrets.find(name, 'text').some(({ start, end }) => isTelling(name.slice(start, end))) ||
    lowered.some((value) => name.toLowerCase().includes(value))
  return (name) => {
    if (!verdicts.has(name)) verdicts.set(name, holdsSecret(name))
    return verdicts.get(name) === true
  }
}

/** Where a leak is, without the secret: `the reply of call 2, inside base64, inside a zip file`. */
export function placeOf({ label, part, inside }: Leak): string {
  return [`the ${part} of ${label}`, ...inside].join(', inside ')
}

/** Throws unless the recording may be written to `path`. `leaveOut` tells the reader how to do without a call. */
export function refuseLeaks(path: string, recording: Recording, secrets: Secrets, leaveOut: string): void {
  const [leak] = leaksIn(recording, secrets)
  if (!leak) return
  const problem = leak.inside.includes(TOO_BIG) ? 'a secret may be' : 'a secret cannot be taken out. It is'
  const avoid = isExchange(leak.entry) ? leaveOut : 'do not wrap the tool'
  const remedy = `Keep the secret out of it, record with a dummy in its place, or ${avoid}.`
  throw new RespoolError('refused', `${shownPath(path)}: not written, since ${problem} in ${placeOf(leak)}. ${remedy}`)
}

/** A stored recording as it may be written again. A secret in plain text is hidden, and any other is refused. */
export function fitToRewrite(path: string, stored: Recording, secrets: Secrets, leaveOut: string): Recording {
  const hide = secretHider((text, place) => outsideSealedFiles(secrets.find(text, place), text))
  const recording = { ...stored, entries: stored.entries.map(hide) }
  refuseLeaks(path, recording, secrets, leaveOut)
  return recording
}

/** The recording with every part emptied that holds a secret, and where those were. */
export function withoutLeaks(recording: Recording, secrets: Secrets): { recording: Recording; leaks: Leak[] } {
  const leaks = [...leaksIn(recording, secrets)]
  const byEntry = Map.groupBy(leaks, ({ entry }) => entry)
  const entries = recording.entries.map((entry) => (byEntry.get(entry) ?? []).reduce(emptied, entry))
  return { recording: { ...recording, entries }, leaks }
}

function emptied(entry: Entry, { part, inside }: Leak): Entry {
  if (!isExchange(entry)) {
    const { result, error, ...call } = entry
    return part === 'result' ? call : { ...entry, name: inside.includes(TOOL_NAME) ? 'left-out' : entry.name, args: [] }
  }
  const { request, response } = entry
  if (part === 'reply')
    return {
      ...entry,
      waits: [],
      response: { ...response, statusText: undefined, headers: {}, frames: [], delays: null },
    }
  // The secret may be in the path.
  const origin = inside.includes(HOST) ? undefined : URL.parse(request.url)?.origin
  return { ...entry, request: { method: request.method, url: `${origin ?? 'https://left-out.invalid'}/` } }
}

/**
 * The first line of a cassette's text with a secret that `leaksIn` cannot see, since reading skips it: one in a comment,
 * or outside the entries. What the entries hold is for `leaksIn` to judge, which knows a signed blob from a key.
 */
export function lineWithSecret(text: string, { entries }: Recording, secrets: Secrets): number | undefined {
  const find = outsidePlaceholders(secrets.find)
  const search = new ConcealedSearch(find)
  const holdsSecret = (comment: string) => find(comment, 'text').length > 0 || search.inText(comment)
  // Only the lexer can tell a comment from a `#` in a text, and it is slow.
  const comments = text.match(/#[^\n]*/g)?.some(holdsSecret) ? commentsIn(text) : []
  const found = winners(find(text, 'text'))
  const ofEntries = found.length > 0 ? encodeCassette({ entries, variables: {} }) : ''
  const outside = found.find(({ start, end }) => !ofEntries.includes(text.slice(start, end)))
  const first = Math.min(
    comments.find(([comment]) => holdsSecret(comment))?.[1] ?? Infinity,
    outside?.start ?? Infinity,
  )
  return first === Infinity ? undefined : lineAt(text, first)
}

/** Each comment of a YAML text, with its offset. */
function commentsIn(text: string): [string, number][] {
  const comments: [string, number][] = []
  let [at, isScalar] = [0, false]
  for (const lexeme of new Lexer().lex(text)) {
    if (!isScalar && lexeme.startsWith('#')) comments.push([lexeme, at])
    // These control characters are the lexer's own markers. The last one comes before a scalar.
    if (!['\x02', '\x18', '\x1f'].includes(lexeme)) at += lexeme.length
    isScalar = lexeme === '\x1f'
  }
  return comments
}
