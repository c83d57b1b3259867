import { expect, test } from 'vitest'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { stubbed } from '../../../support/stubbed.ts'
import { chatChunk, SSE, sseText } from '../../streams.ts'

const SECRET = ['Zq9x', 704, 'Lm', 0, 'PwRt8Yv']
const [head, tail] = [SECRET.slice(0, 2).join(''), SECRET.slice(2).join('')]
const piece = (members, text, name?) => ({ tool_calls: [{ ...members, function: { name, arguments: text } }] })

test.each([
  ['later pieces have no index', [piece({ index: 1, id: 'a' }, `{"k":"${head}`, 'f'), piece({}, `${tail}"}`)]],
  [
    'calls at one index take turns by id',
    [
      piece({ index: 0, id: 'a' }, `{"k":"${head}`, 'f'),
      piece({ index: 0, id: 'b' }, '{}', 'g'),
      piece({ index: 0, id: 'a' }, `${tail}"}`),
    ],
  ],
  ['arguments are an object', [piece({ id: 'a' }, { k: head + tail }, 'f')]],
  ['tokens of digits are numbers', ['Key ', ...SECRET, ' ', 1].map((content) => ({ content }))],
])('a secret is scrubbed, and the rest kept, when %s', async (_name, deltas) => {
  const { record, replay, text } = stubbed()
  const reply = new Response(sseText([...deltas.map((delta) => chatChunk(delta)), '[DONE]']), { headers: SSE })
  const ask = async ({ post }) => readCompletion('openai-chat', await post({}, 'http://localhost/v1/chat/completions'))
  const live = await record([reply], (parts) => {
    parts.cassette.secret(head + tail)
    return ask(parts)
  })
  expect(text()).not.toMatch(/Zq9x|PwRt8Yv/)
  const [before, after] = JSON.stringify(live).split(head + tail)
  const replayed = JSON.stringify(await replay(ask))
  expect([replayed.slice(0, before.length), replayed.slice(-after.length)]).toEqual([before, after])
  expect(replayed.slice(before.length, -after.length)).toMatch(/^standin\w+$/)
})
