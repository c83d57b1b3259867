import { expect, test } from 'vitest'
import { stubbed } from '../../support/stubbed.ts'

const send = async (post, url) => (await post({ model: 'm', messages: [] }, url)).text()
const onChat = ({ post }) => send(post, 'https://api.example/v1/chat/completions')
const onOther = ({ post }) => send(post, 'https://api.example/things')
const choice = (content, more = {}) => ({ message: { role: 'assistant', content }, finish_reason: 'stop', ...more })
const chat = (choices, more = {}) =>
  Response.json({ id: crypto.randomUUID(), created: Math.random(), choices, ...more })
const usage = (tokens) => ({ usage: { prompt_tokens: tokens, completion_tokens: 5 } })
const stream = (...texts) =>
  new Response(
    [...texts.map((content) => ({ delta: { content } })), { delta: {}, finish_reason: 'stop' }]
      .map((it) => `data: ${JSON.stringify({ id: texts.join('|'), choices: [it] })}\n\n`)
      .join(''),
    { headers: { 'content-type': 'text/event-stream' } },
  )

async function rewrites(reply, run) {
  const { record, text } = stubbed()
  await record([reply(0)], run)
  const old = text()
  await record([reply(1)], run)
  return text() !== old
}

test.for([
  ['new ids and times', () => chat([choice('A')])],
  ['a few more tokens', (n) => chat([choice('A')], usage(100 + n))],
  ['other fragments', (n) => (n ? stream('He', 'l', 'lo') : stream('Hello'))],
])('the file stays for %s', async ([, reply]) => expect(await rewrites(reply, onChat)).toBe(false))

test.for([
  ['another second choice', (n) => chat([choice('A'), choice(`B${n}`, { index: 1 })]), onChat],
  [
    'other log probabilities',
    (n) => chat([choice('A', { logprobs: { content: [{ token: 'A', logprob: -n }] } })]),
    onChat,
  ],
  ['an id among the citations', (n) => chat([choice('A')], { citations: [{ id: `doc-${n}` }] }), onChat],
  ['a member that no wire reads', (n) => chat([choice('A')], { container_id: `box-${n}` }), onChat],
  ['many more tokens', (n) => chat([choice('A')], usage(100 + 50 * n)), onChat],
  ['an id outside a model call', (n) => Response.json({ id: `file-a1B2c3D${n}` }), onOther],
  ['another Location', (n) => new Response('', { status: 201, headers: { location: `/v${n}` } }), onOther],
])('the file is written again for %s', async ([, reply, run]) => expect(await rewrites(reply, run)).toBe(true))

test('a new mask hides its text in the file', async () => {
  const { record, text } = stubbed()
  const write = async ({ post }) => (await post({ text: 'Write to ada@example.com' })).text()
  const reply = () => new Response('ok')
  await record(reply, write)
  await record(reply, (parts) => parts.cassette.mask('email', /\S+@\S+/) ?? write(parts))
  expect(text()).not.toContain('ada@')
})
