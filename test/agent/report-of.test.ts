import { describe, expect, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { conversationsOf } from '../../src/report/conversations/conversations.ts'
import { formatReport } from '../../src/report/schema/parse-report.ts'
import { WIRES } from '../../src/wire/registry.ts'
import { agent, answered, asks, exchange, failure, outline, said, user } from './exchanges.ts'

const inThread = (conversation) => ({ wire: 'openai-responses', options: { conversation } })
const go = user('Go')
const a = asks('call_a')
const afterA = [go, ...answered(a, 'A')]

test('keeps placeholders and the recorded wait, and gives the same bytes each time', async () => {
  const exchanges = agent('Go', asks('call_a', 'read_file', { path: '{{tmp1}}/a' }), '{{today}}', 'In {{tmp1}}')
  const report = await reportOf(exchanges)
  expect(report.tool_calls).toEqual([
    { id: 'call_a', name: 'read_file', kind: 'read', args: { path: '{{tmp1}}/a' }, ok: true, output: '{{today}}' },
  ])
  expect(report.turn_details[1].ttft_ms % 7).toBe(0)
  expect(report.turn_details[1].ttft_ms).toBeGreaterThan(0)
  expect(formatReport(await reportOf(structuredClone(exchanges)))).toBe(formatReport(report))
})

describe('one conversation', () => {
  const b = asks('call_b')
  test.each([
    ['no traffic', [], 'completed 0 [] null'],
    ['only failures', [exchange([go], failure(500)), exchange([go], failure(401))], 'model_error 0 [] null'],
    ['an end at a tool call', [exchange([go], a)], 'max_turns 1 [] null'],
    ['a cut stream', [exchange([go], { text: 'a b c', cutAfterEvents: 2 })], 'model_error 0 [] null'],
    ['an abort', [exchange([go], { text: 'a b c', cutAfterEvents: 2 }, { end: 'aborted' })], 'cancelled 0 [] null'],
    ['an abort after the whole reply', [exchange([go], 'Hi', { end: 'aborted' })], 'completed 1 [] Hi'],
    ['a failure after a tool ran', [exchange([go], a), exchange(afterA, failure(400))], 'model_error 1 [A] null'],
    [
      'more retries than runAgent would make',
      [exchange([go], {}), exchange([go], a), ...Array(5).fill(exchange(afterA, failure(429))), exchange(afterA, 'Hi')],
      'completed 2 [A] Hi',
    ],
    ['a nudge after an empty reply', [exchange([go], {}), exchange([go, user('Well?')], 'Hi')], 'completed 1 [] Hi'],
    [
      'a retry with a shorter result',
      [exchange([go], a), exchange(afterA, failure(400)), exchange([go, ...answered(a, 'short')], 'Hi')],
      'completed 2 [short] Hi',
    ],
    [
      'a second user message',
      [exchange([go], 'One'), exchange([go, said('One'), user('More')], 'Two')],
      'completed 2 [] Two',
    ],
    [
      'a new system prompt and tools',
      [
        exchange([go], a),
        exchange(afterA, 'Hi', { system: 'New', tools: [{ name: 'g', description: '', parameters: {} }] }),
      ],
      'completed 2 [A] Hi',
    ],
    [
      'an echo in another spelling',
      [exchange([go], { ...a, text: 'Hm.' }), exchange([go, ...answered(asks('mine', 'f', { x: null }), 'A')], 'Hi')],
      'completed 2 [A] Hi',
    ],
    [
      'old results trimmed from the history',
      [exchange([go], a), exchange(afterA, b), exchange([go, ...answered(a, '[trimmed]'), ...answered(b, 'B')], 'Hi')],
      'completed 3 [A,B] Hi',
    ],
    [
      'a sliding window',
      [exchange([go], a), exchange(afterA, b), exchange([go, ...answered(b, 'B')], 'Hi')],
      'completed 3 [A,B] Hi',
    ],
    [
      'previous_response_id',
      [
        exchange([go], { ...a, id: 'r1' }, { wire: 'openai-responses' }),
        exchange(afterA.slice(2), failure(500), { wire: 'openai-responses', previous: 'r1' }),
        exchange(afterA.slice(2), { text: 'One', id: 'r2' }, { wire: 'openai-responses', previous: 'r1' }),
        exchange([user('More')], 'Two', { wire: 'openai-responses', previous: 'r2' }),
      ],
      'completed 3 [A] Two',
    ],
    [
      'a conversation that the server holds',
      [
        exchange([go], a, inThread('conv_1')),
        exchange(afterA.slice(2), 'One', inThread({ id: 'conv_1' })),
        exchange([user('More')], failure(500), inThread('conv_1')),
        exchange([user('More')], 'Two', inThread('conv_1')),
      ],
      'completed 3 [A] Two',
    ],
  ])('%s', async (_name, exchanges, expected) => {
    expect(await outline(exchanges)).toEqual([expected])
  })

  test('an unanswered call is not ok, and results may come in any order', async () => {
    const three = { toolCalls: ['a', 'b', 'c'].map((id) => ({ id, name: 'f', arguments: {} })) }
    const [echo, { results }] = answered(three, 'A', 'B', 'C')
    const next = exchange([go, echo, { role: 'tool', results: [results[2], results[0]] }], 'Hi')
    const { tool_calls } = await reportOf([exchange([go], three), next])
    expect(tool_calls).toMatchObject([{ output: 'A' }, { ok: false, output: null }, { output: 'C' }])
  })

  test('a moving cache marker and other traffic change nothing', async () => {
    const [first, second] = agent('Go', a, 'A', 'Hi', { wire: 'anthropic' })
    first.request.json.messages[0].content = [{ type: 'text', text: 'Go', cache_control: { type: 'ephemeral' } }]
    const other = { ...first, request: { method: 'GET', url: 'http://127.0.0.1/weather' } }
    expect(await outline([other, first, other, second])).toEqual(['completed 2 [A] Hi'])
  })

  test.each([
    [{ type: 'array' }, 'error'],
    [{ type: 'object' }, 'completed'],
    [{ type: 'OBJECT' }, 'completed'],
    [{ type: 'ARRAY' }, 'error'],
  ])('an answer to the schema %j gives %s', async (responseSchema, status) => {
    const settings = { wire: 'gemini', options: { generationConfig: { responseSchema } } }
    expect((await reportOf([exchange([go], '{}', settings)])).status).toBe(status)
  })

  test.each([
    [{ type: 'string', enum: ['a'] }, 'null', 'completed'],
    [{ anyOf: [{ type: 'string' }] }, 'null', 'completed'],
    [{ type: 'string' }, '1', 'error'],
  ])('a nullable %j answered by %s gives %s', async (schema, answer, status) => {
    const outputSchema = { ...schema, nullable: true }
    expect((await reportOf([exchange([go], answer, { outputSchema })])).status).toBe(status)
  })
})

describe('several conversations', () => {
  test('the main one is the first with more than one turn', async () => {
    const title = exchange([user('Title?')], 'T')
    expect(await outline([title, ...agent('Go', a, 'A', 'Hi')])).toEqual(['completed 2 [A] Hi', 'completed 1 [] T'])
    expect(await outline([title, exchange([go], 'Hi')])).toEqual(['completed 1 [] Hi', 'completed 1 [] T'])
  })

  test.each(WIRES.map(({ name }) => name))('sub-agents with one prompt may race in any order, on %s', async (wire) => {
    const [start, finish] = agent('Go', a, 'A', 'Hi', { wire })
    const [x1, x2] = agent('Look', asks('call_x', 'f', { n: 1 }), 'X', 'x', { wire })
    const [y1, y2] = agent('Look', asks('call_y', 'f', { n: 2 }), 'Y', 'y', { wire })
    const races = [
      [x1, y1, x2, y2],
      [x1, y1, y2, x2],
      [y1, x1, x2, y2],
      [y1, y2, x1, x2],
    ].map((race) => [start, ...race, finish])
    expect(new Set(await Promise.all(races.map(async (race) => formatReport(await reportOf(race))))).size).toBe(1)
    const report = await reportOf(races[1])
    expect(report.conversations).toMatchObject([
      { prompt: 'Look', tool_calls: [{ args: { n: 1 }, output: 'X' }], final_message: 'x' },
      { prompt: 'Look', tool_calls: [{ args: { n: 2 }, output: 'Y' }], final_message: 'y' },
    ])
  })

  test('twins that get the very same reply each keep their own next turn', async () => {
    const [[x1, x2], [y1, y2]] = [agent('Go', a, 'X', 'x'), agent('Go', a, 'Y', 'y')]
    expect(await outline([x1, y1, x2, y2])).toEqual(['completed 2 [X] x', 'completed 2 [Y] y'])
  })

  test('a side request beside the last turn does not give the final message', async () => {
    const side = exchange([go, ...answered(a, 'A, in short')], 'T', { system: 'You write titles.' })
    const [first, last] = agent('Go', a, 'A', 'Hi')
    expect(await outline([first, side, last])).toEqual(['completed 2 [A] Hi', 'completed 1 [] T'])
    expect(await outline([first, last, side])).toEqual(['completed 2 [A] Hi', 'completed 1 [] T'])
  })

  test('a side request on the same history does not take the conversation over', async () => {
    const more = [...afterA, said('One'), user('More')]
    const side = exchange([...afterA, said('One'), user('Summarise')], 'S')
    const rest = [exchange(more, 'Two'), side, exchange([...more, said('Two'), user('Again')], 'Three')]
    expect(await outline([...agent('Go', a, 'A', 'One'), ...rest])).toEqual([
      'completed 4 [A] Three',
      'completed 1 [] S',
    ])
  })
})

test.each(WIRES.map(({ name }) => name))('history shared by reference reads as a copy does, on %s', (wire) => {
  const messages = [go]
  const exchanges = []
  for (let i = 0; i < 6; i++) {
    const reply = asks(`call_${i}`, 'f', { i })
    const tools = Array.from({ length: i + 1 }, (_, n) => ({ name: `t${n}`, description: '', parameters: {} }))
    exchanges.push(exchange(messages, reply, { wire, tools, system: i < 4 ? 'One' : 'Two' }))
    messages.push(...answered(reply, `out ${i}`), ...(i === 2 ? [user('And')] : []))
  }
  const requests = () => conversationsOf(exchanges).map(({ calls }) => calls.map((call) => call.request))
  const copied = requests()
  const pool = new Map()
  const shared = (item) => pool.get(JSON.stringify(item)) ?? (pool.set(JSON.stringify(item), item) && item)
  for (const { json } of exchanges.map((it) => it.request)) {
    for (const [key, value] of Object.entries(json)) if (Array.isArray(value)) json[key] = value.map(shared)
  }
  expect(requests()).toEqual(copied)
  expect(copied).toHaveLength(1)
  // Read once, not once for each request.
  const [[, second, third]] = requests()
  expect(third.messages[1]).toBe(second.messages[1])
})
