import { asArray, asObject, asString, type JsonObject } from '../../../core/json/values.ts'
import { omit } from '../../model/messages.ts'
import type { JsonEvent, WireVariations } from '../../variations/contract.ts'
import { eachEvent, mergeEvents, overlaid, signed } from '../../variations/stream-edits.ts'
import { addPart, firstCandidate, isBareText, listOf, NO_SIGNATURE, unwrapped } from './assistant.ts'
import { GeminiAccumulator } from './reply.ts'

const candidateOf = (data: JsonObject) => firstCandidate(unwrapped(data))
const partsOf = (data: JsonObject) => asArray(asObject(candidateOf(data).content).parts).map(asObject)
const hasOnly = (object: JsonObject, keys: string[]) => Object.keys(object).every((key) => keys.includes(key))
const isLone = (data: JsonObject) => asArray(unwrapped(data).candidates).length === 1
/** A chunk with parts and nothing to say about them, such as a finish reason or their sources. */
const isOnlyParts = (data: JsonObject) => isLone(data) && hasOnly(candidateOf(data), ['content', 'index'])

function editReply(data: JsonObject, edit: (reply: JsonObject) => JsonObject): JsonObject {
  return unwrapped(data) === data ? edit(data) : { ...data, response: edit(unwrapped(data)) }
}

function withParts(event: JsonEvent, parts: JsonObject[], candidate = candidateOf(event.data)): JsonEvent {
  const candidates = [{ ...candidate, content: { ...asObject(candidate.content), parts } }]
  return { ...event, data: editReply(event.data, (reply) => ({ ...reply, candidates })) }
}

function joined(parts: JsonObject[]): JsonObject[] {
  const result: JsonObject[] = []
  for (const part of parts) addPart(result, part)
  return result
}

function mergeInto(first: JsonEvent, second: JsonEvent): JsonEvent | undefined {
  if (!isOnlyParts(first.data) || !isLone(second.data)) return undefined
  const parts = joined([...partsOf(first.data), ...partsOf(second.data)])
  return parts.length > 0 ? withParts(second, parts) : undefined
}

/** Deltas of one kind: text with text, and calls with calls. */
function areAlike(parts: JsonObject[]): boolean {
  const isWholeCall = ({ functionCall: call }: JsonObject) => call && hasOnly(asObject(call), ['id', 'name', 'args'])
  return parts.every(isWholeCall) || parts.every((part) => isBareText(part) && !part.thought === !parts[0]?.thought)
}

/** Google's chat helpers keep each chunk as a content of its own. The API reads them as one turn. */
function unfragmented(body: JsonObject): JsonObject {
  if (!Array.isArray(body.contents)) return body
  const contents: JsonObject[] = []
  for (const content of body.contents.map(asObject)) {
    const earlier = content.role === 'model' && contents.at(-1)?.role === 'model' ? contents.pop() : undefined
    const parts = [...asArray(earlier?.parts), ...asArray(content.parts)].map(asObject)
    contents.push(content.role === 'model' ? { ...content, parts: joined(parts) } : content)
  }
  return { ...body, contents }
}

/** One candidate, from what each chunk had of it. */
function wholeCandidate(pieces: JsonObject[]): JsonObject {
  const accumulator = new GeminiAccumulator()
  for (const piece of pieces) accumulator.push({ candidates: [omit(piece, ['index'])] })
  const { role, parts, ...sources } = asObject(accumulator.completion().native?.message)
  return { ...Object.assign({}, ...pieces), ...(parts && { content: { role, parts } }), ...sources }
}

function document(events: JsonEvent[]): JsonObject {
  const chunks = events.map(({ data }) => unwrapped(data))
  const pieces = chunks.flatMap(({ candidates }) => asArray(candidates).map(asObject))
  const candidates = [...Map.groupBy(pieces, ({ index }) => index ?? 0).values()].map(wholeCandidate)
  const reply = { ...overlaid(chunks), ...(candidates.length > 0 && { candidates }) }
  return editReply(events.at(-1)?.data ?? {}, () => reply)
}

export const geminiVariations: WireVariations = {
  split(event, cut) {
    const { content, index, logprobsResult } = candidateOf(event.data)
    if (!isLone(event.data) || logprobsResult || partsOf(event.data).length === 0) return [event]
    const pieces = partsOf(event.data).flatMap((part) =>
      isBareText(part) ? cut(asString(part.text)).map((text) => ({ ...part, text })) : [part],
    )
    return pieces.map((part, i) => withParts(event, [part], i < pieces.length - 1 ? { content, index } : undefined))
  },
  merge: (first, second) =>
    isOnlyParts(second.data) && areAlike([...partsOf(first.data), ...partsOf(second.data)])
      ? mergeInto(first, second)
      : undefined,
  unfragmented,
  unstreamed: {
    members: ['generationConfig.maxOutputTokens', 'request.generationConfig.maxOutputTokens'],
    url: (url) =>
      url
        .replace(/(:|%3A)streamGenerateContent\b/i, '$1generateContent')
        .replace(/(?<=[?&])(?:\$|%24)?alt=sse(?:&|$)/, '')
        .replace(/[?&]$/, ''),
    document,
  },
  quirks: [
    {
      name: 'content-with-finish',
      says: 'the last parts come with the finish reason',
      providers: ['gemini', 'vertex'],
      apply: (events) =>
        mergeEvents(events, (a, b) => (candidateOf(b.data).finishReason ? mergeInto(a, b) : undefined)),
    },
    {
      name: 'no-candidate-index',
      says: 'the candidate has no index',
      providers: ['vertex'],
      apply: eachEvent((data) =>
        isLone(data)
          ? editReply(data, (reply) => ({ ...reply, candidates: [omit(candidateOf(data), ['index'])] }))
          : data,
      ),
    },
    {
      name: 'usage-without-counts',
      says: 'chunks before the last have a usageMetadata with no counts',
      providers: ['vertex'],
      apply: eachEvent((data) =>
        isOnlyParts(data)
          ? editReply(data, (reply) => ({ ...reply, usageMetadata: { trafficType: 'ON_DEMAND' } }))
          : data,
      ),
    },
  ],
  rules: {
    refersToServer: (body) => Boolean(body.cachedContent ?? body.cached_content),
    signatures: (message) =>
      listOf(asObject(message).parts).flatMap(({ thoughtSignature, functionCall }) =>
        // Protobuf's JSON takes either alphabet of base64, and the Python SDK sends back the other one.
        thoughtSignature === NO_SIGNATURE
          ? []
          : signed(
              asString(thoughtSignature).replaceAll('-', '+').replaceAll('_', '/').replace(/=+$/, ''),
              Boolean(functionCall),
            ),
      ),
  },
}
