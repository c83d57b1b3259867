import { describe, expect, test } from 'vitest'
import { formatChanges } from '../../../src/report/diff/change.ts'
import { diffExactly, diffReports } from '../../../src/report/diff/diff-reports.ts'
import { formatReport, parseReport } from '../../../src/report/schema/parse-report.ts'
import { call, report, subAgent, turn, usage } from '../sample-report.ts'

const places = (a, b, options?) => diffReports(a, b, options).map(({ kind, where }) => `${kind} ${where}`)
const calling = (...tool_calls) => report({ tool_calls, turn_details: undefined })

test('ignores the session, the harness, timing and tool kinds', () => {
  const other = report({ session_id: 'other', harness: 'mine' })
  other.turn_details[0].ttft_ms = 900
  other.tool_calls[0].kind = 'read'
  expect(diffReports(report(), other)).toEqual([])
})

test('ignores call ids wherever they are spelled', () => {
  const run = (id) =>
    report({
      tool_calls: [call('read', { log: `out-${id}.txt` }, { [id]: `\n${id}` }, id)],
      final_message: `See ${id}.`,
    })
  expect(diffReports(run('toolu_01AB'), run('functions.read:0'))).toEqual([])
  expect(places(calling(call('f', {}, 'a', 'a')), calling(call('f', {}, 'b', 'b')))).toHaveLength(1)
})

test('ranks the changes', () => {
  const changed = report({
    usage: { ...report().usage, input_tokens: 900 },
    turn_details: report().turn_details.map((it) => ({ ...it, model: 'm-2' })),
    turns: 3,
    final_message: 'No.',
    structured_output: { a: 1 },
    tool_calls: [call('read', { path: 'b.js' })],
    stop_reason: 'max_tokens',
    status: 'max_turns',
  })
  const kinds = 'status stop_reason tool_args structured_output final_message turns model usage'
  expect(diffReports(report(), changed).map((change) => change.kind)).toEqual(kinds.split(' '))
})

describe('tool calls', () => {
  test('a changed argument is named by its path', () => {
    const edit = (to) => calling(call('edit', { file: 'a', edits: [{ to }] }))
    expect(diffReports(edit('x'), edit('y'))).toStrictEqual([
      {
        kind: 'tool_args',
        rank: 2,
        conversation: null,
        where: 'tool_calls[0].args.edits[0].to',
        before: 'x',
        after: 'y',
        summary: 'Tool call 1 edit: argument edits[0].to changed: "x" → "y"',
      },
    ])
  })

  test('one insertion, removal or move is one change, even among equal calls', () => {
    const [a, b, c] = ['1', '2', '3'].map((output) => call('poll', {}, output))
    expect(places(calling(a, c), calling(a, b, c))).toEqual(['tool_call_added tool_calls[1]'])
    expect(places(calling(a, b, c), calling(b, c))).toEqual(['tool_call_removed tool_calls[0]'])
    expect(places(calling(call('f'), a, b), calling(a, b, call('f')))).toEqual(['tool_call_moved tool_calls[2]'])
  })

  test('outputs, failures and denials count, but not the order of keys', () => {
    const failed = (more = {}) => calling({ ...call('f', {}, null), ok: false, ...more })
    expect(places(calling(call('f')), calling(call('f', {}, 'new')))).toEqual(['tool_output tool_calls[0].output'])
    expect(places(calling(call('f')), failed())).toEqual(['tool_output tool_calls[0].ok'])
    expect(places(failed({ denial_reason: 'a' }), failed({ denial_reason: 'b' }))).toHaveLength(1)
    expect(places(calling(call('f', { a: 1, b: 2 })), calling(call('f', { b: 2, a: 1 })))).toEqual([])
  })

  test('a value equals its JSON text, but two texts must be the same', () => {
    const giving = (output) => calling(call('f', {}, output))
    expect(places(giving({ a: 1 }), giving('{"a":1}'))).toEqual([])
    expect(places(giving('{"a": 1}'), giving('{"a":1}'))).toHaveLength(1)
  })

  test('long runs stay aligned, and unrelated ones are told apart', () => {
    const many = (tag) => Array.from({ length: 1000 }, (_, i) => call(`f${i % 7}`, { i, tag }, 'x', `call_${tag}${i}`))
    expect(places(calling(...many('a')), calling(...many('a').toSpliced(500, 0, call('g'))))).toHaveLength(1)
    expect(places(calling(...many('a')), calling(...many('b')))).toHaveLength(1000)
  })
})

test('shows what changed in a turn before the last', () => {
  const changed = report()
  Object.assign(changed.turn_details[0], { text: 'Hm.', finish_reason: 'max_tokens' })
  expect(places(report(), changed)).toEqual([
    'turn_text turn_details[0].text',
    'finish_reason turn_details[0].finish_reason',
  ])
  const served = (...models) => report({ turn_details: models.map((model) => turn({ model })) })
  expect(places(served('a', 'b', 'a'), served('a', 'b', 'b'))).toEqual(['model turn_details[2].model'])
})

test('usage has a tolerance', () => {
  const counting = (input_tokens) => report({ usage: { ...report().usage, input_tokens } })
  expect(places(report(), counting(320))).toEqual([])
  expect(places(report(), counting(340))).toEqual(['usage usage.input_tokens'])
  expect(places(report(), counting(301), { usageTolerance: 0 })).toHaveLength(1)
})

test('a field that an older golden never had is no regression, however it was passed around', () => {
  const never = { stop_reason: undefined, context_usage: undefined, turn_details: undefined, conversations: undefined }
  const old = report({ ...never, usage: usage(300, 30) })
  for (const copy of [old, structuredClone(old), parseReport(formatReport(old))]) {
    expect(diffReports(copy, report({ conversations: [subAgent('x')] }))).toEqual([])
  }
})

describe('a field that the second Report has lost', () => {
  const whole = () => {
    const denied = { ...call('read'), ok: false, output: null, denial_reason: 'No.' }
    const full = report({ tool_calls: [denied], conversations: [subAgent('x')] })
    full.turn_details[0].calls[0].error = 'Denied.'
    return full
  }

  test.for([
    ['conversations', 'conversations[0]'],
    ['conversations.0.turn_details', 'conversations[0].turn_details'],
    ['stop_reason'],
    ['context_usage'],
    ['api_schema'],
    ['usage.reasoning_tokens'],
    ['tool_calls.0.denial_reason', 'tool_calls[0].denial_reason'],
    ['turn_details.0.calls.0.error', 'tool_calls[0]'],
    ['turn_details.0.model', 'turn_details[0].model'],
    ['turn_details.1.finish_reason', 'turn_details[1].finish_reason'],
    ['conversations.0.stop_reason', 'conversations[0].stop_reason'],
  ])('is one change, unless another harness wrote it, and gaining it is none: %s', ([path, where = path]) => {
    const [less, steps] = [whole(), path.split('.')]
    delete steps.slice(0, -1).reduce((part, step) => part[step], less)[steps.at(-1)]
    expect(diffReports(whole(), less)).toMatchObject([{ where }])
    expect(diffReports(whole(), { ...less, harness: 'other' })).toEqual([])
    expect(diffExactly(whole(), { ...less, harness: 'other' }, { countsLosses: true })).toMatchObject([{ where }])
    expect(diffExactly(less, whole(), { countsLosses: true })).toEqual([])
  })

  test('may be an empty list of conversations', () => {
    expect(places(report(), report({ conversations: undefined }))).toEqual(['conversation_removed conversations'])
  })
})

test('with no tolerance, the counts of each turn are compared too', () => {
  const moved = report()
  moved.turn_details[0].usage.input_tokens++
  moved.turn_details[1].usage = null
  expect(places(report(), moved)).toEqual([])
  expect(places(report(), moved, { usageTolerance: 0 })).toEqual([
    'usage turn_details[0].usage.input_tokens',
    'usage turn_details[1].usage',
  ])
})

describe('other conversations', () => {
  const withSubs = (...conversations) => report({ prompt: 'main', conversations })
  const other = { tool_calls: [call('read', { path: 'b.js' })] }

  test('are matched by content', () => {
    const before = withSubs(subAgent('one'), subAgent('two'), subAgent('two', other))
    expect(places(before, withSubs(subAgent('two', other), subAgent('two'), subAgent('one')))).toEqual([])
    expect(
      diffReports(before, withSubs(subAgent('two', other), subAgent('one', other), subAgent('two'))),
    ).toMatchObject([{ conversation: 'one', where: 'conversations[1].tool_calls[0].args.path' }])
  })

  test('come and go as one change each', () => {
    const unrelated = subAgent('write a title', { tool_calls: [], final_message: 'Title' })
    expect(places(withSubs(subAgent('one')), withSubs(unrelated))).toEqual([
      'conversation_added conversations[0]',
      'conversation_removed conversations[0]',
    ])
  })

  test('may swap with the main one when agents race to start', () => {
    const [one, two] = [subAgent('one'), subAgent('two', other)]
    expect(places(report({ ...one, conversations: [two] }), report({ ...two, conversations: [one] }))).toEqual([])
  })
})

test('refuses what is not a Report', () => {
  expect(() => diffReports(Promise.resolve(report()), report())).toThrow('Await')
})

test('formats changes for a terminal, with a word diff where the summary has no room', () => {
  const long = (word) => `${'Some words to fill the line. '.repeat(3)}\nIt ${word}.`
  const changes = diffReports(
    report({ final_message: long('works') }),
    report({
      final_message: long('fails\x1b[2J'),
      tool_calls: [...report().tool_calls, call('rm\x1b', { all: true })],
    }),
  )
  expect(formatChanges(changes, { colour: false }).split('\n')).toEqual([
    '+ Tool call 2 rm\\u001b({"all":true}) was added',
    '~ The final message changed',
    '  - It works.',
    '  + It fails\\u001b[2J.',
  ])
  expect(formatChanges(changes, { colour: true })).toContain('\x1b[32m')
})

test('an edit to one of several equal calls is a changed argument, wherever it is', () => {
  const withEdit = (at) => report({ tool_calls: [0, 1, 2].map((i) => call('poll', i === at ? { wait: 1 } : {})) })
  for (const at of [0, 1, 2]) {
    expect(diffReports(withEdit(at), withEdit(-1))).toMatchObject([
      { kind: 'tool_args', where: `tool_calls[${at}].args.wait` },
    ])
  }
})

test('sees the same calls shared out differently among the turns', () => {
  const run = (...counts) =>
    report({
      tool_calls: [call('f'), call('f'), call('f')],
      turn_details: counts.map((length) => turn({ calls: Array(length).fill({ name: 'f' }) })),
    })
  expect(places(run(2, 1), run(1, 2))).toEqual(['turns turn_details'])
})
