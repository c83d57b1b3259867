// A variation that our own reader rejects is skipped silently, so these make sure that each one really applies.
import { describe, expect, test } from 'vitest'
import { parseReply } from '../../../../src/properties/harness/mutate/recorded-reply.ts'
import { reshape } from '../../../../src/properties/harness/mutate/reshape.ts'
import { WIRES } from '../../../../src/wire/registry.ts'
import { encodeReply } from '../../../../src/wire/scripted/replies.ts'
import { VARIATIONS } from '../../../../src/wire/variations/registry.ts'
import { SCRIPT } from '../harnesses.ts'

const bodyOf = ({ response }) => Buffer.concat(response.frames).toString()

function replyOn(wire, turn) {
  const request = {
    model: 'm',
    system: null,
    messages: [],
    tools: [],
    stream: true,
    outputSchema: null,
    previous: null,
    options: {},
  }
  const { url } = wire.writeRequest(request, { baseUrl: wire.client.baseUrl, apiKey: undefined })
  const response = { ...encodeReply(wire, turn, { stream: true }), delays: null, end: 'complete' }
  return parseReply({ request: { method: 'POST', url }, response })
}

describe.each(WIRES)('$name', (wire) => {
  const replies = SCRIPT.map((turn) => replyOn(wire, turn))

  test('deltas split into more events, and merge into fewer', () => {
    for (const reply of replies) {
      const { length } = reply.response.frames
      expect(reshape(reply, { kind: 'split-deltas', size: 1 }).to.response.frames.length).toBeGreaterThan(length)
      expect(reshape(reply, { kind: 'merge-deltas' }).to.response.frames.length).toBeLessThan(length)
    }
  })

  test.each(VARIATIONS[wire.name].quirks.map(({ name }) => name))('the quirk %s applies', (name) => {
    // The scripted server sends usage alone already.
    const from = (reply) =>
      name === 'usage-alone' ? reshape(reply, { kind: 'quirk', name: 'usage-with-finish' }).to : reply
    expect(replies.map((reply) => reshape(from(reply), { kind: 'quirk', name })).filter(Boolean)).not.toEqual([])
  })
})

test('unknown events and members survive', () => {
  const reply = replyOn(
    WIRES.find(({ name }) => name === 'anthropic'),
    SCRIPT[0],
  )
  const unknown = 'event: novel\ndata: {"type":"novel","count":12345678901234567890}\n\n'
  reply.response.frames.splice(2, 0, Buffer.from(unknown))
  for (const change of [{ kind: 'split-deltas', size: 2 }, { kind: 'merge-deltas' }, { kind: 'pings' }]) {
    expect(bodyOf(reshape(reply, change).to)).toContain(unknown)
  }
})
