// Real traffic for which the corpus has no expected results. The vendor's own SDK reads each replayed reply, and the
// Report must say what the SDK saw. The SDKs are those of test/clients.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { importCassettes } from '../../src/cli/commands/import/import.ts'
import { readForeign } from '../../src/importers/read-foreign.ts'
import { withCassette } from '../../src/index.ts'
import { brokenInvariants } from '../../src/report/schema/invariants.ts'
import { READERS } from '../clients/readers.ts'
import { tempDir } from '../support/temp-dir.ts'
import { CORPUS } from './corpus.ts'

const filesOf = (prefix, count) => Array.from({ length: count }, (_, i) => `more-wires/${prefix}-${i + 1}.yaml`)

const FILES = {
  'gemini-interactions': filesOf('gemini-interactions', 4),
  'bedrock-invoke': [
    ...filesOf('bedrock-invoke', 2),
    'foreign/go-vcr/fantasy-08a686-simple-streaming.yaml',
    'foreign/nock-json/oteljs-ed1455-bedrock-invokemodelwithstreams-adds-claude-model.json',
  ],
  cohere: [
    ...filesOf('cohere', 4),
    'foreign/ruby-vcr/rubyllm-24ff20-chat-function-calling-cohere-command-a-03-2025-c.yml',
  ],
}

/** Imports a file, and sends its requests to the replay. */
function replayed(source) {
  const output = join(tempDir(), 'run.yaml')
  expect(importCassettes({ input: source, output }).failed).toEqual([])
  const { traffic } = readForeign(readFileSync(source), source)
  return withCassette(output, { mode: 'replay' }, async (cassette) => {
    const replies = []
    for (const { method, url, requestBody } of traffic) {
      const response = await cassette.fetch(url, { method, body: requestBody })
      replies.push({ ok: response.ok, headers: response.headers, body: Buffer.from(await response.arrayBuffer()) })
    }
    return { traffic, replies, report: await cassette.report() }
  })
}

describe.each(Object.entries(FILES).flatMap(([wire, files]) => files.map((file) => [file, wire])))(
  '%s',
  (file, wire) => {
    test('replays byte for byte', async () => {
      const { traffic, replies } = await replayed(join(CORPUS, file))
      expect(replies.map(({ body }) => body)).toEqual(traffic.map(({ responseBody }) => Buffer.from(responseBody)))
    })

    test('gives the Report that the SDK implies', async () => {
      const { replies, report } = await replayed(join(CORPUS, file))
      const seen = await Promise.all(replies.filter(({ ok }) => ok).map(READERS[wire]))
      const { text, calls, stop } = seen.at(-1)
      const answered = calls.length === 0
      expect(report).toMatchObject({
        status: answered ? 'completed' : 'max_turns',
        api_schema: wire,
        turns: seen.length,
        final_message: answered ? text : null,
        stop_reason:
          { COMPLETE: 'end_turn', TOOL_CALL: 'tool_use', completed: 'end_turn', incomplete: 'max_tokens' }[stop] ??
          stop,
      })
      expect(report.tool_calls.map(({ id, name, args }) => [id, name, args])).toEqual(seen.flatMap((it) => it.calls))
      expect(report.tool_calls.filter(({ ok }) => !ok)).toHaveLength(calls.length)
      const { input_tokens, cache_read_tokens, cache_creation_tokens, output_tokens } = report.usage
      const sum = (side) => seen.reduce((total, { tokens }) => total + tokens[side], 0)
      expect([input_tokens + cache_read_tokens + cache_creation_tokens, output_tokens]).toEqual([sum(0), sum(1)])
      expect(brokenInvariants(report)).toEqual([])
    })
  },
)
