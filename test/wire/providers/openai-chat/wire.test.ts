import { describe, expect, test } from 'vitest'
import { openaiChat } from '../../../../src/wire/providers/openai-chat/wire.ts'
import { channelTexts, chatChunk, readEvents, sentBack, write } from '../../streams.ts'

const fragment = (index, id, name, args, more) =>
  chatChunk({ tool_calls: [{ index, id, function: { name, arguments: args }, ...more }] })
const read = (chunks, finish = 'tool_calls') => readEvents('openai-chat', [...chunks, chatChunk({}, finish), '[DONE]'])
const readBody = (body) => openaiChat.readRequest(new URL('http://localhost/v1/chat/completions'), body)
const _ = undefined

describe('tool fragments', () => {
  test.each([
    [
      'two ids at one index',
      [
        [0, 'a', 'f'],
        [0, 'b', 'f'],
      ],
      'a f {}; b f {}',
    ],
    [
      'two objects at one index',
      [
        [0, _, 'f', '{"q":1}'],
        [0, _, _, '{"q":2}'],
      ],
      'null f {"q":1}; null f {"q":2}',
    ],
    [
      'a new id on each nameless piece',
      [
        [0, 'a', 'f'],
        [0, 'b', '', '{'],
        [0, 'c', '', '}'],
      ],
      'a f {}',
    ],
    [
      'no index',
      [
        [_, 'a', 'f', '{"q"'],
        [_, _, _, ':1}'],
        [_, 'b', 'g', '{"q"'],
        [_, _, _, ':2}'],
      ],
      'a f {"q":1}; b g {"q":2}',
    ],
    [
      'an index on the first piece only',
      [
        [1, 'a', 'f', '{"q"'],
        [_, _, _, ':1}'],
      ],
      'a f {"q":1}',
    ],
    [
      'ids that interleave at one index',
      [
        [0, 'a', 'f', '['],
        [0, 'b', 'g', '['],
        [0, 'a', _, '1]'],
        [0, 'b', _, '2]'],
      ],
      'a f [1]; b g [2]',
    ],
    [
      'an index that a repaired call took',
      [
        [0, 'a', 'f'],
        [0, 'b', 'f'],
        [1, 'c', 'f'],
      ],
      'a f {}; b f {}; c f {}',
    ],
    [
      'another name and no id',
      [
        [0, _, 'f', '{}'],
        [0, _, 'g', ''],
        [0, _, _, '{"q":2}'],
      ],
      'null f {}; null g {"q":2}',
    ],
    [
      'a brace that starts a piece',
      [
        [0, 'a', 'f', '{"q":"}'],
        [0, _, _, '{","r":'],
        [0, _, _, '{}}'],
      ],
      'a f {"q":"}{","r":{}}',
    ],
    ['arguments as an object', [[0, 'a', 'f', { q: 1 }]], 'a f {"q":1}'],
    ['broken arguments', [[0, 'a', 'f', '{"p":']], 'a f "{\\"p\\":"'],
  ])('with %s', async (_what, fragments, expected) => {
    const { tool_calls } = await read(
      fragments.map((parts) => fragment(...parts)),
      'stop',
    )
    expect(tool_calls.map((call) => `${call.id} ${call.name} ${JSON.stringify(call.arguments)}`).join('; ')).toBe(
      expected,
    )
  })

  test('that stop with the stream are a cut', async () => {
    const error = await readEvents('openai-chat', [fragment(0, 'a', 'f', '{"p":')])
    expect(error).toMatchObject({ kind: 'cut', retryable: true, partial: { tool_calls: [{ arguments: '{"p":' }] } })
  })

  test('of a custom tool are free text', async () => {
    const piece = (custom) => chatChunk({ tool_calls: [{ index: 0, id: 'a', type: 'custom', custom }] })
    const completion = await read([piece({ name: 'sh', input: 'ls' }), piece({ input: ' -l' })])
    expect(completion.tool_calls).toEqual([{ id: 'a', name: 'sh', arguments: 'ls -l' }])
    expect(sentBack(openaiChat, completion)[0].tool_calls).toEqual([
      { id: 'a', type: 'custom', custom: { name: 'sh', input: 'ls -l' } },
    ])
  })
})

describe('what goes back', () => {
  test('a thought signature, with an id made up for a call that had none', async () => {
    const extra_content = { google: { thought_signature: 'c2ln' } }
    const completion = await read([fragment(_, '', 'f', '{}', { extra_content })])
    const messages = sentBack(openaiChat, completion, [{ id: null, name: 'f', ok: true, content: 'ok' }])
    const id = messages[1].tool_call_id
    expect(id).toMatch(/^call_/)
    expect(messages[0].tool_calls).toEqual([
      { id, type: 'function', function: { name: 'f', arguments: '{}' }, extra_content },
    ])
    expect(readBody({ messages }).messages[0].native).toEqual(completion.native)
  })

  test('reasoning details, as one signed block and one encrypted', async () => {
    const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'ZW5j' }
    const details = [{ text: 'a', signature: '' }, { text: 'b' }, { signature: 'c2ln' }, encrypted]
    const completion = await read(
      details.map((item) => chatChunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...item }] })),
    )
    expect(completion.reasoning).toBe('ab')
    expect(sentBack(openaiChat, completion)[0].reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'ab', signature: 'c2ln' },
      encrypted,
    ])
  })

  test('thinking parts, in the content list', async () => {
    const thinking = (text) => ({ type: 'thinking', thinking: [{ type: 'text', text }] })
    const completion = await read(
      [[thinking('a')], [thinking('b'), { type: 'text', text: 'c' }], 'd'].map((content) => chatChunk({ content })),
    )
    expect(completion).toMatchObject({ text: 'cd', reasoning: 'ab' })
    expect(sentBack(openaiChat, completion)[0].content).toEqual([thinking('ab'), { type: 'text', text: 'cd' }])
  })

  test('not the members that a provider sends and refuses', async () => {
    const completion = await read([chatChunk({ content: 'a', token_id: 1, executed_tools: [{ index: 0 }] })])
    expect(completion.native.message.executed_tools).toHaveLength(1)
    expect(sentBack(openaiChat, completion)).toEqual([{ role: 'assistant', content: 'a' }])
  })

  test('a legacy call, answered in the legacy way', async () => {
    const function_call = { name: 'f', arguments: '{}' }
    const completion = await read([chatChunk({ function_call })], 'function_call')
    expect(sentBack(openaiChat, completion, [{ id: null, name: 'f', ok: true, content: 'ok' }])).toEqual([
      { role: 'assistant', content: null, function_call },
      { role: 'function', name: 'f', content: 'ok' },
    ])
  })
})

test.each([
  [
    { prompt_tokens: 5, completion_tokens: 2, total_tokens: 10, completion_tokens_details: { reasoning_tokens: 3 } },
    [5, 5],
  ],
  [{ prompt_tokens: 5, completion_tokens: 2, total_tokens: 10 }, [5, 5]],
  [{ prompt_tokens: 5, completion_tokens: 2, total_tokens: 10, cache_read_input_tokens: 3 }, [8, 2]],
  [{ completion_tokens: 2, total_tokens: 10 }, [0, 2]],
])('usage %j counts as %j', async (sent, counts) => {
  const { usage } = await read([{ choices: [], usage: sent }])
  expect([usage.prompt_tokens, usage.completion_tokens]).toEqual(counts)
})

test('a stream that has a message and no deltas gives that message', async () => {
  expect((await read([{ choices: [{ message: { content: 'a' } }] }])).text).toBe('a')
})

test('stop reasons look at what the model did', async () => {
  const stops = [
    read([fragment(0, 'a', 'f')], 'stop'),
    read([chatChunk({ refusal: 'no' })], 'stop'),
    read([], 'eos'),
    read([], 'length'),
    read([], 'odd'),
  ]
  expect((await Promise.all(stops)).map(openaiChat.stopReason)).toEqual([
    'tool_use',
    'refusal',
    'end_turn',
    'max_tokens',
    'odd',
  ])
})

test('fragments spell every text of a stream', () => {
  const chunk = (n) => ({
    choices: [
      { index: 1, delta: { content: [{ type: 'thinking', thinking: [{ text: `m${n}` }] }] }, text: `x${n}` },
      {
        index: 0,
        delta: {
          content: `c${n}`,
          refusal: `f${n}`,
          reasoning: `r${n}`,
          reasoning_details: [{ summary: `s${n}`, signature: 'whole' }],
          tool_calls: [
            { index: n > 1 ? _ : 0, function: { arguments: `a${n}` } },
            { index: 1, function: { arguments: `b${n}` } },
          ],
        },
        logprobs: { content: [{ token: `t${n}`, bytes: [1], top_logprobs: [] }] },
      },
    ],
  })
  expect(channelTexts(openaiChat, [chunk(1), chunk(2)])).toEqual(
    [...'mxcfrsabt'].map((letter) => `${letter}1${letter}2`),
  )
  expect(
    openaiChat
      .fragments(chunk(1), null)
      .at(-1)
      .echoes.map((path) => path.join('.')),
  ).toEqual(['choices.1.logprobs.content.0.bytes', 'choices.1.logprobs.content.0.top_logprobs'])
})

test('a cache marker makes no difference to a request', () => {
  const body = (wrap) => ({
    messages: ['system', 'user', 'assistant', 'tool'].map((role) => ({ role, content: wrap(role) })),
  })
  const marked = readBody(body((text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }]))
  expect(marked).toEqual(readBody(body((text) => text)))
  expect(marked.system).toBe('system')
})

test("Azure's deployments keep their query, take their own key header and name the model", () => {
  const { url, headers } = write(openaiChat, {}, 'http://localhost/openai/deployments/prod/?api-version=1')
  expect(url).toBe('http://localhost/openai/deployments/prod/chat/completions?api-version=1')
  expect(headers['api-key']).toBe('dummy')
  expect(openaiChat.readRequest(new URL(url), {}).model).toBe('prod')
})
