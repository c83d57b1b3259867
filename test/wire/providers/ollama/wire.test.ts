import { expect, test } from 'vitest'
import { ollama } from '../../../../src/wire/providers/ollama/wire.ts'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { channelTexts, sentBack, serve } from '../../streams.ts'

const lines = [
  { message: { thinking: 'h' }, done: false },
  { message: { thinking: 'm', content: 'a' }, logprobs: [{ token: 'A' }], done: false },
  { message: { content: 'b', tool_calls: [{ function: { name: 'f', arguments: { q: 1 } } }] }, done: false },
  { done: true, done_reason: 'stop' },
]
const read = (sent, type = 'application/x-ndjson') =>
  readCompletion(
    'ollama',
    new Response(sent.map((line) => `${JSON.stringify(line)}\n`).join(''), { headers: { 'content-type': type } }),
  )

test.each(['application/x-ndjson', 'application/json'])(
  'a stream typed %s is read, and is cut without `done`',
  async (type) => {
    const completion = await read(lines, type)
    expect(sentBack(ollama, completion)).toEqual([
      { role: 'assistant', ...lines[2].message, content: 'ab', thinking: 'hm' },
    ])
    expect(ollama.stopReason(completion)).toBe('tool_use')
    for (const count of [1, 3]) await expect(read(lines.slice(0, count), type)).rejects.toMatchObject({ kind: 'cut' })
  },
)

test('an error line is an error', async () => {
  await expect(read([lines[1], { error: 'out of memory' }])).rejects.toMatchObject({
    kind: 'server',
    partial: { text: 'a' },
  })
})

test('fragments spell every text', () => {
  expect(channelTexts(ollama, lines)).toEqual(['hm', 'ab', 'A'])
})

test('/api/generate has a prompt and a response', async () => {
  const server = await serve(['Blue.'])
  const body = JSON.stringify({ model: 'm', system: 's', prompt: 'p', stream: false })
  const response = await fetch(`${server.url}/api/generate`, { method: 'POST', body })
  expect(await response.json()).toMatchObject({ response: 'Blue.', done: true })
  expect(server.requests[0]).toMatchObject({ system: 's', messages: [{ role: 'user', content: 'p' }] })
})
