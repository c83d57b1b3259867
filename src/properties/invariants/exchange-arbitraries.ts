import * as fc from 'fast-check'
import type { Entry, Exchange, RecordedRequest, RecordedResponse, Recording, ToolEntry } from '../../cassette/log.ts'
import type { Json } from '../../core/json/values.ts'
import { splitBody } from '../../wire/framing/body-splitter.ts'
import { wireNamed } from '../../wire/registry.ts'
import { encodeReply } from '../../wire/scripted/replies.ts'
import { cut, jsonObject, modelText, pieceLengths, scriptedReply, wireName } from './arbitraries.ts'

const bytes = (text: fc.Arbitrary<string>) =>
  fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 40 }),
    text.map((value) => new Uint8Array(Buffer.from(value))),
  )

function response(): fc.Arbitrary<RecordedResponse> {
  const ofModel = fc
    .tuple(wireName(), scriptedReply(), fc.boolean(), pieceLengths())
    .map(([wire, reply, stream, lengths]) =>
      encodeReply(wireNamed(wire), reply, { stream, split: (text) => cut(text, lengths) }),
    )
  const status = fc.constantFrom(200, 200, 404, 429)
  const headers = { 'content-type': 'text/event-stream' }
  const ofAnyBytes = fc.record({
    status,
    headers: fc.constant(headers),
    frames: fc.array(bytes(modelText()), { maxLength: 4 }),
  })
  const ofOddEvents = fc
    .array(
      fc.oneof(
        modelText(),
        jsonObject().map((data) => JSON.stringify(data)),
      ),
    )
    .map((events) => {
      const body = Buffer.from(events.map((data) => `data: ${data}\n\n`).join(''))
      return { status: 200, headers, frames: splitBody(headers['content-type'], body, false) }
    })
  const end = fc.constantFrom('complete', 'complete', 'reset', 'aborted', 'open')
  return fc
    .tuple(fc.oneof(ofModel, ofAnyBytes, ofOddEvents), fc.option(pieceLengths()), end, fc.boolean())
    .map(([reply, waits, end, unread]) => {
      const delays =
        waits && reply.frames.length > 0 ? reply.frames.map((_, i) => (waits[i % waits.length] ?? 1) - 1) : null
      return { ...reply, delays, end, ...(unread && { unread }) }
    })
}

/** Bodies that grow and change as a conversation's do, so that they are stored as deltas of every kind. */
function requests(): fc.Arbitrary<RecordedRequest[]> {
  const text = fc.oneof(
    modelText(),
    fc.string({ unit: 'binary', maxLength: 4 }),
    fc.constant('\ud800'),
    modelText().map((piece) => piece.repeat(90)),
  )
  const step = fc.record({
    from: fc.nat(),
    at: fc.nat(),
    drop: fc.nat(2),
    insert: fc.array(jsonObject(text), { maxLength: 2 }),
    append: fc.array(jsonObject(text), { maxLength: 2 }),
    note: fc.option(text),
    headers: fc.constantFrom<RecordedRequest['headers']>(
      undefined,
      {},
      { 'anthropic-beta': 'a,b' },
      { 'x-version': '1.0' },
    ),
    path: fc.constantFrom('chat/completions', 'chat/completions', 'responses', 'events'),
    raw: fc.option(bytes(text), { freq: 2 }),
  })
  return fc.array(step, { minLength: 1, maxLength: 5 }).map((steps) => {
    const bodies: { system: string; messages: Json[] }[] = [{ system: 'You are careful. '.repeat(40), messages: [] }]
    return steps.map(({ from, at, drop, insert, append, note, headers, path, raw }) => {
      const base = bodies[from % bodies.length] as (typeof bodies)[number]
      const messages = [...base.messages.toSpliced(at % (base.messages.length + 1), drop, ...insert), ...append]
      const place = at % base.system.length
      bodies.push({ system: base.system.slice(0, place) + (note ?? '') + base.system.slice(place), messages })
      const target = { url: `https://models.example/v1/${path}`, ...(headers && { headers }) }
      return raw && at % 3 === 0
        ? { method: 'PUT', ...target, bytes: raw }
        : { method: 'POST', ...target, json: bodies.at(-1) }
    })
  })
}

/** The exchanges of a cassette, with any bytes in them. */
function exchanges(): fc.Arbitrary<Exchange[]> {
  return fc
    .tuple(requests(), fc.array(response(), { minLength: 1, maxLength: 3 }))
    .map(([sent, replies]) =>
      sent.map((request, i) => ({ request, response: replies[i % replies.length] as RecordedResponse })),
    )
}

function toolEntry(): fc.Arbitrary<ToolEntry> {
  const outcome = fc.oneof(
    fc.record({ result: fc.oneof(jsonObject(), modelText(), fc.constant(null)) }, { requiredKeys: [] }),
    fc.record({ error: fc.record({ name: modelText(), message: modelText(), cause: jsonObject() }) }),
    fc.constant({ unfinished: true }),
  )
  const call = fc.record(
    { name: modelText(), args: fc.array(jsonObject(), { maxLength: 2 }), took: fc.nat() },
    { requiredKeys: ['name', 'args'] },
  )
  return fc.tuple(call, outcome).map(([it, end]) => ({ ...it, ...end }))
}

/** Whole recordings: exchanges and wrapped tools in any order, with times, waits, rules and variables. */
export function recordings(): fc.Arbitrary<Recording> {
  const wait = fc.record(
    { frame: fc.nat(9), entry: fc.nat(9), until: fc.constantFrom('began', 'ended') },
    { requiredKeys: ['entry', 'until'] },
  )
  const timing = fc.record({ at: fc.nat(), waits: fc.array(wait, { maxLength: 2 }) }, { requiredKeys: [] })
  const entries = fc
    .tuple(
      exchanges(),
      fc.array(fc.tuple(fc.nat(5), toolEntry()), { maxLength: 3 }),
      fc.array(timing, { maxLength: 8 }),
    )
    .map(([calls, tools, timings]) => {
      const list: Entry[] = [...calls]
      for (const [at, tool] of tools) list.splice(at, 0, tool)
      // Ids are not in the order of the list, and some waits are for an id that no entry has.
      return list.map((entry, i) => ({ ...entry, ...timings[i], id: (i * 7) % 10 }))
    })
  const patterns = fc.array(fc.constantFrom('/\\d+ms/i', '/a: #"b"/', '/[{]{2} /u'), { minLength: 1, maxLength: 2 })
  const names = fc.constantFrom('took', 'no', '1.0', '-', 'a_b')
  const learnt = fc.record(
    { pattern: fc.constant('/^a: #([0-9]+)\\]/'), key: modelText(), id: fc.constant(true) },
    { requiredKeys: ['pattern'] },
  )
  const few = { maxKeys: 2, noNullPrototype: true }
  const rules = fc.record(
    {
      masks: fc.dictionary(names, patterns, few),
      variables: fc.dictionary(names, patterns, few),
      learnt: fc.dictionary(names, learnt, few),
      ignore: fc.array(modelText(), { maxLength: 2 }),
    },
    { requiredKeys: [] },
  )
  return fc.record(
    {
      test: fc.array(modelText(), { maxLength: 2 }),
      entries,
      rules,
      variables: fc.dictionary(modelText(), modelText(), few),
    },
    { requiredKeys: ['entries', 'variables'] },
  )
}
