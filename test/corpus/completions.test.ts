import Anthropic from '@anthropic-ai/sdk'
import { describe, expect, test } from 'vitest'
import { isObject, parseJson } from '../../src/core/json/values.ts'
import { framingOf, splitBody } from '../../src/wire/framing/body-splitter.ts'
import { wireNamed, wireOf } from '../../src/wire/registry.ts'
import { ProviderError } from '../../src/wire/reply/provider-error.ts'
import { outcomeOf, readCompletion } from '../../src/wire/reply/read-reply.ts'
import { channelTexts, sentBack } from '../wire/streams.ts'
import { bodyBytes, conversations, exchanges } from './corpus.ts'

const modelCalls = [
  ...exchanges().filter(({ wire }) => wire !== 'other'),
  ...conversations().flatMap(({ id, wire, exchanges }) =>
    exchanges.map((turn, i) => ({ ...turn, wire, id: `${id} #${i}` })),
  ),
]

/** The part of an outcome that the corpus defines. */
function summary(outcome) {
  if (outcome instanceof ProviderError) return { error: true }
  const { text, tool_calls, finish_reason, model, usage } = outcome
  const counts = usage && { prompt_tokens: usage.prompt_tokens, completion_tokens: usage.completion_tokens }
  return { text, tool_calls, finish_reason, model, usage: counts }
}

function recorded({ wire, response }) {
  const frames = splitBody(response.headers['content-type'], bodyBytes(response), true)
  return outcomeOf(wireNamed(wire), { ...response, frames, delays: null, end: 'complete' })
}

function live({ wire, response }, nextSize) {
  const bytes = bodyBytes(response)
  let at = 0
  const pull = (controller) => {
    const start = at
    at += nextSize()
    if (start < bytes.length) controller.enqueue(bytes.subarray(start, at))
    else controller.close()
  }
  return readCompletion(wire, new Response(new ReadableStream({ pull }), response)).catch((error) => error)
}

function randomSizes(seed, largest) {
  let state = seed
  return () => {
    state = (state * 48271) % 2147483647
    return 1 + (state % largest)
  }
}

describe.each(modelCalls)('$wire $id', (exchange) => {
  test('gives its expected result at any split of its bytes', async () => {
    const whole = recorded(exchange)
    expect(wireOf(exchange.request)?.name).toBe(exchange.wire)
    expect(summary(whole)).toEqual(exchange.expected)
    for (const sizes of [() => Infinity, () => 1, randomSizes(1, 40), randomSizes(2, 400), randomSizes(3, 4000)]) {
      expect(await live(exchange, sizes)).toEqual(whole)
    }
  })

  test('has a request that survives being written and read again', () => {
    const wire = wireNamed(exchange.wire)
    const request = wire.readRequest(new URL(exchange.request.url), exchange.request.body)
    const written = wire.writeRequest(request, { baseUrl: wire.client.baseUrl, apiKey: undefined })
    const { system, tools, messages } = request
    expect(wire.readRequest(new URL(written.url), written.body)).toMatchObject({ system, tools, messages })
  })
})

test('traffic in other formats belongs to no wire', () => {
  // The corpus has no expected results for Cohere and InvokeModel. vendor-sdks.test.ts takes them from the SDKs.
  const others = exchanges().filter(({ wire, id }) => wire === 'other' && !/cohere|bedrock/.test(id))
  const claimed = others.filter(({ request }) => wireOf(request))
  expect(claimed.map(({ id }) => id)).toEqual([])
})

const streams = modelCalls.filter(
  ({ expected, response }) => !expected.error && parseJson(response.body ?? '') === undefined,
)
const streamsOn = (...wires) => streams.filter(({ wire }) => wires.includes(wire))

test.each(streamsOn('openai-chat', 'anthropic', 'ollama'))(
  'the fragments of $id spell its text and reasoning',
  (exchange) => {
    const { headers } = exchange.response
    const frames = splitBody(headers['content-type'], bodyBytes(exchange.response), true)
    const framing = framingOf(headers['content-type'], frames, true)
    const events = frames.flatMap((frame) => framing.read(frame)).map(({ data }) => parseJson(data))
    const { text, reasoning, refusal } = recorded(exchange)
    const texts = channelTexts(wireNamed(exchange.wire), events.filter(isObject))
    expect(texts).toEqual(expect.arrayContaining([text, reasoning, refusal].filter(Boolean)))
  },
)

test.each(streamsOn('anthropic'))("$id goes back as Anthropic's SDK assembles it", async (exchange) => {
  const fetch = async () => new Response(exchange.response.body, exchange.response)
  const client = new Anthropic({ apiKey: 'dummy', baseURL: 'http://127.0.0.1', fetch })
  const { content } = await client.messages.stream({ model: 'm', max_tokens: 1, messages: [] }).finalMessage()
  const [sent] = sentBack(wireNamed('anthropic'), recorded(exchange))
  expect(sent.content).toEqual(content.filter((block) => block.text !== ''))
})
