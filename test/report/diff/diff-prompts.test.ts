import { describe, expect, test } from 'vitest'
import { diffPrompts } from '../../../src/report/diff/diff-prompts.ts'

const user = (content) => ({ role: 'user', content })
const system = (content) => ({ role: 'system', content })
const assistant = (content) => ({ role: 'assistant', content })
const tool = (name, description = '', parameters = {}) => ({
  type: 'function',
  function: { name, description, parameters },
})

function exchange(body, message = assistant('Done.'), headers = undefined) {
  const reply = JSON.stringify({ model: 'm', choices: [{ message, finish_reason: 'stop' }] })
  return {
    request: {
      method: 'POST',
      url: 'http://localhost/v1/chat/completions',
      headers,
      json: { model: 'm', messages: [user('Go')], ...body },
    },
    response: {
      status: 200,
      headers: { 'content-type': 'application/json' },
      frames: [Buffer.from(reply)],
      delays: null,
      end: 'complete',
    },
  }
}
const recording = (entries, more = {}) => ({ entries, variables: {}, ...more })
const told = (text, more) => recording([exchange({ messages: [system(text), user('Go')] })], more)
const edits = (a, b) => diffPrompts(a, b, (text) => text).map(({ summary, before, after }) => [summary, before, after])

test('an edit holds only its sentences', () => {
  expect(
    edits(told('You help Ada. Never delete.\nBe brief.'), told('You help Ada. Always delete.\nBe brief. Be kind.')),
  ).toEqual([
    ['The system prompt changed', 'Never delete.', 'Always delete.'],
    ['The system prompt changed', '', 'Be kind.'],
  ])
  expect(edits(told('One. Two.'), told('One.  Two.'))).toEqual([
    ['The system prompt changed', 'One. Two.', 'One.  Two.'],
  ])
})

test('covers the model, tools, options, headers and messages', () => {
  const before = exchange(
    { tools: [tool('read', 'Reads.', { required: ['a'] }), tool('rm')], seed: 1, top_p: 1 },
    undefined,
    {},
  )
  const after = exchange(
    {
      model: 'n',
      tools: [tool('read', 'Opens.', { required: [] })],
      seed: '1',
      temperature: 0,
      messages: [user('Stop')],
    },
    undefined,
    { 'openai-beta': 'x' },
  )
  expect(edits(recording([before]), recording([after]))).toEqual([
    ['The model changed', 'm', 'n'],
    ['The tool read: description changed', 'Reads.', 'Opens.'],
    ['The tool read: parameters.required changed', '["a"]', '[]'],
    ['The tool rm was removed', '{"description":"","parameters":{}}', ''],
    ['The option seed changed', '1', '"1"'],
    ['The option top_p was removed', '1', ''],
    ['The option temperature was added', '', '0'],
    ['The header openai-beta was added', '', 'x'],
    ['A user message changed', 'Go', 'Stop'],
  ])
})

describe('over several turns', () => {
  function chat(turns, bodyOf = (_turn) => ({})) {
    const history = (turn) => [
      user('Go'),
      ...Array.from({ length: turn }, (_, i) => [assistant(`Step ${i}`), user(`Next ${i}`)]).flat(),
    ]
    return recording(
      Array.from({ length: turns }, (_, turn) =>
        exchange({ messages: history(turn), ...bodyOf(turn) }, assistant(`Step ${turn}`)),
      ),
    )
  }

  test('an edit counts once, also if it is only in a later turn', () => {
    expect(
      edits(
        chat(3),
        chat(3, (turn) => ({ model: 'n', seed: turn === 2 ? 7 : undefined })),
      ),
    ).toEqual([
      ['The model changed', 'm', 'n'],
      ['The option seed was added', '', '7'],
    ])
  })

  test('a longer run is no edit', () => {
    const ending = (turns) => chat(turns, (turn) => ({ tool_choice: turn === turns - 1 ? 'none' : 'auto' }))
    expect(edits(ending(2), ending(4))).toEqual([])
  })
})

describe('sub-agents', () => {
  const call = (task) => ({
    id: 'c1',
    type: 'function',
    function: { name: 'delegate', arguments: JSON.stringify({ task }) },
  })
  const lead = (task) => exchange({}, { role: 'assistant', tool_calls: [call(task)] })
  const helper = (prompt, task) => exchange({ messages: [system(prompt), user(task)] })

  test('are paired by content, whichever started first', () => {
    const [search, write] = [helper('You search. Be quick.', 'Find it'), helper('You write. Be long.', 'Write it up')]
    const after = [
      lead('x'),
      helper('You write. Be short.', 'Write it up'),
      helper('You search. Be thorough.', 'Find it'),
    ]
    expect(edits(recording([lead('x'), search, write]), recording(after)).sort()).toEqual([
      ['The system prompt changed', 'Be long.', 'Be short.'],
      ['The system prompt changed', 'Be quick.', 'Be thorough.'],
    ])
  })

  test("a task in the model's own words is no edit, and the text around it is", () => {
    const run = (task, advice) => recording([lead(task), helper('Help.', `Task: ${task}\n${advice}`)])
    expect(edits(run('Find the failing test', 'Hurry.'), run('Look for what fails', 'Hurry.'))).toEqual([])
    expect(edits(run('Find the failing test', 'Hurry.'), run('Look for what fails', 'Wait.'))).toEqual([
      ['A user message changed', 'Hurry.', 'Wait.'],
    ])
  })
})

describe('values that vary', () => {
  const learnt = { rules: { learnt: { pid: { pattern: '/pid ([0-9]+)/' } } }, variables: { 'learnt.pid': '' } }

  test.each([
    ['in {{tmp2}} and {{tmp1}}', 'in {{tmp1}} and {{tmp2}}', {}],
    ['as pid 4312, go', 'as pid {{learnt.pid}}, go', learnt],
    ['{"id":"0b0e5c1e-7a54-4c8e-9d58-0c5b1f0e2a11"}', '{"id":"{{uuid1}}"}', { variables: { uuid1: '' } }],
    ['Now: {{today}}T10:20:30.000Z ok', 'Now: {{time1}} ok', { variables: { time1: '' } }],
    ['It is Monday, May 6, 2030 at 9:41 PM here', 'It is {{time1}} here', { variables: { time1: '' } }],
    ['Up for 3 hours now', 'Up for {{mask}} now', { rules: { masks: { uptime: ['/\\d+ \\w+/'] } } }],
    ['Dear Ada Lovelace, hi', 'Dear {{name}}, hi', { variables: { name: '12:00000000' } }],
    ['key abc123', 'key {{secret.1}}', { variables: { 'secret.1': '' } }],
  ])('%s is %s', (literal, stored, known) => {
    expect(edits(told(literal), told(stored, known))).toEqual([])
    expect(edits(told(stored, known), told(literal))).toEqual([])
  })

  test.each([
    ['as pid none', 'as pid {{learnt.pid}}', learnt],
    ['as pid 1 or root', 'as pid {{learnt.pid}}', learnt],
    ['Never delete', 'Use {{secret}}', {}],
    ['in /etc', 'in {{root}}', {}],
    ['in {{home}}', 'in {{root}}', {}],
    ['on 2020-01-01', 'on {{today}}', {}],
    ['use {{a1}}', 'use {{a2}}', {}],
  ])('%s is not %s', (literal, stored, known) => {
    expect(edits(told(literal), told(stored, known))).toEqual([['The system prompt changed', literal, stored]])
  })

  test('a real edit beside one is the same in every run', () => {
    expect(edits(told('Never kill pid 4312'), told('Always kill pid {{learnt.pid}}', learnt))).toEqual([
      ['The system prompt changed', 'Never kill pid {{learnt.pid}}', 'Always kill pid {{learnt.pid}}'],
    ])
  })

  test('bookkeeping, ignored paths and unknown headers are no edit', () => {
    const before = recording([exchange({ user: 'u1', metadata: { run: '1' }, seed: 1 })])
    const after = recording([exchange({ user: '{{any}}', seed: '{{ignored}}' }, undefined, { 'openai-beta': 'x' })], {
      rules: { ignore: ['seed'] },
    })
    expect(edits(before, after)).toEqual([])
  })
})

test('a summary and the history that it sums up are no edits, and the words around them are', () => {
  const call = { id: 'call_1', type: 'function', function: { name: 'f', arguments: '{}' } }
  const asked = { role: 'assistant', content: null, tool_calls: [call] }
  const run = (output, summary, frame = 'Go on.') => {
    const history = [user('Repair the build'), asked, { role: 'tool', tool_call_id: 'call_1', content: output }]
    return recording([
      exchange({ messages: history.slice(0, 1) }, asked),
      exchange({ messages: [...history, user('Sum it up')] }, assistant(`Hm.\n<summary>${summary}</summary>`)),
      exchange({ messages: [user(`So far: ${summary}\n${frame}`)] }),
    ])
  }
  const before = run('1 ms', 'The test was run once.\n\nIt passed.')
  expect(edits(before, run('2 ms', 'All of the tests pass.'))).toEqual([])
  expect(edits(before, run('2 ms', 'All of the tests pass.', 'Stop.'))).toEqual([
    ['A user message changed', 'Go on.', 'Stop.'],
  ])
})
