import * as fc from 'fast-check'
import { format } from 'prettier'
import { describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { diffReports, parseCompletion, parseReport, readCompletion, runAgent } from '../../../src/index.ts'
import * as properties from '../../../src/properties/index.ts'
import { addUsage } from '../../../src/report/schema/usage.ts'
import { WIRES } from '../../../src/wire/registry.ts'

// PROPERTY_RUNS=50 searches fifty times as long, from another seed.
const factor = Number(process.env.PROPERTY_RUNS ?? 1)
const holds = (property, runs) => fc.assert(property, { seed: factor, numRuns: runs * factor })
const fails = (property) =>
  expect(fc.assert(property, { seed: 1, endOnFailure: true })).rejects.toThrow('Property failed')

describe('respool keeps its invariants', { timeout: 60_000 * factor }, () => {
  test.for([
    [properties.toolCallsComeFirst, 100],
    [properties.reportsAreSound, 100],
    [properties.usageAddsUp, 100],
    [properties.reportsStayReadable, 100],
    [properties.diffSeesBehaviour, 200],
    [properties.ttftIsNeverZero, 150],
    [properties.cassettesAreExact, 300],
    [properties.replayRepeatsTheRecording, 60],
    [properties.secretsStayOut, 100],
  ])('%o', ([property, runs]) => holds(property(), runs))

  test.for(WIRES.map(({ name }) => name))('framingDoesNotMatter on %s', (wire) =>
    holds(properties.framingDoesNotMatter(readCompletion, fc.constant(wire)), 40),
  )

  test.for(
    Object.entries({
      'a CRLF checkout': (text) => text.replaceAll('\n', '\r\n'),
      'trimmed line ends': (text) => text.replace(/[^\S\n]+$/gm, '').trimEnd(),
      Prettier: (text) => format(text, { parser: 'yaml' }),
      'a round trip through another writer': (text) =>
        stringify(parse(text), { blockQuote: false, doubleQuotedAsJSON: true }),
    }),
  )('a cassette is exact after %s', ([, save]) => holds(properties.cassettesAreExact(save), 50))
})

describe('each invariant fails on broken code', () => {
  const withProvider = (change) => (options) =>
    runAgent({
      ...options,
      provider: { complete: async (request) => change(await options.provider.complete(request)) },
    })

  test('a loop that takes text before calls', () =>
    fails(properties.toolCallsComeFirst(withProvider((reply) => (reply.text ? { ...reply, tool_calls: [] } : reply)))))

  test('a loop that runs calls backwards', () =>
    fails(
      properties.toolCallsComeFirst(withProvider((reply) => ({ ...reply, tool_calls: reply.tool_calls.toReversed() }))),
    ))

  test('a context usage that is the sum', () =>
    fails(
      properties.reportsAreSound((options) => runAgent(options).then((it) => ({ ...it, context_usage: it.usage }))),
    ))

  test('an addition that turns unknown into zero', () =>
    fails(
      properties.usageAddsUp((a, b) => ({
        ...addUsage(a, b),
        reasoning_tokens: a.reasoning_tokens + b.reasoning_tokens,
      })),
    ))

  test('a parser that drops unknown fields', () =>
    fails(properties.reportsStayReadable((text) => ({ ...parseReport(text), added_later: undefined }))))

  test('a diff that skips tool calls', () =>
    fails(properties.diffSeesBehaviour((a, b) => diffReports(a, { ...b, tool_calls: a.tool_calls }))))

  test('a parser that keeps a time of zero', () =>
    fails(properties.ttftIsNeverZero((text) => ({ ...parseCompletion(text), ttft_ms: JSON.parse(text).ttft_ms }))))

  test('a reader that decodes each chunk apart', () =>
    fails(
      properties.framingDoesNotMatter(async (wire, response) => {
        const chunks = await Array.fromAsync(response.body, (chunk) => new TextDecoder().decode(chunk))
        return readCompletion(wire, new Response(chunks.join(''), response))
      }, fc.constant('openai-chat')),
    ))

  test('a formatter that joins spaces', () =>
    fails(properties.cassettesAreExact((text) => text.replace(/(\S) {2}/g, '$1 '))))

  test('an agent with a random prompt', () =>
    fails(properties.replayRepeatsTheRecording((provider) => runAgent({ provider, prompt: String(Math.random()) }))))

  test('a secret that is never declared', () => fails(properties.secretsStayOut(() => {})))
})
