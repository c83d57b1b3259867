import { describe, expect, test } from 'vitest'
import { wireNamed } from '../../../src/wire/registry.ts'

const DOCUMENTS = {
  'openai-chat': (message) => ({ choices: [{ message }] }),
  'openai-responses': (output) => ({ output }),
  anthropic: (content) => ({ content }),
  gemini: ({ parts = [{ text: 'Done.' }], ...sources }) => ({ candidates: [{ content: { parts }, ...sources }] }),
  'bedrock-converse': (content) => ({ output: { message: { content } } }),
  ollama: (line) => ({ done: true, ...line }),
}
const read = (wire, said) => wireNamed(wire).readReply(DOCUMENTS[wire](said))
const ran = (name, args, ok = true) => ({ name, args, ok })

test.each([
  [
    'openai-chat',
    { content: 'Done.', executed_tools: [{ index: 0, type: 'python', arguments: '{"code":"1"}', output: '1' }] },
    [ran('python', { code: '1' })],
  ],
  ['openai-chat', { content: 'Done.', annotations: [{ url_citation: { url: 'x' } }] }, [ran('web_search', {})]],
  [
    'openai-responses',
    [
      {
        type: 'web_search_call',
        id: 'ws',
        status: 'completed',
        action: { type: 'search', query: 'tides', sources: [{}] },
      },
      { type: 'file_search_call', id: 'fs', status: 'failed', queries: ['tides'], results: [{}] },
      { type: 'code_interpreter_call', id: 'ci', container_id: 'c', code: '1', outputs: [{}] },
      { type: 'mcp_list_tools', server_label: 'wiki', tools: [] },
      { type: 'mcp_call', server_label: 'wiki', name: 'edit', arguments: '{"page":1}', error: 'Locked.' },
      { type: 'shell_call', call_id: 's', environment: { type: 'container_reference' }, action: { commands: ['ls'] } },
      { type: 'shell_call_output', call_id: 's', status: 'completed' },
    ],
    [
      ran('web_search', { query: 'tides' }),
      ran('file_search', { queries: ['tides'] }, false),
      ran('code_interpreter', { code: '1' }),
      ran('wiki.edit', { page: 1 }, false),
      ran('shell', { commands: ['ls'] }),
    ],
  ],
  [
    'anthropic',
    [
      { type: 'server_tool_use', id: 'a', name: 'web_search', input: { query: 'tides' } },
      { type: 'web_search_tool_result', tool_use_id: 'a', content: [] },
      { type: 'server_tool_use', id: 'b', name: 'web_fetch', input: { url: 'x' } },
      { type: 'web_fetch_tool_result', tool_use_id: 'b', content: { type: 'web_fetch_tool_result_error' } },
      { type: 'mcp_tool_use', id: 'c', server_name: 'wiki', name: 'edit', input: {} },
      { type: 'mcp_tool_result', tool_use_id: 'c', is_error: true },
    ],
    [ran('web_search', { query: 'tides' }), ran('web_fetch', { url: 'x' }, false), ran('wiki.edit', {}, false)],
  ],
  [
    'gemini',
    {
      parts: [{ executableCode: { id: 'e', code: '1/0' } }, { codeExecutionResult: { outcome: 'OUTCOME_FAILED' } }],
      groundingMetadata: { webSearchQueries: ['tides'] },
      urlContextMetadata: { urlMetadata: [{ retrievedUrl: 'x', urlRetrievalStatus: 'URL_RETRIEVAL_STATUS_SUCCESS' }] },
    },
    [
      ran('google_search', { queries: ['tides'] }),
      ran('url_context', { url: 'x' }),
      ran('code_execution', { code: '1/0' }, false),
    ],
  ],
  [
    'gemini',
    {
      parts: [{ toolCall: { toolType: 'GOOGLE_SEARCH_WEB', args: { queries: ['tides'] } } }],
      groundingMetadata: { webSearchQueries: ['tides'] },
    },
    [ran('google_search_web', { queries: ['tides'] })],
  ],
  [
    'bedrock-converse',
    [
      { toolUse: { type: 'server_tool_use', toolUseId: 'a', name: 'nova_grounding', input: { query: 'tides' } } },
      { toolResult: { toolUseId: 'a', status: 'error' } },
    ],
    [ran('nova_grounding', { query: 'tides' }, false)],
  ],
])('the tools that the provider ran on %s are listed apart (%#)', (wire, said, provider_calls) => {
  expect(read(wire, said)).toMatchObject({ provider_calls, tool_calls: [] })
})

test('a built-in tool that the client runs is a tool call', () => {
  const item = { type: 'video_read_call', id: 'v', call_id: 'c', execution: 'client', file_id: 'clip' }
  const { tool_calls, provider_calls } = read('openai-responses', [item])
  expect([tool_calls, provider_calls]).toEqual([
    [{ id: 'c', name: 'video_read', arguments: { file_id: 'clip' } }],
    undefined,
  ])
})

test.each([
  ['openai-chat', 'image', (data) => ({ images: [{ image_url: { url: data } }] })],
  ['openai-chat', 'audio', (data) => ({ audio: { id: 'a', data } })],
  ['openai-responses', 'image', (result) => [{ type: 'image_generation_call', result }]],
  ['openai-responses', 'approval', (name) => [{ type: 'mcp_approval_request', server_label: 's', name }]],
  ['anthropic', 'file', (file_id) => [{ type: 'container_upload', file_id }]],
  ['gemini', 'image', (data) => ({ parts: [{ inlineData: { mimeType: 'image/png', data } }] })],
  [
    'gemini',
    'audio',
    (data) => ({ parts: ['AAAA', data].map((it) => ({ inlineData: { mimeType: 'audio/L16', data: it } })) }),
  ],
  ['bedrock-converse', 'image', (bytes) => [{ image: { source: { bytes } } }]],
  ['ollama', 'image', (image) => ({ image })],
])('on %s, an %s has a digest of its content', (wire, kind, saying) => {
  const [one, same, other] = ['AAAA', 'AAAA', 'BBBB'].map((data) => read(wire, saying(data)).media)
  expect(one).toEqual([{ kind, digest: same[0].digest }])
  expect(other).not.toEqual(one)
})

describe('the answer', () => {
  const said = (content, phase?) => ({ type: 'message', content, phase })

  test.each([
    [[said('Wait. ', 'commentary'), said('Six.', 'final_answer')], 'Wait. Six.', 'Six.'],
    [[said('Wait. ', 'commentary'), said('Six.')], 'Wait. Six.', 'Six.'],
    [[said('Six.', 'final_answer')], 'Six.', undefined],
    [[said('Wait.', 'commentary')], 'Wait.', undefined],
  ])('leaves out commentary, which the text keeps (%#)', (items, text, answer) => {
    const completion = read('openai-responses', items)
    expect([completion.text, completion.answer]).toEqual([text, answer])
  })

  test('of speech is its transcript', () => {
    expect(read('openai-chat', { audio: { id: 'a', transcript: 'Six.' } }).answer).toBe('Six.')
  })
})

test.each([
  ['openai-chat', { messages: [{ role: 'tool', status: 'failed', content: 'No.' }] }],
  ['openai-responses', { input: [{ type: 'function_call_output', status: 'failed', output: 'No.' }] }],
  ['bedrock-converse', { messages: [{ role: 'user', content: [{ toolResult: { status: 'failed' } }] }] }],
])('a result with the status "failed" is a failure on %s', (wire, body) => {
  expect(wireNamed(wire).readRequest(new URL('http://localhost'), body).messages[0].results[0].ok).toBe(false)
})
