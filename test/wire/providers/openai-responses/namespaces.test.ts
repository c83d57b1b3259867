import { expect, test } from 'vitest'
import { readItems } from '../../../../src/wire/providers/openai-responses/assistant.ts'
import { readRequest, writeRequest } from '../../../../src/wire/providers/openai-responses/request.ts'
import { failureOf, stubbed } from '../../../support/stubbed.ts'

const ENDPOINT = new URL('https://api.example/v1/responses')

function body({ run = 'Runs code.', unit = 'number' } = {}) {
  const wait = {
    type: 'function',
    name: 'wait',
    description: 'Waits.',
    parameters: { properties: { ms: { type: unit } } },
  }
  const tools = [
    {
      type: 'namespace',
      name: 'functions',
      tools: [{ type: 'custom', name: 'run', description: run, format: { type: 'text' } }],
    },
    { type: 'namespace', name: 'timer', tools: [wait] },
  ]
  return {
    model: 'm',
    input: [
      { type: 'additional_tools', role: 'developer', tools },
      { role: 'user', content: 'Go' },
    ],
  }
}

test('tools in an input item have the names that their calls have', () => {
  const { tools, system, messages } = readRequest(ENDPOINT, body())
  const { tool_calls } = readItems([
    { type: 'custom_tool_call', call_id: 'a', name: 'run', input: '1' },
    { type: 'function_call', call_id: 'b', namespace: 'timer', name: 'wait', arguments: '{}' },
  ])
  expect(tools.map(({ name }) => name)).toEqual(['run', 'timer.wait'])
  expect(tool_calls.map(({ name }) => name)).toEqual(['run', 'timer.wait'])
  expect([system, messages.length]).toEqual([null, 1])
})

test('a tool that is its own namespace keeps its plain name', () => {
  const { tool_calls } = readItems([{ type: 'function_call', call_id: 'a', namespace: 'find', name: 'find' }])
  expect(tool_calls).toMatchObject([{ name: 'find' }])
})

test('a custom tool is written as it was read', () => {
  const tools = [{ type: 'custom', name: 'run', description: 'Runs code.', format: { type: 'text' } }]
  const request = readRequest(ENDPOINT, { model: 'm', input: 'Go', tools })
  expect(writeRequest(request, { baseUrl: ENDPOINT.origin }).body.tools).toEqual(tools)
})

test.each([
  [{ run: 'Runs any code.' }, 'The description of the tool run changed'],
  [{ unit: 'string' }, 'The schema of the tool timer.wait changed at properties.ms.type'],
])('a miss names the tool that changed: %j', async (change, headline) => {
  const it = stubbed('openai-responses')
  await it.record(['Done.'], async ({ post }) => (await post(body(), ENDPOINT)).text())
  expect(await failureOf(it.replay(({ post }) => post(body(change), ENDPOINT)))).toContain(headline)
})
