import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { joinArguments } from '../../../src/wire/model/restated-calls.ts'
import { wireNamed } from '../../../src/wire/registry.ts'
import { chatChunk, readEvents, sentBack } from '../streams.ts'

const WHOLE = '{"to":{"to":"Oslo"}}'
const CALL = { id: 'c1', name: 'book', arguments: JSON.parse(WHOLE) }

/** The completion of a stream that has one call, whose arguments come in these pieces. */
const STREAMS = {
  'openai-chat': ([first, ...rest]) =>
    readEvents('openai-chat', [
      chatChunk({ tool_calls: [{ index: 0, id: 'c1', function: { name: 'book', arguments: first } }] }),
      ...rest.map((piece) => chatChunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
      chatChunk({}, 'tool_calls'),
    ]),
  'openai-chat, with the id and name in each piece': (pieces) =>
    readEvents('openai-chat', [
      ...pieces.map((it) => chatChunk({ tool_calls: [{ id: 'c1', function: { name: 'book', arguments: it } }] })),
      chatChunk({}, 'tool_calls'),
    ]),
  'openai-responses': ([first, ...rest]) =>
    readEvents('openai-responses', [
      {
        type: 'response.output_item.added',
        item: { type: 'function_call', call_id: 'c1', name: 'book', arguments: first },
      },
      ...rest.map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
      { type: 'response.completed', response: {} },
    ]),
  anthropic: (pieces) =>
    readEvents('anthropic', [
      { type: 'content_block_start', content_block: { type: 'tool_use', id: 'c1', name: 'book', input: {} } },
      ...pieces.map((partial_json) => ({
        type: 'content_block_delta',
        delta: { type: 'input_json_delta', partial_json },
      })),
      { type: 'message_stop' },
    ]),
  'bedrock-converse': (pieces) => {
    const stream = wireNamed('bedrock-converse').accumulator()
    stream.push({ start: { toolUse: { toolUseId: 'c1', name: 'book' } } }, 'contentBlockStart')
    for (const input of pieces) stream.push({ delta: { toolUse: { input } } }, 'contentBlockDelta')
    return stream.completion()
  },
  cohere: (pieces) => {
    const event = (type, tool_calls) => ({ type, delta: { message: { tool_calls } } })
    return readEvents('cohere', [
      event('tool-call-start', { id: 'c1', function: { name: 'book' } }),
      ...pieces.map((piece) => event('tool-call-delta', { function: { arguments: piece } })),
      { type: 'message-end' },
    ])
  },
}

describe.each(Object.keys(STREAMS))('one id is one call on %s', (wire) => {
  test.each([
    ['after a placeholder', ['{}', '{"to":', '{"to":"Oslo"}}']],
    ['before a placeholder', [WHOLE, '{}']],
    ['in pieces and then whole', ['{"to":{', '"to":"Oslo"}}', WHOLE]],
    ['whole and then in pieces', [WHOLE, '{"to":{', '"to":"Oslo"}}']],
    ['in growing copies', ['{"to"', '{"to":{"to":"Os', WHOLE]],
    ['in growing copies that are each closed', ['{"to":{}}', '{"to":{"to":"Os"}}', WHOLE]],
    ['in pieces that only look like copies', ['{"to":', '{"to":"Oslo"}', '}']],
  ])('with arguments %s', async (_how, pieces) => {
    expect((await STREAMS[wire](pieces)).tool_calls).toEqual([CALL])
  })
})

test('arguments that were cut short are not mistaken for their inner object', () => {
  expect(joinArguments(['{"filter":', '{"id":1}'])).toBe('{"filter":{"id":1}')
})

test('any JSON comes back from its growing copies', async () => {
  const property = fc.property(
    fc.dictionary(fc.string(), fc.jsonValue()),
    fc.integer({ min: 1, max: 9 }),
    (value, step) => {
      const text = JSON.stringify(value)
      const copies = Array.from({ length: Math.ceil(text.length / step) }, (_, i) => text.slice(0, (i + 1) * step))
      expect(joinArguments(copies)).toBe(text)
    },
  )
  await fc.assert(property, { seed: 1 })
})

const DOCUMENTS = {
  'openai-chat': (calls) => ({
    choices: [{ message: { tool_calls: calls.map(({ id, ...call }) => ({ id, function: call })) } }],
  }),
  'openai-responses': (calls) => ({
    output: calls.map(({ id, ...it }) => ({ type: 'function_call', call_id: id, ...it })),
  }),
  anthropic: (calls) => ({ content: calls.map(({ arguments: input, ...it }) => ({ type: 'tool_use', input, ...it })) }),
  gemini: (calls) => ({
    candidates: [
      { content: { parts: calls.map(({ arguments: args, ...it }) => ({ functionCall: { args, ...it } })) } },
    ],
  }),
  'bedrock-converse': (calls) => ({
    output: {
      message: { content: calls.map((it) => ({ toolUse: { toolUseId: it.id, name: it.name, input: it.arguments } })) },
    },
  }),
  'vercel-gateway': (calls) => ({
    content: calls.map((it) => ({ type: 'tool-call', toolCallId: it.id, toolName: it.name, input: it.arguments })),
    finishReason: 'tool-calls',
  }),
  cohere: (calls) => ({
    message: { tool_calls: calls.map(({ id, ...call }) => ({ id, function: call })) },
    finish_reason: 'TOOL_CALL',
  }),
  ollama: (calls) => ({
    done: true,
    message: { tool_calls: calls.map(({ id, ...call }) => ({ id, function: call })) },
  }),
}

describe.each(Object.keys(DOCUMENTS))('a whole call on %s', (wire) => {
  const read = (calls) => wireNamed(wire).readReply(DOCUMENTS[wire](calls))

  test('that is sent again is one call', () => {
    expect(read([{ ...CALL, arguments: {} }, CALL, CALL]).tool_calls).toEqual([CALL])
  })

  test('is another call with other arguments, another id or none', () => {
    const calls = [
      CALL,
      { ...CALL, arguments: { to: 'Rome' } },
      { ...CALL, id: 'c2' },
      { ...CALL, id: null },
      { ...CALL, id: null },
    ]
    expect(read(calls).tool_calls).toEqual(calls)
  })
})

test('a call that is streamed again at another index goes back once', async () => {
  const call = (index) => ({ index, id: 'c1', function: { name: 'book', arguments: WHOLE } })
  const chunks = [0, 1].map((index) => chatChunk({ reasoning: 'Hm.', tool_calls: [call(index)] }, 'tool_calls'))
  const [message] = sentBack(wireNamed('openai-chat'), await readEvents('openai-chat', chunks))
  expect(message.tool_calls).toHaveLength(1)
})
