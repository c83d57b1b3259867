import { parseReport } from '../../src/report/schema/parse-report.ts'

export const call = (name, args = {}, output: unknown = 'ok', id = `call_${name}`) => ({
  id,
  name,
  kind: 'other',
  args,
  ok: true,
  output,
})

export const usage = (input_tokens, output_tokens, more = {}) => ({ input_tokens, output_tokens, ...more })

/** A completed two-turn Report with every later field, and these fields replaced. */
export const report = (fields = {}) =>
  parseReport(
    JSON.stringify({
      schema_version: 1,
      status: 'completed',
      api_schema: 'anthropic',
      final_message: 'Done.',
      turns: 2,
      tool_calls: [call('read', { path: 'a.js' })],
      usage: usage(300, 30, { reasoning_tokens: 5 }),
      context_usage: usage(200, 20),
      session_id: 'sess-1',
      stop_reason: 'end_turn',
      turn_details: [
        turn({ finish_reason: 'tool_use', calls: [{ name: 'read' }], usage: usage(100, 10, { reasoning_tokens: 5 }) }),
        turn({ text: 'Done.', usage: usage(200, 20) }),
      ],
      conversations: [],
      ...fields,
    }),
  )

export const turn = (fields) => ({ model: 'm-1', finish_reason: 'end_turn', ttft_ms: 12, ...fields })

export const subAgent = (prompt, fields = {}) => {
  const { schema_version, harness, session_id, conversations, ...conversation } = report({ prompt, ...fields })
  return conversation
}
