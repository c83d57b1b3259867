import { describe, expect, test } from 'vitest'
import { diffReports } from '../../../../src/index.ts'
import { unstreamedReply } from '../../../../src/properties/harness/mutate/unstream.ts'
import { awsEventStream } from '../../../../src/wire/framing/aws-event-stream.ts'
import { anthropic } from '../../../../src/wire/providers/anthropic/wire.ts'
import { bedrockInvoke as wire } from '../../../../src/wire/providers/bedrock-invoke/wire.ts'
import { wireOf, withoutBookkeeping } from '../../../../src/wire/registry.ts'
import { outcomeOf, readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { stableFormOf } from '../../../../src/wire/reply/stable-form.ts'
import { scriptedResponse } from '../../../../src/wire/scripted/replies.ts'
import { stubbed } from '../../../support/stubbed.ts'
import { sentBack, write } from '../../streams.ts'

const url = 'https://bedrock.example/model/m/invoke-with-response-stream'
const headers = { 'content-type': awsEventStream.contentType }
const framesOf = (events) => awsEventStream.write(events.map((it) => ({ name: 'chunk', data: JSON.stringify(it) })))
const replyOf = (frames) => ({ status: 200, headers, frames, delays: null, end: 'complete' })
const said = (text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })

test.each([
  [{ anthropic_version: 'bedrock-2023-05-31', messages: [] }, wire],
  [{ anthropic_version: 'bedrock-2023-05-31', prompt: '\n\nHuman: Hi' }, undefined],
  [{ schemaVersion: 'messages-v1', messages: [] }, undefined],
  [{ inputText: 'Hi' }, undefined],
  [[], undefined],
])('the body %j decides the wire', (json, expected) => {
  expect(wireOf({ method: 'POST', url, json })).toBe(expected)
})

test('the path has the model and the stream, and the body has neither', () => {
  const model = 'arn:aws:bedrock:us-east-1:1:application-inference-profile/p'
  const sent = write(wire, { model, stream: true }, 'http://localhost')
  expect(sent.url).toBe(`http://localhost/model/${encodeURIComponent(model)}/invoke-with-response-stream`)
  expect(Object.keys(sent.body)).toEqual(['anthropic_version', 'max_tokens', 'messages'])
  expect(wire.readRequest(new URL(sent.url), sent.body)).toMatchObject({ model, stream: true })
})

test("only Anthropic's format has bookkeeping", () => {
  const marked = (body) => withoutBookkeeping({ method: 'POST', url }, { ...body, metadata: { user_id: 'u' } }).metadata
  expect(marked({ anthropic_version: 'v', messages: [] })).toEqual({ user_id: '{{any}}' })
  expect(marked({ inputText: 'Hi' })).toEqual({ user_id: 'u' })
})

test("a signed turn moves between Bedrock and Anthropic's own API", async () => {
  const completion = await readCompletion(wire.name, scriptedResponse(wire.name, { reasoning: 'Hm.', text: 'Yes.' }))
  expect(sentBack(wire, completion)[0].content[0]).toMatchObject({ thinking: 'Hm.', signature: expect.any(String) })
  expect(sentBack(anthropic, completion)).toEqual(sentBack(wire, completion))
})

test('a guardrail that intervenes is a refusal, streamed or not', () => {
  const response = replyOf(
    framesOf([
      { type: 'message_start', message: { type: 'message' } },
      said('Sorry.'),
      { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
      { type: 'message_stop', 'amazon-bedrock-guardrailAction': 'INTERVENED' },
    ]),
  )
  for (const reply of [response, unstreamedReply({ request: { method: 'POST', url }, response })]) {
    const completion = outcomeOf(wire, reply)
    expect([completion.text, wire.stopReason(completion)]).toEqual(['Sorry.', 'refusal'])
  }
})

test.each([
  ['throttlingException', { message: 'No.' }, 'rate_limit'],
  ['modelStreamErrorException', { message: 'No.', originalStatusCode: 529 }, 'overloaded'],
  ['chunk', { type: 'error', error: { type: 'overloaded_error', message: 'No.' } }, 'overloaded'],
])('a %s with %j is a failure', (name, data, kind) => {
  const frames = [...framesOf([said('Hi')]), ...awsEventStream.write([{ name, data: JSON.stringify(data) }])]
  expect(outcomeOf(wire, replyOf(frames))).toMatchObject({ kind, partial: { text: 'Hi' } })
})

test('latencies are no part of the stable form', () => {
  const formOf = (invocationLatency) => {
    const stop = { type: 'message_stop', 'amazon-bedrock-invocationMetrics': { invocationLatency } }
    return stableFormOf(wire, awsEventStream.contentType, framesOf([stop])).content
  }
  expect(formOf(1)).toEqual(formOf(2))
})

test("a call in another model's format is not read, and still counts", async () => {
  const reportOn = (generation) =>
    stubbed().record([new Response(Buffer.concat(framesOf([{ generation }])), { headers })], async (run) => {
      await (await run.post({ prompt: 'Hi' }, url)).bytes()
      return run.cassette.report()
    })
  const [yes, no] = [await reportOn('Yes.'), await reportOn('No.')]
  expect(yes).toMatchObject({ final_message: null, actions: [{ kind: 'model_call' }] })
  expect(diffReports(yes, no)).not.toEqual([])
})

describe.each([
  ["Anthropic's format", { anthropic_version: 'v', messages: [] }, said, (event) => event.delta.text],
  ["another model's format", {}, (generation) => ({ generation }), (event) => event.generation],
])('a stream in %s', (_, body, eventOf, textOf) => {
  const secret = 'pw-3Kd8Qz1Vn6Rb4Xt'
  const run =
    (order) =>
    async ({ cassette, post }) => {
      cassette.secret(secret)
      cassette.variable('order', order)
      const response = await post({ ...body, system: `${order} ${secret}` }, url)
      const events = awsEventStream
        .splitter()
        .push(await response.bytes())
        .flatMap(awsEventStream.read)
      return [events.map(({ data }) => textOf(JSON.parse(data))).join(''), Object.fromEntries(response.headers)]
    }

  test('is stored as text, with placeholders for values that span its chunks', async () => {
    const { record, replay, text } = stubbed()
    const kept = { ...headers, 'x-amzn-bedrock-content-type': 'application/json' }
    const frames = framesOf(`Open ORDER-1111 with ${secret}.`.match(/.{1,4}/g).map(eventOf))
    await record([new Response(Buffer.concat(frames), { headers: kept })], run('ORDER-1111'))
    expect(text()).toContain('Open')
    expect(text()).not.toMatch(/Qz1V|1Vn6|Vn6R|z1Vn/)
    expect(await replay(run('ORDER-"2"'))).toEqual([`Open ORDER-"2" with ${secret}.`, expect.objectContaining(kept)])
  })
})
