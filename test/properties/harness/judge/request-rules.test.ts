import { describe, expect, test } from 'vitest'
import { readCompletion, scriptedResponse } from '../../../../src/index.ts'
import { brokenRequestRules } from '../../../../src/properties/index.ts'
import { WIRES, wireNamed } from '../../../../src/wire/registry.ts'

const toolCalls = [
  { id: 'a', name: 'read', arguments: { path: '1' } },
  { id: 'b', name: 'grep', arguments: { path: '2' } },
]
const user = { role: 'user', content: 'Go.' }
const turn = { role: 'assistant', content: null, tool_calls: toolCalls }
const results = (...ids) => ({
  role: 'tool',
  results: ids.map((id) => ({ id, name: id === 'a' ? 'read' : 'grep', ok: true, content: 'Fine.' })),
})

function bodyOf(wire, messages) {
  const request = {
    model: 'm',
    system: null,
    messages,
    tools: [],
    stream: true,
    outputSchema: null,
    previous: null,
    options: {},
  }
  return wireNamed(wire).writeRequest(request, { baseUrl: 'http://127.0.0.1:9', apiKey: undefined }).body
}

describe.each(WIRES.map(({ name }) => name))('%s', (wire) => {
  const broken = (...messages) => brokenRequestRules(wire, bodyOf(wire, [user, ...messages]))

  test('results may come in any order', () => expect(broken(turn, results('b', 'a'), user)).toEqual([]))
  test('a call with no result', () =>
    expect(broken(turn, results('a'))).toEqual(['The call of grep (b) has no result.']))
  test('a call with two', () => {
    expect(broken(turn, results('a', 'b', 'a'))).toEqual(['The call of read (a) has more than one result.'])
  })
  test('an orphan', () => expect(broken(results('a'))).toEqual([expect.stringMatching(/\(a\) answers no call/)]))
  test('a result in the wrong place', () => {
    const expected =
      wire === 'openai-responses' ? [] : [expect.stringMatching(/\(b\) does not come right after its call/)]
    expect(broken(turn, results('a'), user, results('b'))).toEqual(expected)
  })
  test('a call that was dropped from the history', async () => {
    const reply = await readCompletion(wire, scriptedResponse(wire, { toolCalls }))
    const body = bodyOf(wire, [user, { ...turn, tool_calls: toolCalls.slice(0, 1) }, results('a')])
    expect(brokenRequestRules(wire, JSON.stringify(body))).toEqual([])
    expect(brokenRequestRules(wire, body, [reply])).toEqual([expect.stringMatching(/grep \(b\) was dropped/)])
  })
})

const call = { id: 'a', type: 'function', function: { name: 'read', arguments: '{}' } }

test.each([
  [
    'anthropic',
    true,
    {
      content: [
        { type: 'thinking', thinking: 'Hm', signature: 'c2ln' },
        { type: 'tool_use', id: 'a', name: 'read', input: {} },
      ],
    },
  ],
  [
    'gemini',
    true,
    {
      candidates: [
        { content: { parts: [{ functionCall: { id: 'a', name: 'read', args: {} }, thoughtSignature: 'c2ln' }] } },
      ],
    },
  ],
  [
    'openai-chat',
    true,
    { choices: [{ message: { tool_calls: [{ ...call, extra_content: { google: { thought_signature: 'c2ln' } } }] } }] },
  ],
  [
    'bedrock-converse',
    true,
    {
      output: {
        message: {
          content: [
            { reasoningContent: { reasoningText: { text: 'Hm', signature: 'c2ln' } } },
            { toolUse: { toolUseId: 'a', name: 'read', input: {} } },
          ],
        },
      },
    },
  ],
  [
    'openai-responses',
    false,
    {
      output: [
        { type: 'reasoning', id: 'r', encrypted_content: 'c2ln' },
        { type: 'function_call', call_id: 'a', ...call.function },
      ],
    },
  ],
])('a signature on %s comes back intact', async (wire, required, document) => {
  const reply = await readCompletion(wire, Response.json(document))
  const textOf = (native) =>
    JSON.stringify(bodyOf(wire, [user, { ...turn, tool_calls: reply.tool_calls, native }, results('a')]))
  expect(brokenRequestRules(wire, textOf(reply.native), [reply])).toEqual([])
  expect(brokenRequestRules(wire, textOf(reply.native).replace('c2ln', 'c2lm'), [reply])).toEqual([
    'A signature in the turn that calls read (a) came back changed.',
  ])
  expect(brokenRequestRules(wire, textOf(null), [reply])).toEqual(
    required ? [expect.stringMatching('did not come back')] : [],
  )
})

test('on anthropic, results come before other content', () => {
  const body = bodyOf('anthropic', [user, turn, results('a', 'b')])
  body.messages[2].content.unshift({ type: 'text', text: 'Here they are.' })
  expect(brokenRequestRules('anthropic', body)).toEqual([expect.stringMatching('Results must come first')])
})

test('history on the server is taken on trust, unless its reply is known', async () => {
  const wire = 'openai-responses'
  const reply = await readCompletion(wire, scriptedResponse(wire, { toolCalls }))
  const body = { ...bodyOf(wire, [results('a')]), previous_response_id: reply.id }
  expect(brokenRequestRules(wire, body)).toEqual([])
  expect(brokenRequestRules(wire, body, [reply])).toEqual(['The call of grep (b) has no result.'])
})

test('a body that is not JSON, or an unknown wire, is refused', () => {
  expect(() => brokenRequestRules('gemini', '[')).toThrow('JSON object')
  expect(() => brokenRequestRules('claude', {})).toThrow('Unknown wire')
})
