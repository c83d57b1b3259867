import { expect, test } from 'vitest'
import { brokenInvariants } from '../../../src/report/schema/invariants.ts'
import { addUsage, zeroUsage } from '../../../src/report/schema/usage.ts'
import { call, report, subAgent, turn, usage } from '../sample-report.ts'

test('a sound Report breaks nothing, nor does one from before context_usage', () => {
  expect(brokenInvariants(report())).toEqual([])
  expect(brokenInvariants(report({ turns: 1, context_usage: undefined, turn_details: undefined }))).toEqual([])
})

test.each([
  [{ status: 'paused' }, 'status must be'],
  [{ error: 'x' }, 'error must be set'],
  [{ status: 'model_error', final_message: null }, 'error must be set'],
  [{ status: 'error', error: 'x' }, 'final_message must be null'],
  [{ turn_details: report().turn_details.toReversed() }, 'must not complete'],
  [{ tool_calls: [{ ...call('read'), ok: false }] }, 'no output if it failed'],
  [{ tool_calls: [] }, 'every tool call once'],
  [{ turn_details: [turn({ ttft_ms: 0.5 })] }, 'ttft_ms'],
  [{ usage: usage(301, 30) }, 'sum over the turns'],
  [{ context_usage: usage(400, 20) }, 'must not exceed'],
  [{ turns: 1, turn_details: undefined }, 'last turn'],
  [{ conversations: [subAgent('x', { error: 'x' })] }, 'conversations[0]: error'],
])('%j is broken', (fields, rule) => {
  expect(brokenInvariants(report(fields))).toContainEqual(expect.stringContaining(rule))
})

test('a sum skips null, and is null only if all were', () => {
  const cached = { ...zeroUsage(), input_tokens: 1, cache_read_tokens: 0 }
  expect(addUsage(zeroUsage(), cached)).toEqual(cached)
  expect(addUsage(cached, { ...cached, reasoning_tokens: 4 })).toEqual({
    ...cached,
    input_tokens: 2,
    reasoning_tokens: 4,
  })
})
