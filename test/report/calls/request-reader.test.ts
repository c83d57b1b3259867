import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { modelRequest } from '../../../src/agent/providers/model-request.ts'
import { RequestReader } from '../../../src/report/calls/request-reader.ts'
import { WIRES, wireNamed } from '../../../src/wire/registry.ts'
import { answered, asks, said, user } from '../../agent/exchanges.ts'

const url = new URL('http://127.0.0.1/v1/responses')

/** Equal items of a list become one object, as they are in a cassette. */
function sharing() {
  const known = new Map()
  const share = (item) =>
    known.get(JSON.stringify(item)) ?? known.set(JSON.stringify(item), item).get(JSON.stringify(item))
  return (body) =>
    Object.fromEntries(Object.entries(body).map(([key, it]) => [key, Array.isArray(it) ? it.map(share) : it]))
}

const piece = fc.constantFrom(
  [user('One')],
  [user('Two')],
  [said('Yes')],
  [{ role: 'system', content: 'Remember' }],
  answered(asks('call_a'), 'A'),
  answered(asks('call_a'), '[cleared]'),
  answered({ toolCalls: [...asks('call_b').toolCalls, ...asks('call_c', 'g').toolCalls] }, 'B', 'C'),
)
const edit = fc.record({ at: fc.nat(12), drop: fc.nat(1), pieces: fc.array(piece, { maxLength: 4 }) })

test.each(WIRES.map(({ name }) => name))('%s: histories that grow and change read as they do whole', async (name) => {
  const wire = wireNamed(name)
  const tools = ['f', 'g', 'h'].map((tool) => ({ name: tool, description: '', parameters: { type: 'object' } }))
  const property = fc.asyncProperty(fc.array(edit, { minLength: 3, maxLength: 6 }), async (edits) => {
    const [reader, share] = [new RequestReader(wire), sharing()]
    let history = [[user('Go')]]
    for (const { at, drop, pieces } of edits) {
      history = history.toSpliced(at, drop, ...pieces)
      const request = modelRequest({ system: `Step ${at}`, messages: history.flat(), tools }, { model: 'm' })
      const written = wire.writeRequest(request, { baseUrl: 'http://127.0.0.1/v1', apiKey: undefined })
      const body = share(JSON.parse(JSON.stringify(written.body)))
      expect(reader.read(new URL(written.url), body)).toEqual(wire.readRequest(new URL(written.url), body))
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

const call = (id) => ({ type: 'function_call', call_id: id, name: 'f', arguments: '{}' })
const output = (id) => ({ type: 'function_call_output', call_id: id, output: id })

test('tools that the middle of a history adds are still there in later requests', () => {
  const reader = new RequestReader(wireNamed('openai-responses'))
  const more = { type: 'additional_tools', tools: [{ type: 'function', name: 'late' }] }
  const input = [user('Go'), call('a'), more, output('a'), call('b'), output('b'), call('c'), output('c')]
  const names = [1, 4, 6, 8].map((length) =>
    reader.read(url, { input: input.slice(0, length) }).tools.map((it) => it.name),
  )
  expect(names).toEqual([[], ['late'], ['late'], ['late']])
})

test('the output of a tool that the server ran does not cut its reply in two', () => {
  const wire = wireNamed('openai-responses')
  const ran = [
    { type: 'program', call_id: 'p', code: '1' },
    { type: 'program_output', call_id: 'p', result: '1' },
  ]
  const body = { input: [user('Go'), ...ran, said('One.'), user('Thanks')] }
  const { messages } = new RequestReader(wire).read(url, body)
  expect(messages).toEqual(wire.readRequest(url, body).messages)
  expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user'])
})

test('a system prompt that changes on every turn does not make the history be read again', () => {
  const wire = wireNamed('openai-responses')
  let itemsRead = 0
  const readRequest = (to, body) => {
    itemsRead += body.input.length
    return wire.readRequest(to, body)
  }
  const reader = new RequestReader({ ...wire, readRequest })
  const history = [user('Go')]
  for (let turn = 0; turn < 200; turn++) {
    reader.read(url, { input: [{ role: 'system', content: `Turn ${turn}` }, ...history] })
    history.push(call(`c${turn}`), output(`c${turn}`))
  }
  expect(itemsRead).toBeLessThan(200 * 15)
})
