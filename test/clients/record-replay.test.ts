import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { FRAMEWORKS } from './frameworks.ts'
import { bedrockSession, converse, SDKS, VARIANTS } from './official.ts'
import { serve } from './serve.ts'

const prompt = 'What is the weather in Zürich?'
const answer = 'It is snowing in Zürich ☃.'
const SCRIPT = [
  {
    reasoning: 'The tool knows.',
    text: 'I will look.',
    toolCalls: [{ name: 'weather', arguments: { city: 'Zürich' } }],
    usage: { prompt_tokens: 20, completion_tokens: 9 },
  },
  { text: answer, usage: { prompt_tokens: 40, completion_tokens: 7 } },
]

const CLIENTS = [
  ...[...SDKS, ...VARIANTS].map(([name, wire, open]) => [name, wire, (run) => converse(open(run))]),
  ...FRAMEWORKS,
]

// Not `tempDir`: that belongs to the main package's copy of Vitest.
const folder = mkdtempSync(join(tmpdir(), 'respool-clients-'))
afterAll(() => rmSync(folder, { recursive: true }))
const newPath = () => join(folder, `${crypto.randomUUID()}.yaml`)

/** The error that the app met, which it swallows, the tries that its client made, and what closing the cassette threw. */
async function failureOf(path, mode, run) {
  const seen = {}
  const closing = await withCassette(path, { mode }, async () => {
    const fetch = vi.spyOn(globalThis, 'fetch')
    seen.error = await run().catch((thrown) => thrown)
    // The AWS SDK does not use fetch, and counts for itself.
    seen.attempts = seen.error.$metadata?.attempts ?? fetch.mock.calls.length
    fetch.mockRestore()
  }).catch((thrown) => thrown)
  return { ...seen, closing }
}

describe.each(CLIENTS)('%s', (_, wire, run) => {
  describe.each([true, false])('stream: %s', (stream) => {
    async function record() {
      const [server, path] = [await serve(SCRIPT), newPath()]
      const task = { baseUrl: server.baseUrl(wire), prompt, stream }
      const play = (mode) =>
        withCassette(path, { mode }, async (cassette) => ({ said: await run(task), report: await cassette.report() }))
      const recorded = await play('record')
      await server.close()
      expect(server.requests.map((request) => [request.wire, request.stream])).toEqual(SCRIPT.map(() => [wire, stream]))
      return { path, task, play, recorded }
    }

    test('records a tool conversation, and replays it with the server stopped', async () => {
      const { play, recorded } = await record()
      expect(recorded.said).toBe(answer)
      expect(recorded.report).toMatchObject({
        status: 'completed',
        api_schema: wire,
        turns: 2,
        final_message: answer,
        stop_reason: 'end_turn',
        tool_calls: [{ name: 'weather', args: { city: 'Zürich' }, ok: true }],
        usage: { input_tokens: 60, output_tokens: 16 },
        context_usage: { input_tokens: 40, output_tokens: 7 },
      })
      expect(JSON.stringify(recorded.report.tool_calls[0].output)).toContain('Snow in Zürich')
      expect(await play('replay')).toEqual(recorded)
    })

    test('fails on a changed prompt at the first attempt', async () => {
      const { path, task } = await record()
      const changed = { ...task, prompt: 'What is the weather in Bern?' }
      const { error, attempts, closing } = await failureOf(path, 'replay', () => run(changed))
      expect([error.message, attempts]).toEqual([expect.stringContaining('respool: '), 1])
      expect(closing).toMatchObject({ code: 'miss', message: expect.stringContaining('Bern') })
    })
  })
})

test.each(['record', 'replay'])("Bedrock's HTTP/2 default fails at once in %s mode, with the fix", async (mode) => {
  const [server, path] = [await serve(SCRIPT), newPath()]
  const task = { baseUrl: server.baseUrl('bedrock-converse'), prompt, stream: true }
  await withCassette(path, { mode: 'record' }, () => converse(bedrockSession(task)))
  const { error, attempts, closing } = await failureOf(path, mode, () => converse(bedrockSession(task, {})))
  const fix = expect.stringContaining('requestHandler: new NodeHttpHandler()')
  expect([error.message, attempts, closing.message]).toEqual([fix, 1, fix])
  expect(server.requests).toHaveLength(2)
})
