// What a Report makes of a run that is more than one plain conversation.
import { describe, expect, test } from 'vitest'
import { reportOf } from '../../src/agent/report-of.ts'
import { conversationsOf } from '../../src/report/conversations/conversations.ts'
import { diffExactly, diffReports } from '../../src/report/diff/diff-reports.ts'
import { formatReport, parseReport } from '../../src/report/schema/parse-report.ts'
import { agent, answered, asks, exchange, failure, outline, said, user } from './exchanges.ts'

const tools = (...names) => ({ tools: names.map((name) => ({ name, description: '', parameters: {} })) })
const coder = { system: 'You write code.', ...tools('f', 'task') }
const go = user('Repair the build')
const [a, b] = [asks('call_a'), asks('call_b')]
const afterA = [go, ...answered(a, 'Output of A')]
const afterB = [...afterA, ...answered(b, 'Output of B')]

function http(method, path, json, reply = {}, status = 200) {
  const frames = [Buffer.from(JSON.stringify(reply))]
  return {
    request: { method, url: path.startsWith('/') ? `https://api.test${path}` : path, json },
    response: { status, headers: { 'content-type': 'application/json' }, frames, delays: null, end: 'complete' },
  }
}
const roles = (report) => [report, ...report.conversations].map((run) => `${run.role}: ${run.final_message}`)
const summaries = async (before, after) =>
  diffExactly(await reportOf(before), await reportOf(after)).map(({ summary }) => summary)

describe('compaction by a summary call', () => {
  const text = '<notes>Long thoughts.</notes>\n<summary>Both files are read.</summary>'
  const work = [exchange([go], a, coder), exchange(afterA, b, coder)]
  const onHistory = [...afterB, user('Sum it up')]
  const flat = exchange([user('Sum up: Repair the build, Output of A')], text)
  const summary = user('Earlier: Both files are read.')

  test.each([
    ['asked on the history', [exchange(onHistory, text, coder)], [summary], 'Output of B'],
    ['tried twice', [exchange(onHistory, failure(500)), exchange(onHistory, text)], [summary], 'Output of B'],
    ['with the prompt kept', [exchange(onHistory, text, coder)], [go, summary], 'Output of B'],
    ['with the last turn kept', [flat], [summary, ...answered(b, 'Output of B')], 'Output of B'],
    ['after an overflow', [exchange(afterB, failure(400), coder), flat], [summary], 'Output of B'],
    ['with the last result lost', [flat], [summary], ''],
    ['asked by a system prompt', [exchange(afterB, text, { system: 'Summarise this.' })], [summary], 'Output of B'],
    ['with the question kept', [exchange(onHistory, text)], [user('Sum it up'), said(text), user('On')], 'Output of B'],
  ])('%s', async (_name, between, next, output) => {
    const run = [...work, ...between, exchange(next, 'Repaired.', coder)]
    expect(await outline(run)).toEqual([`completed 3 [Output of A,${output}] Repaired.`, `completed 1 [] ${text}`])
    const report = await reportOf(run)
    expect(report.tool_calls.map(({ ok }) => ok)).toEqual([true, true])
    expect(report.conversations[0].role).toBe('side')
    const turns = conversationsOf(run)[0].calls.filter((call) => call.reply)
    expect(turns.map((call) => call.rewrote)).toEqual([false, false, true])
  })

  test('may be one word, if a summary was asked for', async () => {
    const run = [...work, exchange(onHistory, 'READ', coder), exchange([user('Earlier: READ')], 'Repaired.', coder)]
    expect(await outline(run)).toEqual(['completed 3 [Output of A,Output of B] Repaired.', 'completed 1 [] READ'])
  })

  test('is not seen in the steps of a pipeline', async () => {
    const report = await reportOf([
      exchange([user('Write about owls')], 'Owls hunt by night.'),
      exchange([user('Criticise: Owls hunt by night.')], 'It says too little.'),
      exchange([user('Rewrite it, since: It says too little.')], 'Owls hunt mice by night.'),
    ])
    expect(report).toMatchObject({ turns: 1, final_message: 'Owls hunt mice by night.' })
    expect(report.conversations.map(({ role }) => role)).toEqual(['main', 'main'])
  })
})

describe('the Responses API', () => {
  const prompt = { role: 'user', content: 'Go' }
  const call = { type: 'function_call', call_id: 'call_1', name: 'f', arguments: '{}' }
  const result = { type: 'function_call_output', call_id: 'call_1', output: 'out' }
  const message = (text) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] })
  const item = { type: 'compaction', encrypted_content: 'c2VjcmV0' }
  const usage = { input_tokens: 100, output_tokens: 10 }
  const response = (output, status = 'completed') => ({ id: 'r1', object: 'response', status, output, usage })
  const post = (input, output, path = '') => http('POST', `/v1/responses${path}`, { input }, response(output))

  test.each([
    ['an endpoint', post([prompt, call, result], [prompt, item], '/compact')],
    ['an item', post([prompt, call, result, { type: 'compaction_trigger' }], [item])],
  ])('goes on after compaction by %s, whose tokens count', async (_name, compaction) => {
    const run = [post([prompt], [call]), compaction, post([prompt, item], [message('Done')])]
    expect(await outline(run)).toEqual(['completed 2 [out] Done'])
    const { totals, actions } = await reportOf(run)
    expect(totals).toMatchObject({ model_calls: 3, tool_calls: 1, usage: { input_tokens: 300 } })
    expect(actions).toMatchObject([{ kind: 'model_call', understood: true }])
  })

  test('compaction after an answer neither fails the run nor ends the conversation', async () => {
    const run = [post([prompt], [message('One')]), post([prompt, message('One')], [item], '/compact')]
    expect(await outline(run)).toEqual(['completed 1 [] One'])
    const next = post([item, { role: 'user', content: 'More' }], [message('Two')])
    expect(await outline([...run, next])).toEqual(['completed 2 [] Two'])
  })

  test('a background response is its last good poll, however many there were', async () => {
    const start = http('POST', '/v1/responses', { input: [prompt], background: true }, response([], 'queued'))
    const poll = (reply, status) => http('GET', '/v1/responses/r1', undefined, reply, status)
    const done = poll(response([message('Done')]))
    const slow = [start, poll(response([], 'in_progress')), done, poll({}, 503)]
    expect(await outline(slow)).toEqual(['completed 1 [] Done'])
    expect(await reportOf(slow)).toEqual(await reportOf([start, done]))
    const failed = poll({ ...response([], 'failed'), error: { message: 'No luck' } })
    expect((await reportOf([start, failed])).error).toContain('No luck')
  })
})

test("Gemini's continuations are one turn, also with a failed one between", async () => {
  const part = (continuationToken, text, next, status) => {
    const candidate = { content: { parts: [{ text }] }, finishReason: next ? 'CONTINUATION' : 'STOP' }
    const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 2 }
    const body = { contents: [{ role: 'user', parts: [{ text: 'Go' }] }], continuationToken }
    const reply = { candidates: [{ ...candidate, continuationToken: next }], usageMetadata }
    return http('POST', '/v1beta/models/m:generateContent', body, reply, status)
  }
  const report = await reportOf([
    part(undefined, 'a', 't1'),
    part('t1', '', '', 503),
    part('t1', 'b', 't2'),
    part('t2', 'c'),
  ])
  expect(report).toMatchObject({ final_message: 'abc', turns: 1, conversations: [], usage: { output_tokens: 6 } })
  expect(report.actions).toBeUndefined()
})

describe('a handoff', () => {
  const triage = exchange([go], asks('call_t', 'transfer_to_coder', { task: 'Mend the makefile' }), {
    system: 'Route.',
    ...tools('transfer_to_coder'),
  })

  test.each([
    ['without the call', [go]],
    ['with a task of its own', [user('Mend the makefile')]],
    ['with the history as text', [said('History: Repair the build; transfer_to_coder was called')]],
  ])('%s is one conversation, and no failed call', async (_name, messages) => {
    const report = await reportOf([triage, exchange(messages, 'Repaired.', coder)])
    expect(report).toMatchObject({ final_message: 'Repaired.', tool_calls: [{ ok: true }], conversations: [] })
  })

  test.each([
    ['one agent is asked twice', exchange([go], b, coder)],
    ['an agent was stopped, and another is asked', exchange([go], 'No idea.', { system: 'Guess.' })],
  ])('is not seen where %s', async (_name, next) => {
    expect(await outline([exchange([go], a, coder), next])).toContain('max_turns 1 [] null')
  })
})

describe('roles', () => {
  const task = (id, prompt) => ({ id, name: 'task', arguments: { prompt } })
  const reminder = '<harness-note>\nBe careful.\n</harness-note>\n\n'

  test('sub-agents name the calls that started them, at any depth, and their labels skip injected blocks', async () => {
    const both = { toolCalls: [task('call_1', 'Look at the tests'), task('call_2', 'Look at the source')] }
    const deeper = { toolCalls: [task('call_3', 'Count the lines')] }
    const [outer, outerEnd] = agent(`${reminder}Look at the source`, deeper, '12', 'It is short.', coder)
    const report = await reportOf([
      exchange([go], a, coder),
      exchange(afterA, both, coder),
      outer,
      exchange([user('Count the lines')], '12'),
      outerEnd,
      exchange([...afterA, ...answered(both, 'Started', 'It is short.')], 'Repaired.', coder),
      exchange([user(`${reminder}Look at the tests`)], 'They pass.', coder),
    ])
    expect(report).toMatchObject({
      role: 'main',
      final_message: 'Repaired.',
      totals: { model_calls: 7, tool_calls: 4 },
    })
    expect(report.conversations).toMatchObject([
      { prompt: 'Count the lines', role: 'sub_agent', started_by: { conversation: 1, tool_call: 0 } },
      { prompt: 'Look at the source', role: 'sub_agent', started_by: { conversation: null, tool_call: 2 } },
      { prompt: 'Look at the tests', role: 'sub_agent', started_by: { conversation: null, tool_call: 1 } },
    ])
    expect(parseReport(formatReport(report))).toEqual(report)
  })

  const question = (system, answer, prompt = 'Where is my parcel?') => exchange([user(prompt)], answer, { system })
  const answer = question('Help.', 'It comes today.')

  test.each([
    ['a category, then the answer', [question('Classify.', 'shipping'), answer]],
    ['a category under another prompt', [question('', 'shipping', 'Sort this: Where is my parcel?'), answer]],
    ['the answer, then a title', [answer, question('Give a title.', 'shipping')]],
  ])('%s', async (_name, run) => {
    expect(roles(await reportOf(run))).toEqual(['main: It comes today.', 'side: shipping'])
  })

  const ask = (prompt, reply, more = {}) => exchange([user(prompt)], reply, more)
  const work = agent('Repair the build', a, 'Output of A', 'It is repaired.', coder)
  const afterAnswer = (content, reply, more) =>
    exchange([...afterA, said('It is repaired.'), user(content)], reply, more)
  const forced = (name, args) =>
    exchange([user('Where is my parcel?')], asks('call_c', name, args), {
      ...tools(name),
      options: { tool_choice: 'required' },
    })
  const verdict = JSON.stringify({ reason: 'It is about a parcel. '.repeat(6), allowed: true })

  test.each([
    [
      'steps that open alike',
      [ask('Can you classify: hi', 'greeting'), ask('Can you answer: hi', 'Hello.')],
      'Hello.',
      ['side'],
    ],
    ['two short steps', [ask('Classify: hi', 'greeting'), ask('Answer: hi', 'Hello')], 'Hello', ['side']],
    [
      'steps in another language',
      [ask('Ordne ein: Wo ist mein Paket?', 'Versand'), ask('Antworte: Wo ist mein Paket?', 'Es kommt.')],
      'Es kommt.',
      ['side'],
    ],
    [
      'a category as a sentence',
      [question('Classify it.', 'It is about shipping.'), answer],
      'It comes today.',
      ['side'],
    ],
    ['a category as a forced call', [forced('label', { kind: 'shipping' }), answer], 'It comes today.', ['side']],
    ['a verdict that lost a race', [answer, question('Check it.', verdict)], 'It comes today.', ['main']],
    [
      'a short answer, then a title',
      [ask('Who wrote Emma?', 'Austen'), ask('Title: Who wrote Emma?', 'On Emma.')],
      'Austen',
      ['side'],
    ],
    ['a title that failed', [answer, question('Give a title.', failure(500))], 'It comes today.', ['side']],
    [
      'one job twice',
      [ask('Translate to French: good morning all', 'Bonjour'), ask('Translate to German: good morning all', 'Hallo.')],
      'Bonjour',
      ['main'],
    ],
    ['an agent, then another question', [...work, ask('What is 2 + 2?', '4')], 'It is repaired.', ['main']],
    [
      'an agent, then a summary',
      [...work, ask('Summarise: It is repaired.', 'All is well.')],
      'It is repaired.',
      ['side'],
    ],
    [
      'a title on the whole history',
      [...work, afterAnswer('Give this a title', 'Repair', { system: coder.system })],
      'It is repaired.',
      ['side'],
    ],
    [
      'a summary on the whole history',
      [...work, afterAnswer('Go', 'All is well.', { system: 'Summarise.' })],
      'It is repaired.',
      ['side'],
    ],
    ['a user who asks for a title', [...work, afterAnswer('Give this a title', 'Repair', coder)], 'Repair', []],
  ])('%s', async (_name, run, final, others) => {
    const report = await reportOf(run)
    expect([report.final_message, report.conversations.map(({ role }) => role)]).toEqual([final, others])
  })

  test.each([
    [
      'whose answer is inside JSON',
      'Tell of owls',
      'They "hunt".\nBy night.',
      JSON.stringify({ found: 'They "hunt".\nBy night.' }),
    ],
    ['whose answer went elsewhere', 'Research the owls', 'They hunt.', 'Saved to notes.md'],
    ['that failed', 'Research the owls', failure(400), 'No luck'],
  ])('a sub-agent %s', async (_name, prompt, reply, result) => {
    const starts = { toolCalls: [task('call_1', 'Research the owls')] }
    const [start, end] = agent('Write of birds', starts, result, 'Written.', coder)
    const { conversations } = await reportOf([start, ask(prompt, reply), end])
    expect(conversations).toMatchObject([{ role: 'sub_agent', started_by: { conversation: null, tool_call: 0 } }])
  })

  test.each([
    ['<a-note>x</a-note><a-note>y</a-note>Do it<a-note>z</a-note>', 'Do it'],
    ['<task>\nDo it\n</task>\n<open_files>a.js</open_files>', 'Do it'],
    ['<b>Do</b> it', '<b>Do</b> it'],
  ])('the label of %j', (text, label) => {
    expect(conversationsOf([exchange([user('Rules of the house'), user(text)], 'Done.')])[0].prompt).toBe(label)
  })

  test('a title that was abandoned, or given as a call, is no change', async () => {
    const title = (more) => exchange([user('Title: Repair the build')], 'Repair', more)
    const left = title({ end: 'aborted' })
    left.response.frames = []
    expect(await summaries([title(), ...work], [left, ...work])).toEqual([])
    expect(await summaries([left, ...work], work)).toEqual([])
    expect(await summaries([title(), ...work], work)).toEqual([expect.stringContaining('was removed')])
    expect(await summaries([forced('name', { as: 'a' }), answer], [forced('name', { as: 'b' }), answer])).toEqual([])
  })

  test("a side call's wording is no change, and that of a second question is", async () => {
    const titled = (text, completion_tokens) => [answer, question('Title.', { text, usage: { completion_tokens } })]
    expect(await summaries(titled('Parcel', 1), titled('A late parcel', 9))).toEqual([])
    const second = (text) => [answer, question('Help.', text, 'What is 2 + 2?')]
    expect(await summaries(second('4'), second('5'))).toEqual([expect.stringContaining('"4" → "5"')])
  })

  test('an older golden that took the category for the answer still matches', async () => {
    const {
      conversations: [side],
      totals,
      ...report
    } = await reportOf([question('Classify.', 'shipping'), answer])
    const old = { ...report, ...side, role: undefined, conversations: [{ ...report, role: undefined }] }
    expect(diffExactly(old, { ...report, totals, conversations: [side] })).toEqual([])
  })
})

test('an empty reply is no turn and no change, and its tokens are in the totals', async () => {
  const burnt = exchange([go], { text: '', stop: 'max_tokens', usage: { prompt_tokens: 5, completion_tokens: 9000 } })
  const reply = exchange([go], { text: 'Hi', usage: { prompt_tokens: 5, completion_tokens: 1 } })
  expect(await reportOf([burnt, reply])).toMatchObject({
    turns: 1,
    usage: { output_tokens: 1 },
    totals: { model_calls: 2, usage: { input_tokens: 10, output_tokens: 9001 } },
  })
  expect(await summaries([reply], [burnt, reply])).toEqual([])
})

test('one job on many inputs is many main conversations, led by the first', async () => {
  const questions = Array.from({ length: 300 }, (_, i) => exchange([user(`Grade essay ${i}`)], 'good'))
  const report = await reportOf(questions)
  expect(new Set(roles(report))).toEqual(new Set(['main: good']))
  expect(report).toMatchObject({ prompt: 'Grade essay 0', totals: { model_calls: 300 } })
})

describe('actions', () => {
  const chat = exchange([go], 'Hi')
  const tool = (args, more) => ({ name: 'sql', args, ...more })
  const embed = (vector, prompt_tokens = 900) =>
    http('POST', '/v1/embeddings', { model: 'e' }, { data: [vector], usage: { prompt_tokens } })
  const complete = (text, id = 'c1') => http('POST', '/v1/completions', { model: 'old' }, { id, choices: [{ text }] })

  test('are listed in one order, without side traffic or a try that was made good', async () => {
    const own = [http('GET', 'http://127.0.0.1:4321/logs'), tool(['DROP'], { error: { message: 'No' } }), embed(1)]
    const others = [http('POST', '/ping'), http('POST', '/v1/embeddings', {}, {}, 429), chat]
    const report = await reportOf([...others, ...own], { sideTraffic: ['/ping'] })
    expect(report.actions).toMatchObject([
      { kind: 'http', method: 'GET', url: 'http://127.0.0.1/logs', status: 200 },
      { kind: 'model_call', model: 'e', understood: true },
      { kind: 'wrapped_tool', name: 'sql', args: ['DROP'], ok: false, output: null },
    ])
    expect(report.totals.usage.input_tokens).toBe(report.usage.input_tokens + 900)
    expect(await reportOf([...own.toReversed(), chat])).toEqual(report)
  })

  test.each([
    [[], [http('DELETE', '/users')], ['The request DELETE https://api.test/users was added']],
    [[http('GET', '/logs')], [], ['The request GET https://api.test/logs was removed']],
    [
      [http('PUT', '/a', { n: 1 })],
      [http('PUT', '/a', { n: 2 })],
      ['The request PUT https://api.test/a: body n changed: 1 → 2'],
    ],
    [[tool(['a'])], [tool(['b'])], ['The wrapped tool sql: argument [0] changed: "a" → "b"']],
    [[complete('a')], [complete('b')], [expect.stringContaining('(not understood): answer changed')]],
    [[complete('a')], [complete('a', 'c2')], []],
    [[embed(0.1)], [embed(0.1001)], []],
    [[embed(1)], [embed(1, 1800)], [expect.stringContaining('900 → 1800')]],
  ])('are compared (%#)', async (before, after, expected) => {
    expect(await summaries([chat, ...before], [chat, ...after])).toEqual(expected)
  })

  test('are no change against a Report that cannot list them', async () => {
    const [plain, busy] = [await reportOf([chat]), await reportOf([chat, embed(1), tool([])])]
    for (const other of [
      { ...plain, role: undefined },
      { ...plain, role: undefined, totals: undefined },
    ]) {
      expect([...diffReports(other, busy), ...diffReports(busy, other)]).toEqual([])
    }
  })

  test('of a known kind must be whole in a file, and others are kept', async () => {
    const read = async (action) => parseReport(JSON.stringify({ ...(await reportOf([chat])), actions: [action] }))
    await expect(read({ kind: 'wrapped_tool', ok: true })).rejects.toThrow('"actions[0].name" must be a string')
    expect((await read({ kind: 'newer', n: 1 })).actions).toEqual([{ kind: 'newer', n: 1 }])
  })

  test('totals that nothing else explains are a change', async () => {
    const report = await reportOf([chat])
    const edited = { ...report, totals: { ...report.totals, model_calls: 5 } }
    expect(diffReports(report, edited)).toMatchObject([{ kind: 'totals', before: 1, after: 5 }])
  })
})

test('a call id with a long signature in it is no trouble to a diff', async () => {
  const run = (id, answer) => agent('Go', asks(id.padEnd(40_000, 'x')), 'ok', answer)
  expect(await summaries(run('call_a', 'Yes.'), run('call_b', 'No.'))).toEqual([
    'The final message changed: "Yes." → "No."',
  ])
})
